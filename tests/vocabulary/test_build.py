import re

import numpy as np
import pyarrow as pa
import pytest

from conceptset.errors import WarehouseError
from conceptset.search.concepts import Search, build_search_index
from conceptset.search.names import _labels
from conceptset.vocabulary.build import build_vocabulary
from conceptset.vocabulary.flaws import warnings_about
from conceptset.warehouse import open_warehouse
from tests.vocabularies import concept, invent_tables, random_tables, reader, table


def without(tables, *names):
    return tables | {name: table(name, []) for name in names}


def levels(vocabulary):
    """The levels between each ancestor and proper descendant, by concept id."""
    rows = np.arange(len(vocabulary))
    above, below = vocabulary.ids[np.stack(vocabulary.descendants.pairs(rows))].tolist()
    found = zip(above, below, vocabulary.descendant_levels.tolist(), strict=True)
    return {(first, second): level for first, second, level in found if first != second}


def derived(folder, concepts, relationships, definitions=()):
    tables = without(invent_tables(concepts, relationships=relationships), "concept_ancestor")
    tables["relationship"] = table("relationship", definitions)
    return levels(build_vocabulary(reader(tables), folder))


@pytest.mark.parametrize("emptied", [(), ("concept_ancestor",)])
def test_neither_order_nor_repeats_change_a_byte(tmp_path, emptied):
    tables, draw = without(random_tables(0), *emptied), np.random.default_rng(0)
    shuffled = {
        name: pa.concat_tables([rows, rows[:30]]).take(draw.permutation(len(rows) + len(rows[:30])))
        for name, rows in tables.items()
    }
    build_vocabulary(reader(tables), tmp_path / "a")
    build_vocabulary(reader(shuffled), tmp_path / "b")
    for path in (tmp_path / "a").iterdir():
        assert path.read_bytes() == (tmp_path / "b" / path.name).read_bytes(), path.name


def test_of_two_rows_with_one_id_the_valid_one_stays(tmp_path):
    old, new = invent_tables({1: concept("Z", invalid="D")}), invent_tables({1: "New"})
    new["concept"] = pa.concat_tables([old["concept"], new["concept"]])
    assert build_vocabulary(reader(new), tmp_path).concepts["concept_name"].to_pylist() == ["New"]


def test_needs_only_concepts(tmp_path):
    tables = invent_tables({1: concept(None)})
    vocabulary = build_vocabulary(reader(without(tables, *set(tables) - {"concept"})), tmp_path)
    build_search_index(vocabulary, tmp_path / "search")
    assert vocabulary.descendants.of(0).tolist() == [0]
    assert vocabulary.version == "unknown"
    assert Search(vocabulary, tmp_path / "search").ranked("anything").tolist() == []
    with pytest.raises(WarehouseError, match="CONCEPT table has no rows"):
        build_vocabulary(reader(without(tables, "concept")), tmp_path / "none")


@pytest.mark.parametrize("seed", range(3))
def test_derived_ancestry_is_the_closure_even_with_cycles(tmp_path, seed):
    is_a = np.random.default_rng(seed).integers(1, 40, (55, 2)).tolist()
    tables = invent_tables(dict.fromkeys(range(1, 40), "Disorder"), is_a=is_a)
    bare = without(tables, "concept_ancestor", "relationship")
    given = levels(build_vocabulary(reader(tables), tmp_path / "given"))
    assert levels(build_vocabulary(reader(bare), tmp_path / "derived")) == given


def test_a_path_passes_through_missing_and_source_concepts_but_not_brands(tmp_path):
    concepts = dict.fromkeys((1, 2, 3, 4), "Drug") | {
        5: concept("Form", standard=None),
        6: concept("Brand", standard=None, concept_class="Brand Name"),
    }
    relationships = [(1, "RxNorm ing of", 99), (2, "Consists of", 99)]
    relationships += [(2, "Has tradename", 5), (5, "Available as box", 3)]
    relationships += [(1, "Has tradename", 6), (6, "RxNorm ing of", 4), (1, "May treat", 4)]
    assert derived(tmp_path, concepts, relationships) == {(1, 2): 1, (2, 3): 1, (1, 3): 2}


