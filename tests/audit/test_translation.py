from conceptset.audit.check import check
from conceptset.audit.codes import source_codes
from conceptset.audit.compare import compare
from conceptset.audit.translation import as_standard
from tests.audit.sites import concept_set


def test_mapping_says_what_stays_what_splits_and_what_it_takes_in(site):
    stays, splits, takes_in = as_standard(site, concept_set("12 13"))[0].notes
    assert "(Q13). They stay" in stays
    assert "Several concepts" in splits and "(Q12)" in splits
    assert "also take in 1 code with 200 records (Q11)" in takes_in
    assert as_standard(site, concept_set("10"))[0].notes == ()


def test_a_code_is_not_just_the_same_as_a_concept_that_other_codes_map_to(site):
    left = compare(site, concept_set("12"), concept_set("2 5")).left
    assert [each.code for each in left.translation.dragged_in.concepts] == ["Q11"]
    assert (left.records, left.code_records) == (200, None)


def test_converting_comparing_and_listing_give_one_account(site):
    codes = concept_set("10 12 13")
    account = as_standard(site, codes, None)[1]
    assert [(c.code, c.standard_concept_ids, c.dragged_in) for c in account.codes] == [
        ("Q12", [2, 5], ["ICD10CM:Q11"]),
        ("Q13", [], []),
        ("Q10", [1], []),
    ]
    assert [(c.records_gained, c.records_lost) for c in account.codes[:2]] == [
        (200, None),
        (None, 40),
    ]
    assert (account.records_gained, account.records_lost) == (200, 40)
    assert compare(site, codes, concept_set("1")).left.translation == account
    listed = source_codes(site, codes)
    assert (listed.codes, listed.notes) == (
        sorted(account.codes, key=lambda c: c.code),
        account.notes,
    )


def test_a_code_that_the_set_finds_already_is_no_gain(site):
    assert as_standard(site, concept_set("2 12"))[1].records_gained is None


def test_a_set_without_records_finds_nobody(site):
    assert [each.kind for each in check(site, concept_set("3")).findings] == ["no_records"]
