from conceptset.audit.check import check
from conceptset.audit.compare import compare
from conceptset.audit.translation import as_standard
from tests.audit.sites import concept_set


def test_mapping_says_what_stays_what_splits_and_what_it_takes_in(site):
    stays, splits, takes_in = as_standard(site, concept_set("12 13")).notes
    assert "(Q13). They stay" in stays
    assert "Several concepts" in splits and "(Q12)" in splits
    assert "also take in 1 code with 200 records (Q11)" in takes_in
    assert as_standard(site, concept_set("10")).notes == ()


def test_a_code_is_not_just_the_same_as_a_concept_that_other_codes_map_to(site):
    left = compare(site, concept_set("12"), concept_set("2 5")).left
    assert [each.code for each in left.dragged_in.concepts] == ["Q11"]
    assert (left.records, left.code_records) == (200, None)


def test_a_set_without_records_finds_nobody(site):
    assert [each.kind for each in check(site, concept_set("3")).findings] == ["no_records"]
