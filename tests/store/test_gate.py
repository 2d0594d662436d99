"""The gate, on written manifests and on the tiny site's counts after a load that went wrong."""

from types import SimpleNamespace

import duckdb
import pytest

from conceptset.settings import RefreshSettings
from conceptset.simulation.patients import EVENT_TABLES
from conceptset.store.gate import Gate, compare
from conceptset.store.snapshots import Store
from conceptset.store.summary import APPROVED_SETS, LIBRARY_SETS, measure, take_signs
from conceptset.warehouse import count_events, open_warehouse
from tests.store.manifests import manifest

LIMITS = {"max_count_fall": 0.2, "max_quality_fall": 0.05}


def objections(current, new):
    return compare(current, new, **LIMITS).objections


def nights(first, *later):
    """Whether each later night is held."""
    current, held = first, []
    for night in later:
        found, peaks = compare(current, night, **LIMITS)
        held.append(bool(found))
        current = current if found else night.model_copy(update={"peaks": peaks})
    return held


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, []),
        ({"sizes": {"concepts": 5000, "persons": 801}, "evaluation": {"quality": 0.86}}, []),
        ({"sizes": {"concepts": 1000, "persons": 500}}, ["persons fell from 1,000 to 500"]),
        ({"sizes": {"concepts": 1000}}, ["persons fell from 1,000 to 0"]),
        (
            {"evaluation": {"quality": 0.8}},
            ["quality on held-out library sets fell from 0.900 to 0.800"],
        ),
        ({"missing_evidence": {"encoder": ""}}, ["the sentence encoder is no longer available"]),
        ({"missing_evidence": {"encoder": ""}, "settings": {"encoder": "none"}}, []),
    ],
)
def test_the_gate(change, expected):
    assert objections(manifest(), manifest(**change)) == expected


@pytest.mark.parametrize(
    ("low", "now", "is_held"), [(0.01, 0, True), (0.01, 0.02, False), (-0.01, 0, False)]
)
def test_the_gate_holds_a_night_that_loses_a_clear_gain_over_descendants(low, now, is_held):
    before, after = (
        manifest(evaluation={"quality": 0.9, "gain": {"mean": mean, "low": low}})
        for mean in (0.03, now)
    )
    assert bool(objections(before, after)) == is_held


@pytest.mark.parametrize(("records", "is_held"), [(11, False), (0, True)])
def test_a_small_table_may_lose_a_rounding_step_but_not_everything(records, is_held):
    before, after = (manifest(sizes={"device_exposure records": n}) for n in (22, records))
    assert bool(objections(before, after)) == is_held


@pytest.mark.parametrize(
    ("persons", "held"),
    [
        ([830, 689, 572, 1000], [False, True, True, False]),
        ([950, 900, 850, 810, 770], [False] * 4 + [True]),
        ([900, 1100, 900, 1300, 1100], [False] * 5),
    ],
)
def test_a_slow_fall_is_judged_by_the_best_night(persons, held):
    assert nights(*(manifest(sizes={"persons": n}) for n in [1000, *persons])) == held


def test_promoting_by_hand_starts_afresh():
    before, after = manifest(sizes={"persons": 900}, peaks={"persons": 1000}), manifest()
    after.sizes["persons"] = 750
    found, after.peaks = compare(before, after, **LIMITS)
    assert found == ["persons fell from 1,000 on an earlier night to 750"]
    assert nights(after, after) == [False]


@pytest.mark.parametrize(
    ("given", "approved", "is_held"),
    [((0, 0), (3, 0), False), ((90, 90), (60, 5), False), ((3, 0), (9, 9), True)],
)
def test_users_may_archive_their_sets_but_the_library_may_not_vanish(given, approved, is_held):
    before, after = (
        manifest(sizes={LIBRARY_SETS: a + b, APPROVED_SETS: b}, evaluation={"quality": b / 100})
        for a, b in zip(given, approved, strict=True)
    )
    assert nights(before, after) == [is_held]


@pytest.fixture(scope="module")
def counted(snapshot, tiny_cdm, tmp_path_factory):
    """The tiny site after some SQL on every event table or on one: its parts and its manifest."""

    def count(sql, domains=EVENT_TABLES):
        folder = tmp_path_factory.mktemp("night")
        with duckdb.connect(folder / "cdm.duckdb") as cdm:
            for path in (tiny_cdm / "cdm").iterdir():
                cdm.execute(f"CREATE VIEW {path.stem} AS FROM '{path}'")
            for table, _, date in map(EVENT_TABLES.get, domains):
                rows = sql.format(
                    f"'{tiny_cdm / 'cdm' / table}.parquet'", id=f"{table}_id", date=date
                )
                cdm.execute(f"CREATE OR REPLACE VIEW {table} AS {rows}")
        with open_warehouse(folder / "cdm.duckdb") as warehouse:
            counts = count_events(warehouse, snapshot.vocabulary, folder)
        names = ("vocabulary", "catalogue", "library")
        new = SimpleNamespace(counts=counts, **{name: getattr(snapshot, name) for name in names})
        return new, snapshot.manifest.model_copy(
            update={"sizes": measure(new), "signs": take_signs(new)}
        )

    return count


@pytest.fixture(scope="module")
def whole(counted):
    return counted("FROM {}")[1]


@pytest.mark.parametrize(
    ("sql", "domains", "objection"),
    [
        ("FROM {0} UNION ALL FROM {0}", EVENT_TABLES, "loaded twice"),
        ("FROM {0} UNION ALL FROM {0} WHERE person_id % 2 = 0", ["Device"], "loaded twice"),
        ("SELECT * REPLACE (NULL AS {date}) FROM {}", ["Drug"], "drug_exposure pairs within five"),
        ("SELECT * REPLACE (DATE '1970-01-01' AS {date}) FROM {}", EVENT_TABLES, "years apart"),
        ("SELECT * REPLACE (0 AS visit_occurrence_id) FROM {}", ["Procedure"], "in one visit"),
        ("FROM {} WHERE hash({id}) % 2 = 0", ["Measurement"], "measurement records fell"),
        ("FROM {} WHERE year({date}) < 2021", EVENT_TABLES, "records fell"),
    ],
)
def test_a_bad_load_is_held_and_its_repair_is_not(whole, counted, sql, domains, objection):
    _, bad = counted(sql, domains)
    assert objection in "; ".join(objections(whole, bad))
    assert nights(bad, whole, whole) == [False, False]


def test_an_ordinary_change_passes(whole, counted):
    _, fewer = counted("FROM {} WHERE person_id % 10 > 0")
    assert nights(whole, fewer, whole) == [False, False]


def test_no_dates_are_held_on_a_first_night_and_after_an_earlier_release(
    counted, own_store, snapshot, tmp_path
):
    night = counted("SELECT * REPLACE (NULL AS {date}, NULL AS visit_occurrence_id) FROM {}")
    settings = RefreshSettings.load(cdm="unused")
    first = Gate(Store(tmp_path / "empty"), settings)
    assert "measurement has no dates" in first.judge(*night).objections

    snapshot.manifest.model_copy(update={"signs": {}}).write(own_store / "snapshots" / snapshot.id)
    found = Gate(Store(own_store), settings).judge(*night).objections
    assert any(each.startswith("measurement pairs in one visit fell") for each in found)
