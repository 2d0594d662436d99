"""What is wrongly in a set, by its name, its description and its use."""

import json

import pytest

from conceptset.formats.write.atlas import expression_json
from conceptset.vocabulary.expression import ConceptSet, Item
from tests.athena import ID, NAME


def branches(name, *tops):
    return ConceptSet(name, tuple(Item(ID[top], descendants=True) for top in tops))


def found(report, kind):
    return {NAME.get(each.concept_id) for each in report.findings if each.kind == kind}


@pytest.mark.parametrize(
    ("name", "tops", "kind", "misfits"),
    [
        ("Heart failure", ["Heart failure"], "foreign", set()),
        ("Heart failure", ["Heart failure", "Ulcer of foot"], "foreign", {"Ulcer of foot"}),
        ("Type 2 diabetes", ["Diabetes mellitus"], "contradiction", {"Type 1 diabetes mellitus"}),
        ("Acute MI", ["Myocardial infarction"], "contradiction", {"Old myocardial infarction"}),
        ("Acute or chronic kidney disease", ["Kidney disease"], "contradiction", set()),
        ("Viral hepatitis, not A", ["Viral hepatitis"], "contradiction", set()),
    ],
)
def test_a_concept_that_does_not_fit_the_name_is_named(athena, name, tops, kind, misfits):
    assert found(athena.check(branches(name, *tops)), kind) == misfits


def test_a_concept_that_the_description_rules_out_is_named(athena):
    report = athena.check(branches("Diabetes", "Diabetes mellitus"), description="Not gestational.")
    assert found(report, "ruled_out") == {"Gestational diabetes mellitus"}


@pytest.mark.parametrize(("criterion", "count"), [("DrugExposure", 1), ("ConditionEra", 0)])
def test_a_cohorts_criterion_must_read_the_sets_domain(athena, tmp_path, criterion, count):
    own = {"id": 3, "name": "HF", "expression": athena.expression(branches("", "Heart failure"))}
    rule = {"expression": {"CriteriaList": [{"Criteria": {criterion: {"CodesetId": 3}}}]}}
    (path := tmp_path / "cohort.json").write_text(
        json.dumps({"ConceptSets": [own], "InclusionRules": [rule]})
    )
    assert len(found(athena.check(path, missing=False), "wrong_domain")) == count


def test_what_the_author_of_a_saved_set_rejected_is_never_called_missing(api, snapshot):
    def missing(known, **work):
        expression = expression_json(snapshot.vocabulary, known.items[:1])
        body = {"name": known.name, "expression": expression, "work": work}
        saved = api.post("/v1/sets", json=body).json()
        findings = api.get(f"/v1/sets/{saved['set_id']}/check").json()["findings"]
        return [each["concept_id"] for each in findings if each["kind"] == "missing"]

    known, [first, *_] = next((each, ids) for each in snapshot.library if (ids := missing(each)))
    assert first not in missing(known, answers=[{"concept_id": first, "accepted": False}])
