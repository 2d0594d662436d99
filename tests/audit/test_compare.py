from conceptset.audit.compare import compare
from tests.audit.sites import concept_set


def compared(site, left, right, limit=None):
    return compare(site, concept_set(left), concept_set(right), limit)


def ids(listed):
    return [concept.concept_id for concept in listed.concepts]


def test_differences_come_with_records_largest_first(site):
    found = compared(site, "1d", "1 5", limit=2)
    assert (ids(found.left.only), found.left.only.total, found.left.only.records) == (
        [2, 4],
        3,
        230,
    )
    assert (ids(found.right.only), found.right.only.records) == ([5], None)
    assert (ids(found.both), found.equivalent) == ([1], False)


def test_different_expressions_can_be_identical(site):
    assert compared(site, "2d", "4 2").identical
    assert not compared(site, "2d", "4 2 99").identical


def test_an_icd_list_equals_the_standard_set_it_maps_to(site):
    found = compared(site, "10 11", "1 2")
    assert (found.identical, found.equivalent) == (False, True)
    assert found.left.records == found.right.records == 1_200
    assert not found.left.only_codes.total


def test_an_unmapped_code_is_a_difference(site):
    assert ids(compared(site, "10 13", "1").left.only) == [13]


def test_two_icd_lists_show_their_own_codes(site):
    found = compared(site, "11 12", "12")
    assert (found.equivalent, ids(found.left.only_codes)) == (True, [11])


def test_an_unknown_concept_on_one_side_is_a_difference(site):
    compared = compare(site, concept_set("1 99"), concept_set("1"))
    assert (compared.identical, compared.equivalent) == (False, False)
