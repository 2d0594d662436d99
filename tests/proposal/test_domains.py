"""Names and seeds in every domain, on a vocabulary with Athena's conventions and no library."""

import pytest

from conceptset.errors import NotFoundError
from tests.athena import ID, NAME, having

PANCREATITIS = {"Acute pancreatitis", "Chronic pancreatitis"}
HEART_FAILURE = {
    "Heart failure",
    *(f"{kind} heart failure" for kind in ("Right", "Left", "Systolic")),
}


def names(proposal):
    return {NAME[member] for member in proposal.members}


@pytest.mark.parametrize(
    ("name", "members"),
    [
        ("Pancreatitis", PANCREATITIS),
        ("Hospitalisation for heart failure", HEART_FAILURE),
        ("CHF", HEART_FAILURE),
        ("heart attack", having("yocardial infarction")),
        ("Zap", {"Myocardial infarction", "Acute myocardial infarction"}),
        ("Hepatitis B or C", {"Viral hepatitis B", "Viral hepatitis C"}),
        ("Acute or chronic kidney disease", {"Acute kidney injury", "Chronic kidney disease"}),
        (
            "Any malignancy except skin",
            {"Malignant neoplastic disease", "Malignant tumor of breast"},
        ),
        ("SGLT2 inhibitors", having("gliflozin")),
        ("Jardiance", having("empagliflozin")),
        ("Zorbex", having("semaglutide")),
        ("prednisolone or dexamethasone", having("prednisolone") | having("dexamethasone")),
        ("Injectable semaglutide", having("semaglutide", "Injector")),
        ("empagliflozin 10 mg", having("empagliflozin 10 MG")),
        ("empagliflozin, no combinations", having("empagliflozin", without=["/"])),
        ("empagliflozin / metformin", having("empagliflozin", "metformin")),
        ("HbA1c", having("A1c")),
        ("Serum creatinine", having("Creatinine", "Serum")),
        ("urine creatinine", having("Creatinine", "Urine")),
        ("Appendicectomy", {"Appendectomy", "Laparoscopic appendectomy", "0DTJ0ZZ"}),
    ],
)
def test_a_name_alone_gives_its_set(athena, name, members):
    assert names(athena.propose(name=name)) == members


@pytest.mark.parametrize(
    ("seed", "words", "members"),
    [
        ("Acute pancreatitis", {"name": "Pancreatitis"}, PANCREATITIS),
        (
            "Heart failure",
            {"name": "Right heart failure"},
            {"Heart failure", "Right heart failure"},
        ),
        ("Hemoglobin A1c/Hemoglobin.total in Blood", {"name": "HbA1c"}, having("A1c")),
        (
            "prednisolone",
            {"name": "prednisolone or dexamethasone"},
            having("sone") | having("olone"),
        ),
        ("semaglutide", {"description": "oral only"}, having("semaglutide", without=["Injector"])),
        (
            "empagliflozin",
            {"description": "excluding combination products"},
            having("empagliflozin", without=["/"]),
        ),
    ],
)
def test_words_widen_or_narrow_a_seed(athena, seed, words, members):
    assert names(athena.propose(ID[seed], **words)) == members


def test_an_ingredient_in_many_classes_brings_all_its_products(athena):
    proposal = athena.propose(ID["prednisolone"], accepted=[ID["dexamethasone"]])
    assert names(proposal) == having("prednisolone") | having("dexamethasone")
    assert all(item["includeDescendants"] for item in proposal.expression["items"])


def test_a_class_seed_brings_no_product_of_another_route(athena):
    members = names(athena.propose("ATC:S01BA"))
    assert members == {"Class S01BA", "prednisolone", "dexamethasone", *having("Ophthalmic")}


def test_a_brand_concept_leads_to_its_ingredient(athena):
    assert names(athena.propose(ID["Zorbex"])) == having("semaglutide")


def test_a_history_code_is_never_taken_for_every_history(athena):
    proposal = athena.propose("ICD10CM:Z85.3")
    assert names(proposal) == {"Z85.3"}
    assert "with the value" in proposal.notes[0]
    report = athena.check({"items": [{"concept": {"CONCEPT_ID": ID["Z85.3"]}}]})
    told = " ".join(finding.message for finding in report.findings)
    assert "criterion on the value" in told and f"Use {ID['History of event']}" not in told


def test_a_defining_relation_finds_what_no_name_or_parent_does(athena):
    found = athena.propose(ID["Type 2 diabetes mellitus"]).candidates
    ranks = {each.name: rank for rank, each in enumerate(found)}
    assert ranks["Neuropathic sore"] < ranks["Ulcer of foot"]


def test_a_guess_is_shown_as_one_with_alternatives_and_is_never_sure(athena):
    proposal = athena.propose(name="Wandering cyst of the pancreas")
    [part] = proposal.reading
    assert part.guess and part.alternatives
    assert max(probability for _, probability in proposal.ranking) <= 0.95
    assert "The guess is" in proposal.notes[-1]
    with pytest.raises(NotFoundError, match="No concept matches"):
        athena.propose(name="qqq zzz")


def test_whatever_rests_on_a_shipped_entry_says_that_it_is_model_labelled(athena):
    proposal = athena.propose(name="Pancreatitis")
    assert "no clinician" in proposal.notes[-1]
    cited = [text for each in proposal.candidates for text in each.reasons if "catalogue" in text]
    assert cited and all("(model-labelled)" in text for text in cited)


def test_a_sites_own_entries_are_read_and_take_the_place_of_shipped_ones(athena):
    proposal = athena.propose(name="w7s")
    assert names(proposal) == {"Zorbic thumb", "Nausea"}
    assert not proposal.reading[0].model_labelled
    sets = athena.snapshot.catalogue.sets
    assert [sets.name(each) for each in range(len(sets))].count("Cholecystectomy") == 1
