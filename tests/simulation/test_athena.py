"""The tiny site has Athena's conventions, and its refresh, proposals and exports meet them."""

import numpy as np
import pytest

from conceptset import Client
from conceptset.vocabulary.relations import needs_value


@pytest.fixture(scope="module")
def client(small_store):
    return Client(small_store)


@pytest.fixture(scope="module")
def vocabulary(snapshot):
    return snapshot.vocabulary


def of_class(vocabulary, name, rows=None):
    rows = np.arange(len(vocabulary)) if rows is None else rows
    return rows[vocabulary.classes.among(rows, [name])]


def test_an_accepted_ingredient_brings_products_with_fewer_ancestors(client, vocabulary):
    def is_deeper(row):
        below = vocabulary.ancestors.degrees(vocabulary.descendants.of(row))
        return below.min() < len(vocabulary.ancestors.of(row))

    seed, *others = filter(is_deeper, of_class(vocabulary, "Ingredient"))
    assert len(others) >= 3
    for row in others:
        proposal = client.propose(int(vocabulary.ids[seed]), accepted=[int(vocabulary.ids[row])])
        assert set(proposal.members) >= set(vocabulary.ids[vocabulary.descendants.of(row)])


def test_an_atc_class_brings_no_product_of_another_route(client, vocabulary):
    tried = 0
    for row in of_class(vocabulary, "ATC 3rd"):
        below = vocabulary.descendants.of(row)
        products = vocabulary.descendants.union(of_class(vocabulary, "Ingredient", below))
        others = set(vocabulary.ids[np.setdiff1d(products, below)])
        assert not others & set(client.propose(int(vocabulary.ids[row])).members)
        tried += bool(others)
    assert tried >= 3


def test_a_classification_concept_is_a_seed_and_never_a_suggestion(client, vocabulary):
    terms = of_class(vocabulary, "PT")
    term = terms[vocabulary.descendants.degrees(terms).argmax()]
    [topic] = vocabulary.children.of(term)
    branch = set(vocabulary.ids[vocabulary.descendants.of(topic)])
    assert set(client.propose(int(vocabulary.ids[term])).members) >= branch
    [name] = vocabulary.names([topic])
    for proposal in (client.propose(int(vocabulary.ids[topic])), client.propose(name=name)):
        assert vocabulary.ids[topic] in proposal.members
        assert not {*proposal.members, *proposal.ranking} & set(vocabulary.ids[terms])


def test_a_history_code_is_taken_neither_for_every_history_nor_for_its_disease(
    client, snapshot, vocabulary
):
    rows = np.flatnonzero(needs_value(vocabulary, np.arange(len(vocabulary))))
    [event] = vocabulary.maps_to.union(rows)
    assert snapshot.counts.records[event] > 0
    for code in vocabulary.ids[rows].tolist():
        proposal = client.propose(code)
        assert proposal.members == [code]
        assert "with the value" in " ".join(proposal.notes)


def test_a_spanish_synonym_is_found(client, vocabulary):
    synonym = vocabulary.synonym_names[vocabulary.foreign_synonyms[0]].as_py()
    [row] = vocabulary.rows(client.search(synonym, limit=1)["concept_id"].tolist())
    assert synonym in vocabulary.synonym_names.take(vocabulary.synonyms.of(row)).to_pylist()


@pytest.mark.parametrize("file", ["set.json", "set.csv", "set.xlsx"])
def test_nameless_cpt4_codes_are_proposed_and_exported(client, snapshot, file, tmp_path):
    assert "cpt.sh" in " ".join(snapshot.manifest.warnings)
    proposal = client.propose("CPT4:10001", "CPT4:10002")
    members = client.members(client.read(client.export(proposal, tmp_path / file)))
    assert set(members["concept_id"]) == set(proposal.members)
    assert {"CPT4 10001", "CPT4 10002"} <= set(members["name"])


def test_a_file_that_knows_a_cpt4_name_is_not_out_of_date(client):
    expression = client.expression(client.propose("CPT4:10001"))
    [item] = expression["items"]

    def is_stale(**details):
        named = item | {"concept": item["concept"] | details}
        findings = client.check({"items": [named]}, missing=False).findings
        return any("out of date" in finding.message for finding in findings)

    assert not is_stale(CONCEPT_NAME="Colonoscopy")
    assert is_stale(DOMAIN_ID="Device")
