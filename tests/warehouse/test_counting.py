from datetime import date, timedelta

import numpy as np
import pytest

from conceptset.warehouse import streaming
from conceptset.warehouse.tally import protect
from tests.postgres import load_cdm
from tests.vocabularies import concept, invent_tables
from tests.warehouse.sites import Event, Site, brute_force, count, random_site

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


@pytest.mark.parametrize(("batch_rows", "pair_bytes"), [(10**6, 0), (900, 10**9), (50, 5000)])
def test_slices_batches_and_passes_change_no_count(tmp_path, monkeypatch, batch_rows, pair_bytes):
    budget = streaming.Budget(slice_rows=250, batch_rows=batch_rows, pair_bytes=pair_bytes)
    monkeypatch.setattr(streaming, "share_out", lambda memory_gib: budget)
    monkeypatch.setattr(streaming, "BLOCK_CONCEPTS", 5)
    site = random_site(20)
    assert count(site.to_parquet(tmp_path / "cdm"), tmp_path, 3) == brute_force(site, 3)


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
