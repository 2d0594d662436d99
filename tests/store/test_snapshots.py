"""The store, with snapshots of one small stage."""

import json
import os
from datetime import UTC, datetime, timedelta
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import pytest

from conceptset.errors import ConflictError, NotFoundError, StoreError
from conceptset.search.encoder import encoder_files
from conceptset.store.building import Building
from conceptset.store.files import source_digest
from conceptset.store.manifest import FORMAT_VERSION
from conceptset.store.snapshots import Store
from tests.store.manifests import manifest
from tests.support import NOBODY, as_nobody, invoke, require


def writes(text):
    return lambda folder: (folder / "file").write_text(text)


def add(store, text="one", inputs="same", lasting=False):
    with store.lock():
        new = Building(store)
        new.stage("part", writes(text), inputs, lasting=lasting)
        return store.add(manifest(stages=new.finish()))


def promoted(store, **options):
    store.promote(snapshot_id := add(store, **options))
    return snapshot_id


def part(store, snapshot_id):
    return store.snapshots / snapshot_id / "part" / "file"


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


def test_an_empty_store_says_what_to_run(store, monkeypatch):
    monkeypatch.chdir(store.path)
    with pytest.raises(StoreError, match="conceptset refresh"):
        store.current()
    (store.path / "conceptset-demo" / "store").mkdir(parents=True)
    with pytest.raises(StoreError, match="--store conceptset-demo/store"):
        store.current()
    with pytest.raises(StoreError, match=f"why {add(store)} is not current"):
        store.current()


def test_a_snapshot_is_current_only_once_promoted(store):
    first = promoted(store)
    second = add(store)
    assert store.current().id == first
    store.promote(second)
    assert (store.current().id, store.previous_id()) == (second, first)


def test_snapshots_stay_in_order_when_the_clock_goes_back(store):
    first = promoted(store)
    Building(store)
    second = store.add(manifest(created_at=datetime.now(UTC) - timedelta(days=1)))
    assert store.ids() == [first, second]


def test_each_rollback_goes_one_further_back(store):
    first, second, _ = (promoted(store) for _ in range(3))
    assert [store.roll_back(), store.roll_back()] == [second, first]
    with pytest.raises(StoreError, match="no earlier snapshot"):
        store.roll_back()


@pytest.mark.parametrize("name", ["nothing", "..", "../snapshots", "", "0", "2"])
def test_only_a_snapshot_can_be_promoted(store, name):
    promoted(store)
    with pytest.raises(NotFoundError):
        store.promote(name)


def test_pruning_spares_a_snapshot_while_it_is_open(store):
    first, second, third = (promoted(store) for _ in range(3))
    reader = store.open(first)
    assert store.prune(keep=1) == [second]
    del reader
    assert store.prune(keep=1) == [first]
    assert store.ids() == [third]


def test_held_snapshots_do_not_push_out_the_way_back(store):
    before, current = promoted(store), promoted(store)
    held = [add(store) for _ in range(4)]
    store.prune(keep=2)
    assert store.ids() == [before, current, held[-1]]


def test_a_refresh_that_no_longer_holds_the_lock_has_failed(store):
    with store.refreshing():
        running = (store.path / "last-refresh.json").read_bytes()
        assert store.last_refresh().outcome == "running"
    assert store.last_refresh().outcome == "promoted"
    (store.path / "last-refresh.json").write_bytes(running)
    assert store.last_refresh().outcome == "failed"


def test_the_record_of_a_failure_quotes_only_our_own_messages(store):
    with pytest.raises(ValueError, match="7770001"), store.refreshing():
        int("patient 7770001")
    assert (store.last_refresh().outcome, store.last_refresh().message) == ("failed", "ValueError")


def test_a_second_writer_is_refused(store):
    with store.lock(), pytest.raises(ConflictError), Store(store.path).lock():
        pass


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda path: path.write_text("on"), "2 bytes instead of 3"),
        (lambda path: (path.write_text("two"), os.utime(path, (1, 1))), "altered"),
        (lambda path: path.unlink(), "missing"),
        (lambda path: (path.parents[1] / "manifest.json").write_text("{"), "unreadable"),
    ],
)
def test_damage_is_named_on_opening(store, harm, cause):
    harm(part(store, promoted(store)))
    with pytest.raises(StoreError, match=cause):
        store.current()


def test_verify_and_promote_see_a_change_that_kept_the_time(store):
    snapshot_id = add(store)
    path = part(store, snapshot_id)
    written = path.stat().st_mtime_ns
    path.write_text("two")
    os.utime(path, ns=(written, written))
    for command in ("verify", "promote"):
        result = invoke("snapshots", command, snapshot_id, "--store", store.path)
        assert (result.code, "altered" in result.err) == (4, True)
    assert store.current_id() is None


def test_a_copy_with_new_times_still_opens(store):
    os.utime(part(store, promoted(store)), (1, 1))
    assert store.current().manifest.vocabulary_version == "v1"