def test_the_relationship_table_says_what_defines_ancestry(tmp_path):
    relationships = [(1, "Groups", 2), (2, "Subsumes", 3)]
    definitions = [("Groups", "Groups", "1"), ("Subsumes", "Subsumes", "0")]
    concepts = dict.fromkeys((1, 2, 3), "Disorder")
    assert derived(tmp_path, concepts, relationships, definitions) == {(1, 2): 1}


def test_derives_the_real_table(shared_data, tmp_path):
    with open_warehouse(shared_data / "conditions" / "cdm") as warehouse:
        given = build_vocabulary(warehouse.read_table, tmp_path / "given")
        bare = build_vocabulary(
            lambda name: () if name == "concept_ancestor" else warehouse.read_table(name),
            tmp_path / "derived",
        )
    assert levels(bare).keys() == levels(given).keys()


def test_a_real_ingredient_gets_its_products_and_no_others(shared_data, tmp_path):
    with open_warehouse(next((shared_data / "longitudinal").glob("*.zip"))) as warehouse:
        vocabulary = build_vocabulary(warehouse.read_table, tmp_path)
    rows = np.arange(len(vocabulary))
    ingredients = rows[vocabulary.classes.among(rows, ["Ingredient"])]
    drugs = rows[vocabulary.classes.among(rows, ["Clinical Drug"])]
    named = {
        (ingredient, drug)
        for ingredient, part in zip(ingredients, vocabulary.names(ingredients), strict=True)
        for drug, name in zip(drugs, vocabulary.names(drugs), strict=True)
        if part.lower() in name.lower()
    }
    found = {(i, d) for i in ingredients for d in vocabulary.descendants.of(i) if d in drugs}
    assert found
    assert found == named


@pytest.mark.parametrize(("above", "below", "levels"), [(3, 2, 1), (4, 1, 1), (4, 2, 2), (6, 5, 1)])
def test_a_row_that_closes_a_loop_is_named_and_makes_no_parent(tmp_path, above, below, levels):
    is_a = [(2, 1), (3, 2), (4, 3), (5, 1), (6, 5), (7, 2)]
    tables = invent_tables(dict.fromkeys(range(7, 0, -1), "Disorder"), is_a=is_a)
    wrong = table("concept_ancestor", [(above, below, levels)])
    tables["concept_ancestor"] = pa.concat_tables([tables["concept_ancestor"], wrong])
    vocabulary = build_vocabulary(reader(tables), tmp_path)
    links = vocabulary.ids[np.stack(vocabulary.parents.pairs(np.arange(7)))].T.tolist()
    assert links == [list(link) for link in is_a]
    assert below - 1 in vocabulary.descendants.of(above - 1), "as ATLAS would resolve it"
    [warning] = warnings_about(vocabulary)
    assert re.search(f"concepts {below}, .*{above} lie above", warning)


def test_english_synonyms_come_first_and_stand_in_for_a_missing_name(tmp_path):
    nameless = {i: concept(None, vocabulary="CPT4", code=str(45377 + i)) for i in (1, 2)}
    tables = invent_tables(nameless | {3: "Cough"})
    spanish, english = 4182511, 4180186
    synonyms = [(2, "Abc", spanish), (2, "A long list of keywords", english), (2, "Scope", None)]
    synonyms += [(3, "Tos", spanish), (3, "Tussis", spanish), (3, "Tussis", english)]
    tables["concept_synonym"] = table("concept_synonym", synonyms)
    vocabulary = build_vocabulary(reader(tables), tmp_path)
    assert vocabulary.names(np.arange(3)) == ["CPT4 45378", "Scope", "Cough"]
    [warning] = warnings_about(vocabulary)
    assert "2 of CPT4" in warning and "cpt.sh" in warning

    build_search_index(vocabulary, tmp_path / "search")
    assert Search(vocabulary, tmp_path / "search").ranked("tos").tolist() == [2]
    labels = _labels(vocabulary, np.arange(1, 3))[2].to_pylist()
    assert labels[2:] == ["Scope", "A long list of keywords", "Cough", "Tussis"]
