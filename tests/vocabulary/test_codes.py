import pytest

from conceptset.vocabulary.codes import find_codes, find_exact_codes, vocabulary_named
from tests.vocabularies import concept, invent

CODES = {
    1: ("ICD10CM", "E11.9", "D"),
    2: ("ICD10", "E11.9", None),
    3: ("ICD9CM", "250.0", None),
    4: ("ICD9Proc", "25.00", None),
    5: ("Read", "h33..", None),
    6: ("Read", "H33..", None),
    7: ("Local", "a-very-long-local-code-1", None),
    8: ("Local", "a-very-long-local-code-2", None),
    9: ("Local", "µg", None),
}


@pytest.fixture(scope="module")
def vocabulary(tmp_path_factory):
    concepts = {
        i: concept("Code", vocabulary=name, code=code, invalid=invalid)
        for i, (name, code, invalid) in CODES.items()
    }
    return invent(tmp_path_factory.mktemp("codes"), concepts)


def test_the_closest_spelling_wins_and_valid_concepts_lead(vocabulary):
    expected = {
        " e119 ": [2, 1],
        "250.0": [3],
        "2500": [3, 4],
        "2.500": [],
        "E11.9.": [2, 1],
        "h33..": [5],
        "H33": [5, 6],
        "A-VERY-LONG-LOCAL-CODE-2": [8],
        "a-very-long-local-code-3": [],
        "µG": [9],
        "": [],
    }
    found = find_codes(vocabulary, list(expected))
    assert [vocabulary.ids[rows].tolist() for rows in found] == list(expected.values())
    assert find_codes(vocabulary, []) == []


def test_keeps_to_one_vocabulary(vocabulary):
    assert vocabulary.ids[find_codes(vocabulary, ["E119"], "ICD10CM")[0]].tolist() == [1]


def test_exact_codes_forgive_nothing(vocabulary):
    assert vocabulary.ids[find_exact_codes(vocabulary, ["E119", "H33..", "H33.."])].tolist() == [6]


def test_names_a_vocabulary_however_it_is_spelled(vocabulary):
    assert vocabulary_named(vocabulary, "icd-10-cm") == "ICD10CM"
    assert vocabulary_named(vocabulary, "ICD11") is None
    assert [vocabulary_named(vocabulary, text) for text in ("ICD-9", "ICD-10")] == [
        "ICD9CM",
        "ICD10",
    ]


def test_a_dot_is_not_the_code_of_a_concept_that_has_none(tmp_path):
    vocabulary = invent(tmp_path, {1: concept("Code", code=" "), 2: concept("Dot", code="..")})
    assert [len(rows) for rows in find_codes(vocabulary, [".", ""], None)] == [0, 0]
