"""Real faults in real processes: yesterday's snapshot serves on, and the next run succeeds."""

import gc
import itertools
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from conceptset import Client
from conceptset.store.snapshots import Store
from tests.postgres import PASSWORD, connect, load_cdm, throwaway_server
from tests.servers import serve, wait_for
from tests.support import CLI, invoke

pytestmark = pytest.mark.usefixtures("few_companions")

STAGES = ("vocabulary", "library", "counts", "search", "pairs", "names", "catalogue", "model")


@pytest.fixture
def options(tiny_cdm):
    return ["--library", tiny_cdm / "library", "--encoder", "none"]


@pytest.fixture
def new_release(tiny_cdm, tmp_path):
    """The CDM with another vocabulary version, so that every stage has work to do."""
    cdm = shutil.copytree(tiny_cdm / "cdm", tmp_path / "cdm")
    table = pq.read_table(cdm / "vocabulary.parquet").drop_columns("vocabulary_version")
    table = table.append_column("vocabulary_version", pa.repeat("tonight", len(table)))
    pq.write_table(table, cdm / "vocabulary.parquet")
    return cdm


def start_refresh(store, cdm, options):
    command = [*CLI, "refresh", "--store", store, "--cdm", cdm, *options]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def refresh(store, cdm, options):
    return invoke("refresh", "--store", store, "--cdm", cdm, *options)


def query(snapshot):
    return {"seeds": [snapshot.library[0].items[0].concept_id]}


def assert_serves(store, snapshot):
    Store(store).current().verify()
    assert Client(store).propose(*query(snapshot)["seeds"]).snapshot == snapshot.id


def test_kill_9_at_every_stage(own_store, snapshot, new_release, options):
    store = Store(own_store)
    with serve(own_store) as server:

        def answer():
            return server.client.post("/v1/proposals", json=query(snapshot)).json()

        before = answer()
        for stage in STAGES:
            with start_refresh(own_store, new_release, options) as process:
                while not (store.building / stage).exists():
                    assert process.poll() is None, process.stderr.read()
                    time.sleep(0.001)
                process.send_signal(signal.SIGSTOP)
                second = refresh(own_store, new_release, options)
                process.kill()
            assert (second.code, "Another refresh" in second.err) == (5, True)
            assert (store.ids(), store.last_refresh().outcome) == ([snapshot.id], "failed")
            assert answer() == before

        assert refresh(own_store, new_release, options).code == 0
        stages = store.current().manifest.stages
        assert {name: stage.reused for name, stage in stages.items()} == {
            name: name not in ("counts", "model") for name in (*STAGES, "library_index")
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


@pytest.mark.usefixtures("brief_training")
def test_a_full_disk(small_disk, own_store, snapshot, new_release, options):
    store = shutil.copytree(own_store, small_disk / "store")
    stages = [snapshot.manifest.stages[name] for name in STAGES[:-1]]
    sizes = [sum(file.size for file in stage.files.values()) for stage in stages]
    ballast = small_disk / "ballast"
    # No room at all, then room for half of each stage in turn, then for all but the model.
    for room in [0, *(sum(sizes[:n]) + size // 2 for n, size in enumerate(sizes)), sum(sizes)]:
        ballast.unlink(missing_ok=True)
        shutil.rmtree(Store(store).building, ignore_errors=True)
        gc.collect()  # The last round's deleted files take room for as long as they are mapped.
        ballast.write_bytes(bytes(shutil.disk_usage(small_disk).free - room))
        result = refresh(store, new_release, options)
        assert (result.code, "is full" in result.err) == (4, True), result.err
        assert_serves(store, snapshot)
    ballast.unlink()
    assert refresh(store, new_release, options).code == 0


STALL_HALF_WAY = """
ALTER TABLE measurement RENAME TO stored;
CREATE VIEW measurement AS SELECT * FROM stored
WHERE CASE
    WHEN person_id = 1000 AND current_query() LIKE '%(FORMAT binary)'
    THEN pg_sleep(60) IS NOT NULL ELSE true
END
"""
IS_STALLED = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"


@pytest.mark.usefixtures("brief_training")
def test_postgresql_stopped_mid_stream(own_store, snapshot, tiny_cdm, options, monkeypatch):
    monkeypatch.setattr("conceptset.warehouse.connection.RETRY_PAUSES", (0, 0))
    with throwaway_server() as server, connect(server.url) as admin, ThreadPoolExecutor() as pool:
        load_cdm(tiny_cdm / "cdm", server.url)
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
@pytest.mark.usefixtures("brief_training")
def test_a_damaged_file_is_named_and_not_reused(own_store, snapshot, tiny_cdm, options, harm):
    path = own_store / "snapshots" / snapshot.id / "vocabulary" / "concept.arrow"
    data = path.read_bytes()
    path.unlink()
    path.write_bytes(data[:1000] if harm == "truncated" else data[:1000] + b"x" + data[1001:])

    result = invoke("recommend", "--store", own_store, *query(snapshot)["seeds"])
    assert (result.code, str(path) in result.err) == (4, True)
    assert refresh(own_store, tiny_cdm / "cdm", options).code == 0
    new = Store(own_store).current()
    assert (new.folder / "vocabulary" / "concept.arrow").read_bytes() == data
