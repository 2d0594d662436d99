import tracemalloc
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pytest

from conceptset.warehouse import count_events, open_warehouse
from conceptset.warehouse.cdm import EVENT_ROWS
from conceptset.warehouse.counting import streaming
from conceptset.warehouse.counting.histories import deal
from conceptset.warehouse.counting.tally import protect
from tests.postgres import load_cdm
from tests.vocabularies import concept, invent_tables
from tests.warehouse.sites import Event, Site, brute_force, count, count_open, random_site

BOTH_WAYS = ("memory", "warehouse")
CONDITION, DRUG = "condition_occurrence", "drug_exposure"


@pytest.mark.parametrize("seed", range(4))
def test_duckdb_counts_equal_brute_force(tmp_path, seed):
    site = random_site(seed)
    url = site.to_duckdb(tmp_path / "cdm.duckdb")
    for threshold in (1, 4 + seed):
        expected = brute_force(site, threshold)
        assert len(set(map(tuple, expected["pairs"].values()))) > 10
        for way in BOTH_WAYS:
            assert count(url, tmp_path / f"{way}{threshold}", threshold, way) == expected


@pytest.mark.parametrize("seed", range(10, 12))
def test_postgresql_counts_equal_brute_force(tmp_path, postgres_url, seed):
    site = random_site(seed)
    load_cdm(site.to_parquet(tmp_path / "cdm"), postgres_url)
    for threshold in (1, seed):
        expected = brute_force(site, threshold)
        for way in BOTH_WAYS:
            assert count(postgres_url, tmp_path / f"{way}{threshold}", threshold, way) == expected


