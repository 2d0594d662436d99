import duckdb
import pytest
import sqlglot

from conceptset.errors import InputError
from conceptset.vocabulary.build import build_vocabulary
from conceptset.warehouse import import_counts
from conceptset.warehouse.scripts import Scripts
from conceptset.warehouse.templates import DIALECTS
from tests.support import invoke
from tests.vocabularies import reader
from tests.warehouse.sites import as_plain, brute_force, random_site

SITE = random_site(3)
EXPECTED = brute_force(SITE, 5)


@pytest.mark.parametrize("name", DIALECTS)
def test_every_query_parses_in_every_dialect(name):
    scripts = Scripts(name, "site.cdm", "Our Terms", ["measurement", "DRUG_EXPOSURE"])
    for sql in (scripts.aggregates(11) | scripts.streamed()).values():
        query = sqlglot.parse_one(sql, DIALECTS[name])
        assert isinstance(query, sqlglot.exp.Select)
        places = {(t.catalog, t.db) for t in query.find_all(sqlglot.exp.Table) if t.db}
        assert places
        assert places <= {("site", "cdm"), ("", "Our Terms")}


@pytest.mark.parametrize("name", DIALECTS)
def test_a_translation_means_the_same_when_translated_back(tmp_path, name):
    SITE.to_duckdb(tmp_path / "cdm.duckdb")
    with duckdb.connect(tmp_path / "cdm.duckdb") as database:
        for query, sql in Scripts(name, None, None, []).aggregates(5).items():
            (back,) = sqlglot.transpile(sql, read=DIALECTS[name], write="duckdb")
            database.sql(back).write_csv(str(tmp_path / f"{query}.csv"))
    assert take(tmp_path) == EXPECTED


def export(folder, before=""):
    """Do as a database administrator would: print the SQL, run it and save each answer."""
    result = invoke("sql", "--dialect", "duckdb", "--threshold", 5, "--out", folder / "sql")
    assert result.code == 0
    SITE.to_duckdb(folder / "cdm.duckdb")
    with duckdb.connect(folder / "cdm.duckdb") as database:
        database.execute(before)
        for script in (folder / "sql").iterdir():
            database.sql(script.read_text()).write_csv(str(folder / f"{script.stem}.csv"))


def take(folder, threshold=5):
    vocabulary = build_vocabulary(reader(SITE.vocabulary), folder / "vocabulary")
    counts = import_counts(folder, vocabulary, folder / "counts", threshold=threshold)
    return as_plain(vocabulary, counts)


def test_exported_aggregates_give_the_same_counts(tmp_path):
    export(tmp_path)
    assert take(tmp_path) == EXPECTED
    # What leaves the warehouse is already rounded.
    exported = duckdb.read_csv(str(tmp_path / "pair_counts.csv")).select("visit, lifetime")
    assert {persons % 5 for pair in exported.fetchall() for persons in pair} == {0}


def test_exports_that_do_not_fit_are_refused(tmp_path):
    export(tmp_path)
    with pytest.raises(InputError, match="threshold 5, not 11"):
        take(tmp_path, 11)
    pairs = tmp_path / "pair_counts.csv"
    lines = pairs.read_text().splitlines(keepends=True)
    for kept, message in ((lines[:-1], "no limit on rows"), ([*lines[:-1], lines[1]], "twice")):
        pairs.write_text("".join(kept))
        with pytest.raises(InputError, match=message):
            take(tmp_path)
    pairs.unlink()
    with pytest.raises(InputError, match=r"has no pair_counts\.csv"):
        take(tmp_path)


def test_aggregates_counted_without_the_hierarchy_are_refused(tmp_path):
    export(tmp_path, before="DELETE FROM concept_ancestor")
    with pytest.raises(InputError, match="another hierarchy"):
        take(tmp_path)


@pytest.mark.parametrize("option", ["--dialect", "--table"])
def test_an_unknown_name_lists_the_choices(option):
    result = invoke("sql", option, "other")
    assert (result.code, "Choose from" in result.err) == (2, True)
