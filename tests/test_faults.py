"""Real faults in real processes: yesterday's snapshot serves on, and the next run succeeds."""

import gc
import itertools
import mmap
import os
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from conceptset import Client
from conceptset.simulation.library import write_library
from conceptset.store.snapshots import Store
from conceptset.vocabulary.expression import ConceptSet, Item
from tests.postgres import PASSWORD, connect, load_cdm, throwaway_server
from tests.servers import serve, wait_for
from tests.support import invoke
from tests.warehouse.sites import random_site

pytestmark = pytest.mark.usefixtures("brief_refresh")

STAGES = (
    *("vocabulary", "library", "counts", "search", "pairs", "names", "catalogue"),
    *("library_index", "model"),
)
JOURNAL_PAGES = 6
CHECKOUT = Path(__file__).parents[1]
SITE = random_site(6, persons=200)


@pytest.fixture
def cdm(tmp_path):
    return SITE.to_parquet(tmp_path / "cdm")


@pytest.fixture
def options(tmp_path):
    sets = {str(i): ConceptSet(f"Set {i}", (Item(i, descendants=True),)) for i in (9, 12, 15)}
    write_library(sets, tmp_path / "library")
    return ["--library", tmp_path / "library", "--encoder", "none"]


@pytest.fixture
def own_store(cdm, options, tmp_path):
    assert refresh(tmp_path / "store", cdm, options).code == 0
    return tmp_path / "store"


@pytest.fixture
def snapshot(own_store):
    """Yesterday's."""
    return Store(own_store).current()


@pytest.fixture
def new_release(cdm, own_store):
    """The CDM with another vocabulary version, so that every stage has work to do."""
    table = pq.read_table(cdm / "vocabulary.parquet").drop_columns("vocabulary_version")
    table = table.append_column("vocabulary_version", pa.repeat("tonight", len(table)))
    pq.write_table(table, cdm / "vocabulary.parquet")
    return cdm


def refresh(store, cdm, options):
    return invoke("refresh", "--store", store, "--cdm", cdm, *options)


def query(snapshot):
    return {"seeds": [snapshot.library[0].items[0].concept_id]}


def assert_serves(store, snapshot):
    Store(store).current().verify()
    assert Client(store).propose(*query(snapshot)["seeds"]).snapshot == snapshot.id


#: For each stage named on its input, a refresh in a process of its own, which gives its id and
#: waits once it has written that stage's files. Forking spares each the imports.
HALT_IN_STAGES = """
import os, signal, sys
import gensim.models
import conceptset.refresh
from conceptset.store import building
from tests.brief import main, take_shortcuts

take_shortcuts()
seal = building.seal
def halt(folder):
    if folder.name == stage.strip():
        print(os.getpid(), flush=True)
        signal.pause()
    return seal(folder)
building.seal = halt

for stage in sys.stdin:
    if not os.fork():
        main(sys.argv[1:])
    print("ended", os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def test_kill_9_at_every_stage(own_store, snapshot, new_release, options):
    store = Store(own_store)
    command = [sys.executable, "-c", HALT_IN_STAGES, "refresh", "--store", own_store]
    command += ["--cdm", new_release, *options]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=CHECKOUT, **pipes) as nights, serve(own_store) as server:

        def answer():
            return server.client.post("/v1/proposals", json=query(snapshot)).json()

        before = answer()
        assert before["ranking"]
        for stage in STAGES:
            print(stage, file=nights.stdin, flush=True)
            halted = int(nights.stdout.readline())
            try:
                second = refresh(own_store, new_release, options)
            finally:
                os.kill(halted, signal.SIGKILL)
            assert nights.stdout.readline() == "ended -9\n"
            assert (second.code, "Another refresh" in second.err) == (5, True)
            assert (store.ids(), store.last_refresh().outcome) == ([snapshot.id], "failed")
            assert answer() == before

        assert refresh(own_store, new_release, options).code == 0
        stages = store.current().manifest.stages
        assert {name: stage.reused for name, stage in stages.items()} == {
            name: name not in ("counts", "model") for name in STAGES
        }
        wait_for(lambda: answer()["vocabulary_version"] == "tonight")
        assert answer()["ranking"] == before["ranking"]


DIE_AT_A_STEP = """
import itertools, os, signal, sys
from conceptset.store.snapshots import Store

steps = itertools.count()
def count_step(event, _):
    if event in ("os.rename", "os.rmdir") and next(steps) == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)

