import pytest

from conceptset.search.tokens import terms_of


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Ischaemic oedema", "ISCHEMIC EDEMA"),
        ("Tumours of the kidney", "renal tumor"),
        ("Sj\u00f6gren's", "Sjo\u0308gren"),
        ("type II cyst", "Cyst, type 2"),
        ("cyst w/o edema", "cyst without edema"),
    ],
)
def test_spellings_of_one_name_have_the_same_terms(one, other):
    assert len(set(terms_of(one, other))) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("hepatitis A", "hepatitis"),
        ("cyst without edema", "cyst with edema"),
        ("non-viral cyst", "viral cyst"),
        ("type 1 stage 2", "type 2 stage 1"),
        ("hepatitis", "hepatic"),
    ],
)
def test_a_letter_a_denial_and_a_number_tell_names_apart(one, other):
    assert len(set(terms_of(one, other))) == 2
