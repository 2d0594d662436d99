import shutil
from contextlib import closing

import pytest

from conceptset.audit.drift import drift
from conceptset.formats.read.atlas import items_from_json
from conceptset.store.saved.database import open_saved_work
from conceptset.store.saved.sets import content_of, create_set, latest_sets
from conceptset.store.snapshots import Store
from tests.audit.sites import add_snapshot, concept_set, icd, retired
from tests.support import invoke
from tests.vocabularies import concept

LIBRARY = [
    concept_set("1d", "Branch"),
    concept_set("3d", "Retired item"),
    concept_set("1d 8xd", "Exclusion"),
]
OLD = {**{number: f"Fever {number}" for number in (1, 2, 3, 4, 5, 6, 8, 20)}, 10: icd("Q10")}
NEW = OLD | {
    3: retired("Fever 3"),
    4: concept("Fever 4", domain="Observation"),
    7: "Fever 7",
    8: retired("Fever 8"),
    9: "Fever 9",
}


def add_new_release(store):
    links = {"is_a": [(child, 1) for child in (4, 5, 6, 7)], "maps": [(3, 9), (8, 1), (10, 20)]}
    records = {1: 100, 2: 50, 4: 20, 6: 40, 7: 70, 9: 300}
    return add_snapshot(store, NEW, records, LIBRARY, **links)


@pytest.fixture
def store(tmp_path):
    """A set is saved, and then a new vocabulary arrives."""
    store = Store(tmp_path)
    links = {"is_a": [(child, 1) for child in (2, 3, 4, 5, 6, 8)], "maps": [(10, 1)]}
    old = add_snapshot(store, OLD, {1: 100, 2: 50, 3: 300, 4: 20, 5: 15}, LIBRARY, **links)
    with closing(open_saved_work(tmp_path)) as saved:
        create_set(saved, content_of(old, "Mine", concept_set("1d").items), "me")
    add_new_release(store)
    return store


def saved_sets(store):
    with closing(open_saved_work(store.path)) as saved:
        return latest_sets(saved)


def reports(store, **options):
    found = drift(store, store.current(), saved_sets(store), **options)
    return {report.name: report for report in found.sets}


def changed(report):
    return {each.kind: [c.concept_id for c in each.concepts] for each in report.changes}


def test_every_kind_of_change_is_shown_old_beside_new(store):
    found = reports(store)
    assert (
        changed(found["Mine"])
        == changed(found["Branch"])
        == {
            "retired": [3, 8],
            "dropped": [2],
            "added": [7],
            "moved_domain": [4],
            "code_dropped": [10],
            "no_longer_recorded": [5],
            "newly_recorded": [6],
        }
    )
    changes = {each.kind: each for each in found["Mine"].changes}
    [moved], [added] = changes["moved_domain"].concepts, changes["added"].concepts
    assert (moved.old.domain, moved.new.domain) == ("Condition", "Observation")
    assert (added.old, added.new.records, changes["retired"].records) == (None, 70, 300)
    assert (found["Mine"].old_records, found["Mine"].new_records) == (485, 230)


def test_repairs_are_proposed_and_nothing_is_changed(store):
    before = saved_sets(store)
    found = reports(store)
    assert items_from_json(found["Mine"].repaired) == concept_set("1d 2 9").items
    assert items_from_json(found["Retired item"].repaired) == concept_set("9d").items
    assert saved_sets(store) == before


def test_an_exclusion_is_not_moved_to_its_former_parent(store):
    assert items_from_json(reports(store)["Exclusion"].repaired) == concept_set("1d 8xd 2 9").items


def test_a_saved_sets_drift_outlasts_the_night_and_its_snapshot(store):
    first = store.ids()[0]
    add_new_release(store)
    assert list(reports(store)) == ["Mine"]
    assert "Branch" in reports(store, since=first)
    shutil.rmtree(store.snapshots / first)
    assert changed(reports(store)["Mine"]) == {"retired": [3, 8], "dropped": [2], "added": [7]}


def test_a_snapshot_that_is_not_current_is_compared_with_the_one_before(store):
    add_new_release(store)
    first, second, third = store.ids()
    assert drift(store, store.open(second), []).old_snapshot == first
    store.promote(first)
    assert drift(store, store.open(third), []).old_snapshot == first


def test_the_report_on_the_command_line(store):
    out = invoke("drift", "--store", store.path).out
    assert "Mine (saved:1): 7 concepts, 485 records -> 5 concepts, 230 records" in out
    assert 'standard Condition, 300 records  ->  retired Condition, <11 records  3 "Fever 3"' in out
    assert 'Proposed: Replace 3 "Fever 3" with 9 "Fever 9".' in out