def test_a_newer_format_is_refused(store):
    path = store.snapshots / promoted(store) / "manifest.json"
    path.write_text(json.dumps({"format_version": FORMAT_VERSION + 1}))
    with pytest.raises(StoreError, match=r"newer release.*Upgrade"):
        store.current()


def test_a_lasting_stage_is_linked_while_its_inputs_stay(store):
    first = promoted(store, lasting=True)
    second = promoted(store, text="two", lasting=True)
    third = promoted(store, text="three", inputs="other", lasting=True)
    assert part(store, second).samefile(part(store, first))
    assert part(store, third).read_text() == "three"


@pytest.mark.parametrize(("name", "text"), [("a.py", "two"), ("b.sql", "two"), ("c.pyc", "one")])
def test_a_stage_is_built_anew_by_other_code(store, tmp_path_factory, monkeypatch, name, text):
    package = tmp_path_factory.mktemp("package")
    for written in ("one", "two"):
        (package / name).write_text(written)
        monkeypatch.setattr("conceptset.store.building._SOURCE", source_digest(package))
        last = promoted(store, text=written, lasting=True)
    assert part(store, last).read_text() == text


def test_other_stages_are_built_anew_and_keep_their_key_to_themselves(store):
    promoted(store)
    assert part(store, promoted(store, text="two")).read_text() == "two"
    assert store.current().manifest.stages["part"].key is None


def test_a_damaged_stage_is_not_reused(store):
    part(store, promoted(store, lasting=True)).write_text("bad")
    assert part(store, promoted(store, text="two", lasting=True)).read_text() == "two"


@pytest.mark.parametrize(("inputs", "text"), [("same", "interrupted"), ("other", "new")])
def test_interrupted_work_is_resumed_only_with_the_same_inputs(store, inputs, text):
    interrupted = Building(store)
    interrupted.stage("part", writes("interrupted"), "same")
    interrupted.stage("unwanted", writes(""))
    path = part(store, add(store, "new", inputs))
    assert path.read_text() == text
    assert sorted(found.name for found in path.parents[1].iterdir()) == ["manifest.json", "part"]


def test_names_are_taken_over_only_from_a_whole_snapshot_that_encoded_them(
    store, monkeypatch, tmp_path
):
    def add_names(model):
        new = Building(store)
        for name in ("vocabulary", "catalogue"):
            new.stage(name, writes(name))
        if model:
            new.stage("names", lambda to: encoder_in(to / "meaning" / "encoder", model), model)
        return store.snapshots / store.add(manifest(stages=new.finish()))

    def encoder_in(folder, model):
        (folder / "onnx").mkdir(parents=True)
        for name in encoder_files(folder):
            (folder / name).write_text(model)
        return folder

    monkeypatch.setattr(
        "conceptset.search.named_sets.NamedSets",
        lambda folder: SimpleNamespace(encoded=lambda: folder.parent),
    )
    ours = encoder_in(tmp_path / "encoder", "ours")
    with store.lock():
        assert Building(store).encoded_before("catalogue", ours) is None
        _, wanted, damaged = add_names("ours"), add_names("ours"), add_names("ours")
        (damaged / "vocabulary" / "file").write_text("VOCABULARY")
        add_names("another")
        add_names(None)
        assert Building(store).encoded_before("catalogue", ours) == wanted


def test_the_commands(store):
    first, second, third = (promoted(store) for _ in range(3))

    def run(*arguments):
        result = invoke("snapshots", *arguments, "--store", store.path)
        assert result.code == 0, result.err
        return result.out

    assert f"{third}  current" in run("list")
    assert second in run("rollback")
    assert f"{second} is whole" in run("verify")
    assert third in run("promote", 3)
    assert store.current_id() == third
    assert f"Removed {first};" in run("prune", "--keep", 2)


@pytest.mark.parametrize("theirs", [".", "part"])
def test_another_accounts_old_snapshot_is_left_with_a_warning(caplog, theirs):
    require(os.geteuid() == 0, "only root can act as two accounts")
    with TemporaryDirectory() as folder:  # Not pytest's, which another account may not enter.
        store = Store(folder)
        first, second, _ = (promoted(store, lasting=True) for _ in range(3))
        for path in (store.path, *store.path.rglob("*")):
            os.chown(path, NOBODY, -1)
        os.chown(store.snapshots / first / theirs, 0, -1)
        with as_nobody():
            for _ in range(2):
                with store.refreshing():
                    new = Building(store)
                    new.stage("part", writes("one"), "same", lasting=True)
                    store.promote(store.add(manifest(stages=new.finish())))
                    store.prune(keep=1)
        assert store.last_refresh().outcome == "promoted"
        assert set(store.ids()) - {first} == {store.current_id()}
        assert f"{first} (Permission denied)" in caplog.text and second not in caplog.text