@pytest.mark.parametrize("memory_bytes", [100, 10_000, 200_000])
def test_a_small_budget_changes_no_count_and_reads_each_table_once(
    tmp_path, monkeypatch, memory_bytes
):
    monkeypatch.setattr(streaming, "BLOCK_CONCEPTS", 5)
    monkeypatch.setattr(streaming, "_ARRANGING_BYTES", max(memory_bytes // 2000, 1))
    site, asked = random_site(20), []
    with open_warehouse(site.to_parquet(tmp_path / "cdm")) as warehouse:
        query, warehouse.memory_bytes = warehouse.engine.query, memory_bytes
        warehouse.engine.query = lambda sql, *rest: asked.append(sql) or query(sql, *rest)
        assert count_open(warehouse, tmp_path, 3) == brute_force(site, 3)
    assert sum("day_number" in sql for sql in asked) == len(site.tables)


def test_counting_keeps_to_its_budget(tiny_cdm, snapshot, tmp_path):
    peaks = {}
    for memory_bytes in (2**30, 2**30, 2**20):  # The first run also loads the kernels.
        with open_warehouse(tiny_cdm / "cdm") as warehouse:
            warehouse.memory_bytes = memory_bytes
            tracemalloc.start()
            counts = count_events(warehouse, snapshot.vocabulary, tmp_path / str(memory_bytes))
            peaks[memory_bytes] = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        assert np.array_equal(counts.pair_persons, snapshot.counts.pair_persons)
    assert peaks[2**20] < peaks[2**30] / 2


def test_a_threshold_past_what_the_screen_can_count(tmp_path):
    holders = {1: 600, 2: 520, 3: 299, 4: 300}
    events = [Event(CONDITION, p, i) for i, persons in holders.items() for p in range(persons)]
    events += [Event(CONDITION, person, 3) for person in range(1000, 1100)]
    site = Site(invent_tables({i: f"Concept {i}" for i in holders}), events, (CONDITION,))
    pairs = count(site.to_parquet(tmp_path / "cdm"), tmp_path, 300)["pairs"]
    assert {pair: n[-1] for pair, n in pairs.items() if pair[0] < pair[1]} == {
        (1, 2): 600,
        (1, 4): 300,
        (2, 4): 300,
    }


def test_persons_are_dealt_evenly_whatever_steps_their_ids_take():
    for step in (1, 8, 1000, 2**32):
        ids = np.arange(8000) * step
        events = pa.table(dict.fromkeys(EVENT_ROWS.names, ids))
        assert all(900 < rows.shape[1] < 1100 for rows in deal(events, 8))


def test_a_worked_example(tmp_path):
    concepts = {
        1: "Lung disease",
        2: "Asthma",
        3: concept("Asthma, unspecified", standard=None),
        4: concept("salbutamol", concept_class="Ingredient"),
        5: concept("salbutamol inhaler", concept_class="Clinical Drug"),
    }
    events = [
        Event(CONDITION, 1, 2, 3, date(2020, 1, 1), visit=10),
        Event(CONDITION, 1, 2, 3, date(2021, 1, 1), visit=11),
        Event(DRUG, 1, 5, 5, date(2021, 1, 2), visit=11),
        Event(CONDITION, 2, 2, 0, date(2020, 1, 1), visit=20),
        Event(DRUG, 2, 5, 0, date(2020, 4, 1), visit=21),
    ]
    site = Site(invent_tables(concepts, is_a=[(2, 1), (5, 4)]), events, (CONDITION, DRUG))
    counts = count(site.to_parquet(tmp_path / "cdm"), tmp_path)
    # Records, persons, both with descendants, and persons as pairs count them.
    assert counts["concepts"] == {
        1: [0, 0, 3, 2, 0],
        2: [3, 2, 3, 2, 2],
        3: [2, 1, 2, 1, 0],
        4: [0, 0, 2, 2, 2],
        5: [2, 2, 2, 2, 2],
    }
    assert counts["pairs"][2, 5] == counts["pairs"][4, 2] == [1, 1, 2, 2, 2, 2]
    assert counts["tables"] == {CONDITION: 3, DRUG: 2}


def test_a_person_with_20_000_events(tmp_path):
    # Concept n is recorded on 100 days in a row, from day 100 n.
    days = range(100, 20_100)
    events = [Event(CONDITION, 1, n // 100, 0, date(1950, 1, 1) + timedelta(n), n) for n in days]
    site = Site(invent_tables({n: f"Concept {n}" for n in range(1, 201)}), events, (CONDITION,))
    pairs = count(site.to_parquet(tmp_path / "cdm"), tmp_path)["pairs"]
    assert len(pairs) == 200 * 199
    for (a, b), persons in pairs.items():
        gap = 100 * abs(a - b) - 99
        assert persons == [0, gap <= 60, gap <= 180, gap <= 360, gap <= 1826, 1]


@pytest.mark.parametrize("way", BOTH_WAYS)
@pytest.mark.parametrize("tables", [(), (DRUG,)])
def test_a_vocabulary_with_no_patients(tmp_path, way, tables):
    site = Site(invent_tables({1: "Asthma", 2: "Cough"}, is_a=[(2, 1)]), [], tables)
    assert count(site.to_parquet(tmp_path / "cdm"), tmp_path, 11, way) == brute_force(site)


@pytest.mark.parametrize("way", BOTH_WAYS)
def test_many_records_of_few_persons_are_suppressed(tmp_path, way):
    events = [Event(CONDITION, person, 1) for person in range(10)] * 50
    events += [Event(DRUG, person, 2) for person in range(11)]
    site = Site(invent_tables({1: "Rare", 2: "Common"}), events, (CONDITION, DRUG))
    assert count(site.to_parquet(tmp_path / "cdm"), tmp_path, 11, way) == {
        "concepts": {2: [11] * 5},
        "pairs": {},
        "persons": 11,
        "tables": {CONDITION: 0, DRUG: 11},
    }


@pytest.mark.parametrize("threshold", [5, 10, 11, 20])
def test_no_difference_of_stored_counts_gives_a_small_cell(threshold):
    true = np.arange(8 * threshold)
    stored = protect(true, true, threshold)
    assert not stored[:threshold].any()
    assert (stored[threshold:] >= threshold).all()
    assert (abs(stored - true)[threshold:] <= threshold / 2).all()
    for larger in np.unique(stored[threshold : 7 * threshold]):
        for smaller in np.unique(stored[stored <= larger]):
            assert not 0 < larger - smaller < threshold
            # What someone who knows the rule can tell about the true difference.
            possible = np.subtract.outer(true[stored == larger], true[stored == smaller])
            possible = possible[possible >= 0]
            assert possible.min() == 0 or possible.max() >= threshold


def test_both_ways_agree_where_the_hierarchy_is_derived(tmp_path, shared_data, postgres_url):
    cdm = shared_data / "longitudinal" / "Synthea27Nj_5.4.zip"
    load_cdm(cdm, postgres_url)
    expected = count(cdm, tmp_path / "memory", 5)
    assert expected["tables"]["measurement"] == 10_040
    assert any(counts[3] > counts[1] for counts in expected["concepts"].values())
    assert count(cdm, tmp_path / "duckdb", 5, "warehouse") == expected
    assert count(postgres_url, tmp_path / "postgresql", 5, "warehouse") == expected