store = Store(sys.argv[1])
manifest = store.current().manifest
sys.addaudithook(count_step)
with store.lock():
    store.promote(store.add(manifest))
    store.prune(keep=1)
"""


def test_kill_9_at_every_step_of_promotion_and_pruning(own_store):
    store, seen = Store(own_store), set()
    for step in itertools.count():
        before = store.current_id()
        shutil.rmtree(store.building, ignore_errors=True)
        shutil.copytree(store.snapshots / before, store.building, copy_function=os.link)
        died = subprocess.run([sys.executable, "-c", DIE_AT_A_STEP, own_store, str(step)])
        assert died.returncode == -signal.SIGKILL
        for snapshot_id in store.ids():
            store.open(snapshot_id).verify()
        seen.add(store.current().id == before)
        if any(own_store.glob("*removed/*")):
            break
    assert seen == {True, False}
    store.prune(keep=1)
    assert store.ids() == [store.current_id()]
    assert not any(own_store.glob("*removed"))


def test_a_full_disk(small_disk, own_store, snapshot, new_release, options):
    store = shutil.copytree(own_store, small_disk / "store")
    stages = [snapshot.manifest.stages[name].files.values() for name in STAGES]
    pages = [sum(-(-file.size // mmap.PAGESIZE) for file in files) for files in stages]
    ballast, failed = small_disk / "ballast", set()
    # No room at all, then room for half of each stage in turn, beside the record of the work.
    for room in [0, *(sum(pages[:n]) + size // 2 + JOURNAL_PAGES for n, size in enumerate(pages))]:
        ballast.unlink(missing_ok=True)
        shutil.rmtree(Store(store).building, ignore_errors=True)
        gc.collect()  # The last round's deleted files take room for as long as they are mapped.
        ballast.write_bytes(bytes(shutil.disk_usage(small_disk).free - room * mmap.PAGESIZE))
        result = refresh(store, new_release, options)
        assert (result.code, "is full" in result.err) == (4, True), result.err
        assert_serves(store, snapshot)
        failed.update(re.findall(r"(\w+): started", result.err)[-1:])
    assert failed >= {"vocabulary", "counts", "search", "pairs", "names", "model"}
    ballast.unlink()
    assert refresh(store, new_release, options).code == 0


STALL_HALF_WAY = """
ALTER TABLE measurement RENAME TO stored;
CREATE VIEW measurement AS SELECT * FROM stored
WHERE CASE
    WHEN person_id > 1000 AND current_query() LIKE '%(FORMAT binary)'
    THEN pg_sleep(60) IS NOT NULL ELSE true
END
"""
IS_STALLED = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"


def test_postgresql_stopped_mid_stream(own_store, snapshot, cdm, options, monkeypatch):
    monkeypatch.setattr("conceptset.warehouse.connection.RETRY_PAUSES", (0, 0))
    with throwaway_server() as server, connect(server.url) as admin, ThreadPoolExecutor() as pool:
        load_cdm(cdm, server.url, indexed=False)
        admin.execute(STALL_HALF_WAY)

        def stop_once_stalled():
            wait_for(lambda: admin.execute(IS_STALLED).fetchone())
            server.stop()

        stopping = pool.submit(stop_once_stalled)
        result = refresh(own_store, server.url, options)
        stopping.result()
        assert (result.code, "connection" in result.err.splitlines()[-1]) == (3, True), result.err
        assert PASSWORD not in result.err + Store(own_store).last_refresh().message
        assert_serves(own_store, snapshot)

        server.start()
        with connect(server.url) as restarted:
            restarted.execute("CREATE OR REPLACE VIEW measurement AS SELECT * FROM stored")
        assert refresh(own_store, server.url, options).code == 0
    assert Store(own_store).current().manifest.sizes == snapshot.manifest.sizes


@pytest.mark.parametrize("harm", ["truncated", "altered"])
def test_a_damaged_file_is_named_and_not_reused(own_store, snapshot, cdm, options, harm):
    path = own_store / "snapshots" / snapshot.id / "vocabulary" / "concept.arrow"
    data = path.read_bytes()
    path.unlink()
    path.write_bytes(data[:1000] if harm == "truncated" else data[:1000] + b"x" + data[1001:])

    result = invoke("recommend", "--store", own_store, *query(snapshot)["seeds"])
    assert (result.code, str(path) in result.err) == (4, True)
    assert refresh(own_store, cdm, options).code == 0
    new = Store(own_store).current()
    assert (new.folder / "vocabulary" / "concept.arrow").read_bytes() == data
