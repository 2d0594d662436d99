import pytest

from conceptset.audit.codes import source_codes
from conceptset.errors import InputError
from conceptset.formats.read.reader import read_sets
from tests.audit.sites import concept_set


def test_codes_come_with_counts_and_say_if_they_mean_more(site):
    assert source_codes(site, concept_set("1 2")).csv().decode().splitlines()[1:] == [
        "ICD10CM,Q10,Code Q10,10,900,900,True,False,1,Moon fever,False,,,",
        "ICD10CM,Q11,Code Q11,11,200,200,True,False,2,Waxing moon fever,False,,,",
        "ICD10CM,Q12,Code Q12,12,<11,<11,True,True,2; 5,Waxing moon fever; Moon level,False,,,",
        "Ward,MF,Moon f.,,,,True,False,1,Moon fever,False,,,",
    ]


def test_a_set_of_standard_concepts_gains_nothing_by_translation(site):
    found = source_codes(site, concept_set("5"))
    assert [(code.code, code.dragged_in) for code in found.codes] == [("Q12", [])]
    assert not found.notes


def test_the_list_reads_back_as_its_codes(site):
    [found] = read_sets(source_codes(site, concept_set("1 2")).csv(), "a.csv", site.vocabulary)
    assert found.items == concept_set("10 11 12").items


@pytest.mark.parametrize(
    ("items", "vocabularies", "codes"),
    [
        ("1d 11x", ["icd-10-cm"], ["Q10", "Q12"]),
        ("1d", ["Ward"], ["MF"]),
        ("13", None, ["Q13"]),
        ("2d", ["SNOMED"], ["C2", "C4"]),
    ],
)
def test_which_codes_are_listed(site, items, vocabularies, codes):
    found = source_codes(site, concept_set(items), vocabularies)
    assert [code.code for code in found.codes] == codes


def test_a_misspelt_vocabulary_is_not_an_empty_list(site):
    with pytest.raises(InputError, match="Choose among ICD10CM"):
        source_codes(site, concept_set("1"), ["ICD01"])
