import csv

import duckdb

from tests.support import invoke


def test_the_csv_and_the_loaded_table_are_the_same(small_store, snapshot, tmp_path):
    command = ("export", "recommended", "--store", small_store)
    _, *lines = csv.reader(invoke(*command).out.splitlines())
    rows = [(int(seed), int(other), label) for seed, other, label in lines]
    assert {seed for seed, _, _ in rows} <= set(snapshot.vocabulary.ids.tolist())
    assert 0 < max(len(label) for _, _, label in rows) <= 20

    duckdb.connect(path := tmp_path / "site.duckdb").close()
    assert invoke(*command, "--database", f"duckdb:///{path}").code == 2
    assert invoke(*command, "--database", f"duckdb:///{path}", "--schema", "main").code == 0
    with duckdb.connect(path) as database:
        assert database.sql("FROM concept_recommended").fetchall() == rows
