import pytest

from conceptset.arrays import NO_ROWS
from conceptset.catalogue.code_systems import CodeSystem
from conceptset.catalogue.entries import Entry
from conceptset.catalogue.mapping import Mapper
from tests.athena import having
from tests.vocabularies import concept, invent

PANCREATITIS = {"Acute pancreatitis", "Chronic pancreatitis"}


@pytest.fixture(scope="module")
def mapped(athena):
    vocabulary = athena.snapshot.vocabulary
    mapper = Mapper(vocabulary, athena.snapshot.names)
    return lambda **fields: [
        set(vocabulary.names(rows)) for rows in mapper.map(Entry(name="Entry", **fields))
    ]


@pytest.mark.parametrize(
    ("fields", "members"),
    [
        ({"icd10cm": "K85 K86.1"}, PANCREATITIS),
        ({"icd10cm": "K85-K86 !K86.2 !K86.8"}, PANCREATITIS),
        ({"icd10cm": "Z85.3"}, set()),
        ({"icd10pcs": "0?TJ"}, {"0DTJ0ZZ"}),
        ({"concepts": ["viral hepatitis B", "No such thing"]}, {"Viral hepatitis B"}),
        (
            {"concepts": ["Myocardial infarction"], "except": ["Old myocardial infarction"]},
            {"Myocardial infarction", "Acute myocardial infarction"},
        ),
        ({"ingredients": ["metformin"], "single": True}, having("metformin", without=["/"])),
        ({"ingredients": ["metformin"], "combined_with": ["empagliflozin"]}, having("/ metformin")),
        ({"ingredients": ["prednisolone"], "routes": ["oral"]}, having("prednisolone", "Oral")),
        (
            {"ingredients": ["empagliflozin"], "strengths": {"empagliflozin": [20, 30]}},
            having("empagliflozin 25"),
        ),
        ({"components": ["Creatinine"], "specimens": ["Urine"]}, having("Creatinine", "Urine")),
    ],
)
def test_an_entry_finds_its_standard_concepts(mapped, fields, members):
    assert mapped(**fields)[0] == members


def test_a_catch_all_code_drags_in_no_broad_branch(mapped):
    assert mapped(icd10cm="K85 K86.89") == [{"Acute pancreatitis"}, {"Disorder of pancreas"}]


def test_codes_on_which_lists_disagree_are_doubtful(mapped):
    assert mapped(icd10cm="K85", maybe="K86.1") == [
        {"Acute pancreatitis"},
        {"Chronic pancreatitis"},
    ]


@pytest.mark.parametrize(
    ("patterns", "members"),
    [
        ("H35.7", "H35.7 H35.70 H35.71 H35.711 H35.719"),
        ("H35.7 !H35.7?9", "H35.70 H35.711"),
        ("H35.7 !H35.70", "H35.71 H35.711 H35.719"),
        ("H35.7??", "H35.71 H35.711 H35.719"),
    ],
)
def test_a_heading_does_not_bring_back_a_code_that_is_left_out(tmp_path, patterns, members):
    codes = dict(enumerate(["H35.7", "H35.70", "H35.71", "H35.711", "H35.719"], 1))
    concepts = {at: concept(code, vocabulary="ICD10CM", code=code) for at, code in codes.items()}
    vocabulary = invent(tmp_path, concepts, is_a=[(2, 1), (3, 1), (4, 3), (5, 3)])
    system = CodeSystem(vocabulary, "ICD10CM")
    rows, _ = system.concepts(system.codes(patterns), NO_ROWS)
    assert vocabulary.codes(rows) == members.split()
