import duckdb
import networkx as nx
import pytest

from conceptset.simulation.patients import EVENT_TABLES
from conceptset.simulation.site import TINY, simulate
from tests.support import invoke


@pytest.fixture(scope="module")
def ask(tiny_cdm):
    with duckdb.connect() as database:
        for path in (tiny_cdm / "cdm").iterdir():
            database.read_parquet(str(path)).create_view(path.stem)
        yield lambda query: database.sql(query).fetchall()


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/*")}


def test_the_seed_decides_the_site(tiny_cdm, tmp_path):
    simulate(TINY, tmp_path, seed=1)
    assert contents(tmp_path) != contents(tiny_cdm)
    simulate(TINY, tmp_path, seed=0)
    assert contents(tmp_path) == contents(tiny_cdm)


def test_ancestry_of_standard_concepts_is_the_closure_of_the_relationships(ask):
    standard = "IN (SELECT concept_id FROM concept WHERE standard_concept = 'S')"
    links = (
        f"SELECT concept_id_1, concept_id_2 FROM concept_relationship WHERE concept_id_1 {standard}"
    )
    graph = nx.DiGraph(ask(f"{links} AND relationship_id = 'Subsumes'"))
    lengths = nx.all_pairs_shortest_path_length(graph)
    expected = {(top, below, n) for top, found in lengths for below, n in found.items() if n}
    rows = ask(
        "SELECT * EXCLUDE max_levels_of_separation FROM concept_ancestor"
        f" WHERE ancestor_concept_id {standard}"
    )
    assert {row for row in rows if row[2]} == expected
    assert max(degree for _, degree in graph.in_degree) == 2


def test_ids_are_local_and_codes_are_unique(ask):
    [(lowest, concepts, ids, codes)] = ask(
        "SELECT min(concept_id), count(*), count(DISTINCT concept_id),"
        " count(DISTINCT (vocabulary_id, concept_code)) FROM concept"
    )
    assert lowest > 2_000_000_000
    assert concepts == ids == codes


@pytest.mark.parametrize("domain", EVENT_TABLES)
def test_events_hold_their_domain_and_a_source_code_that_maps_to_it(ask, domain):
    table, prefix, _ = EVENT_TABLES[domain]
    assert ask(
        f"""SELECT DISTINCT domain_id, standard_concept, relationship_id FROM {table}
        LEFT JOIN concept ON concept_id = {prefix}_concept_id
        LEFT JOIN concept_relationship
            ON concept_id_1 = {prefix}_source_concept_id AND concept_id_2 = concept_id
            AND relationship_id = 'Maps to'
        WHERE {prefix}_concept_id <> 0"""
    ) == [(domain, "S", "Maps to")]


def test_someone_elses_folder_is_left_alone(tmp_path):
    (tmp_path / "cdm").mkdir()
    (tmp_path / "cdm" / "concept.parquet").write_text("mine")
    result = invoke("simulate", tmp_path, "--size", "tiny")
    assert (result.code, "holds other files" in result.err) == (2, True)
    assert (tmp_path / "cdm" / "concept.parquet").read_text() == "mine"


@pytest.mark.parametrize("size", ["huge", "0", "-1", "nan", "1e9"])
def test_a_wrong_size_is_refused(tmp_path, size):
    result = invoke("simulate", tmp_path, "--size", size)
    assert (result.code, "--size must be" in result.err) == (2, True)
