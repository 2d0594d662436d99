import json

import pytest

from conceptset.client import Client
from conceptset.errors import InputError
from conceptset.formats.read.atlas import items_from_json
from tests.clinic import ID, expression
from tests.support import invoke

REVISED = {"name": "nasal CYST", "expression": expression("nasal cyst+", "renal biopsy")}


def cohort():
    rule = {"name": "Été", "expression": {"Type": "ALL", "CriteriaList": [], "Groups": []}}
    return {
        "cdmVersionRange": ">=5.0.0",
        "ConceptSets": [
            {"id": 0, "name": "Ulcer", "expression": expression("ulcer+")},
            {"id": 4, "name": "Nasal cyst", "expression": expression("nasal cyst", "renal cyst")},
        ],
        "PrimaryCriteria": {
            "CriteriaList": [{"ConditionOccurrence": {"CodesetId": 4}}],
            "ObservationWindow": {"PriorDays": 365, "PostDays": 0},
            "PrimaryCriteriaLimit": {"Type": "All"},
        },
        "InclusionRules": [rule],
        "unknown to us": [2**70, 0.1, None],
    }


def saved(folder, document, name="cohort.json"):
    (path := folder / name).write_text(json.dumps(document))
    return path


def test_only_the_namesake_changes(clinic_store, tmp_path):
    path, revised, sql = saved(tmp_path, cohort()), saved(tmp_path, REVISED, "a.json"), "1.sql"
    options = ["--store", clinic_store, "--out", path, "--sql", tmp_path / sql]
    done = invoke("study", "update-cohort", path, revised, *options)
    assert done.code == 0, done.err
    assert "gains 6 concepts and loses 1" in done.err
    assert "No criterion that uses it reads its concepts of Procedure" in done.err
    after, before = json.loads(path.read_bytes()), cohort()
    assert items_from_json(after["ConceptSets"][1]) == items_from_json(REVISED)
    after["ConceptSets"][1]["expression"] = before["ConceptSets"][1]["expression"]
    assert json.dumps(after) == json.dumps(before)
    assert str(ID["renal biopsy"]) in (tmp_path / sql).read_text()


@pytest.mark.parametrize("wrap", [dict, json.dumps])
def test_webapis_wrapping_stays(clinic_store, tmp_path, wrap):
    path = saved(tmp_path, {"id": 12, "expression": wrap(cohort())})
    Client(clinic_store).update_cohort(path, REVISED, path, replace=0)
    after = json.loads(path.read_bytes())
    inner = after["expression"] if wrap is dict else json.loads(after["expression"])
    assert (after["id"], inner["ConceptSets"][1]) == (12, cohort()["ConceptSets"][1])
    assert items_from_json(inner["ConceptSets"][0]) == items_from_json(REVISED)


@pytest.mark.parametrize(
    ("document", "target", "message"),
    [
        (cohort(), "Edema", r"no concept sets called.*0 \(Ulcer\), 4 \(Nasal cyst\)"),
        ({"ConceptSets": cohort()["ConceptSets"] * 2}, None, "has 2 concept sets"),
        (REVISED, None, "not one cohort definition"),
        ([cohort()], None, "not one cohort definition"),
    ],
)
def test_no_set_is_replaced_by_a_guess(clinic_store, tmp_path, document, target, message):
    with pytest.raises(InputError, match=message):
        Client(clinic_store).update_cohort(
            saved(tmp_path, document), REVISED, tmp_path / "x", target
        )
    assert not (tmp_path / "x").exists()
