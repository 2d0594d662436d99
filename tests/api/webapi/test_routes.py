"""The vocabulary routes, on a vocabulary small enough to know every answer."""

import duckdb
import numpy as np
import orjson
import pytest
from conceptset.api.webapi import replies

from conceptset.formats.write.atlas import concepts_json
from conceptset.store.snapshots import Store
from conceptset.vocabulary.expression import Item
from tests.circe import bare_expression
from tests.vocabularies import VERSION

V = "/WebAPI/vocabulary/CONCEPTSET"


def ids(response):
    assert response.status_code == 200, response.text
    return [found["CONCEPT_ID"] for found in response.json()]


def test_a_concept_has_webapis_twelve_keys(client):
    expected = {
        "CONCEPT_ID": 3,
        "CONCEPT_NAME": "Old kidney disease",
        "CONCEPT_CODE": "C3",
        "DOMAIN_ID": "Condition",
        "VOCABULARY_ID": "SNOMED",
        "CONCEPT_CLASS_ID": "Disorder",
        "STANDARD_CONCEPT": "N",
        "STANDARD_CONCEPT_CAPTION": "Non-Standard",
        "INVALID_REASON": "D",
        "INVALID_REASON_CAPTION": "Invalid",
        "VALID_START_DATE": 0,
        "VALID_END_DATE": 1_580_428_800_000,
    }
    assert client.get(f"{V}/concept/3").json() == expected
    assert client.post("/WebAPI/vocabulary/lookup/identifiers", json=[3]).json() == [expected]
    assert client.get(f"{V}/concept/99").status_code == 404


@pytest.mark.parametrize("block", [1, 4, 100])
def test_a_list_is_the_same_however_it_is_streamed(client, site, monkeypatch, block):
    monkeypatch.setattr(replies, "_BLOCK_ROWS", block)
    vocabulary = Store(site / "store").current().vocabulary
    found = client.post(f"{V}/lookup/identifiers", json=vocabulary.ids.tolist())
    assert found.json() == concepts_json(vocabulary, vocabulary.rows(ids(found)))
    assert ids(found) == [2, 11, 1, 10, 5, 6, 3, 12, 4]
    assert ids(client.post(f"{V}/lookup/mapped", json=[1, 4])) == [1, 4, 10, 11, 0]


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"QUERY": "EY DIS"}, [1, 10, 3]),
        ({"QUERY": "12"}, [12]),
        ({"QUERY": "kidney", "STANDARD_CONCEPT": "N", "INVALID_REASON": "V"}, [10]),
        ({"QUERY": "kidney", "DOMAIN_ID": ["Measurement"], "VOCABULARY_ID": None}, [5, 6]),
        ({"QUERY": "", "VOCABULARY_ID": ["CPT4"], "CONCEPT_CLASS_ID": []}, [11]),
        ({"QUERY": "disease kidney", "IS_LEXICAL": True}, [1, 2]),
        ({"QUERY": "kidney", "IS_LEXICAL": True, "DOMAIN_ID": ["Measurement"]}, [5]),
    ],
)
def test_search(client, asked, expected):
    assert ids(client.post(f"{V}/search", json=asked)) == expected


def test_search_by_get(client):
    assert ids(client.get(f"{V}/search/n28%2F9")) == [10]
    assert ids(client.get(f"{V}/search", params={"query": "y d", "rows": 1})) == [1, 10, 3]


@pytest.mark.parametrize(
    ("route", "body", "expected"),
    [
        ("lookup/identifiers", [4, 99, 1, 4], [1, 4]),
        ("lookup/sourcecodes", ["N28/9", "0001t"], [10]),
        ("related-standard", [10, 11, 3], [1, 4]),
    ],
)
def test_lookups(client, route, body, expected):
    assert ids(client.post(f"{V}/{route}", json=body)) == expected


@pytest.mark.parametrize("route", ["identifiers", "sourcecodes", "mapped", "recommended"])
def test_an_empty_list_gives_an_empty_list(client, route):
    assert ids(client.post(f"{V}/lookup/{route}", json=[])) == []


@pytest.mark.parametrize("block", [1, 100])
def test_a_target_names_the_asked_concepts_that_mean_it(client, monkeypatch, block):
    monkeypatch.setattr(replies, "_BLOCK_ROWS", block)
    found = client.post(f"{V}/related-standard", json=[11, 12, 10, 1, 10, 99]).json()
    assert {one["CONCEPT_ID"]: one["mapped_from"] for one in found} == {1: [1, 10], 4: [11]}
    assert client.post(f"{V}/related-standard", json=[12]).json() == []


def test_a_local_code_has_no_null_for_atlas3_to_refuse(client):
    local = client.post(f"{V}/lookup/mapped", json=[1]).json()[-1]
    assert (local["CONCEPT_ID"], local["CONCEPT_CODE"], local["VOCABULARY_ID"]) == (
        0,
        "KD",
        "Local",
    )
    assert None not in local.values()


def test_ancestors_among(client):
    route = f"{V}/lookup/identifiers/ancestors"
    found = client.post(route, json={"ancestors": [1, 2], "descendants": [2, 4, 5]})
    assert found.json() == {"2": [1, 2], "4": [1, 2]}
    assert client.post(route, json={"ancestors": [], "descendants": [2]}).json() == {}


@pytest.mark.parametrize("block", [1, 3, 100])
def test_relatives(client, monkeypatch, block):
    monkeypatch.setattr(replies, "_BLOCK_ROWS", block)

    def relatives(route):
        found = client.get(f"{V}/concept/{route}").json()
        for one in found:
            names = [relation["RELATIONSHIP_NAME"] for relation in one["RELATIONSHIPS"]]
            assert one["RELATIONSHIP_CAPTION"] == ", ".join(names)
        return {c["CONCEPT_ID"]: [tuple(r.values()) for r in c["RELATIONSHIPS"]] for c in found}

    mapped = "Has relation to descendant of : Maps to (OMOP)"
    assert relatives("2/descendants") == {2: [("Descendant", 0)], 4: [("Descendant", 1)]}
    assert relatives("4/ancestorAndDescendant") == {
        1: [("Has ancestor of", 2)],
        2: [("Has ancestor of", 1)],
    }
    assert relatives("2/related") == {
        1: [("Is a (OMOP)", 1), ("Has ancestor of", 1)],
        2: [("Mapped from (OMOP)", 1), ("Maps to (OMOP)", 1), (mapped, 0)],
        4: [("Subsumes (OMOP)", 1), ("Has descendant of", 1), (mapped, 1)],
        11: [(mapped, 1)],
    }
    assert relatives("5/ancestorAndDescendant") == relatives("99/related") == {}


def test_resolves_counts_and_writes_sql(client, site):
    expression = bare_expression([Item(1, True, mapped=True), Item(2, excluded=True)])
    assert client.post(f"{V}/resolveConceptSetExpression", json=expression).json() == [1, 4, 10, 11]
    assert client.post(f"{V}/included-concepts/count", json=expression).json() == 4
    sql = client.post("/WebAPI/vocabulary/conceptSetExpressionSQL", json=expression).text
    with duckdb.connect() as database:
        database.execute("CREATE SCHEMA omop")
        for path in (site / "cdm").iterdir():
            database.execute(f"CREATE TABLE omop.{path.stem} AS FROM '{path}'")
        found = database.sql(sql.replace("@vocabulary_database_schema", "omop")).fetchall()
    assert sorted(found) == [(1,), (4,), (10,), (11,)]


def test_optimize(client):
    answer = client.post(f"{V}/optimize", json=bare_expression([Item(1, True), Item(4)])).json()
    assert {
        part: [item["concept"]["CONCEPT_ID"] for item in expression["items"]]
        for part, expression in answer.items()
    } == {"optimizedConceptSet": [1], "removedConceptSet": [4]}


def test_compare(client, monkeypatch):
    monkeypatch.setattr(replies, "_BLOCK_ROWS", 2)
    pair = [bare_expression([Item(1), Item(10)]), bare_expression([Item(1), Item(3)])]
    found = client.post(f"{V}/compare", json=pair).json()
    keys = ("conceptId", "conceptIn1Only", "conceptIn2Only", "conceptIn1And2")
    assert [[one[key] for key in (*keys, "standardConcept", "invalidReason")] for one in found] == [
        [1, 0, 0, 1, "S", None],
        [3, 0, 1, 0, None, "D"],
        [10, 1, 0, 0, None, None],
    ]
    assert client.post(f"{V}/compare-arbitrary", json={"compareTargets": pair}).json() == found
    assert client.post(f"{V}/compare", json=pair[:1]).status_code == 422


def test_describes_the_source(client):
    (source,) = client.get("/WebAPI/source/sources").json()
    assert client.get("/WebAPI/source/daimon/priority").json()["Vocabulary"] == source
    assert client.get(f"/WebAPI/vocabulary/{source['sourceKey']}/info").json()["version"] == VERSION
    assert client.get("/WebAPI/info").json()["configuration"]["security"]["enabled"] is False
    assert [d["DOMAIN_ID"] for d in client.get(f"{V}/domains").json()] == [
        "Condition",
        "Measurement",
    ]
    assert client.get(f"{V}/vocabularies").json()[0]["VOCABULARY_NAME"] == "CPT4 vocabulary"


def test_another_sources_counts_are_not_answered_with_ours(client):
    refused = client.post("/WebAPI/cdmresults/OTHER/conceptRecordCount", json=[1])
    assert refused.status_code == 404
    assert "CONCEPTSET" in refused.json()["detail"]


def test_record_counts(api, snapshot):
    counts, row = snapshot.counts, np.argmax(snapshot.counts.records)
    concept_id = int(snapshot.vocabulary.ids[row])
    four = (counts.records, counts.descendant_records, counts.persons, counts.descendant_persons)
    found = api.post("/WebAPI/cdmresults/CONCEPTSET/conceptRecordCount", json=[concept_id, 7])
    assert orjson.loads(found.content) == [
        {str(concept_id): [column[row] for column in four]},
        {"7": [0, 0, 0, 0]},
    ]
