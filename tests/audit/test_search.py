import pytest


@pytest.fixture
def found(athena):
    return lambda text, **options: list(athena.search(text, **options)["name"])


@pytest.mark.parametrize(
    ("text", "first"),
    [("heart attack", "Myocardial infarction"), ("SGLT2 inhibitors", "empagliflozin")],
)
def test_search_reads_words_as_a_proposal_does(found, text, first):
    assert first in found(text)[:2]


def test_what_the_words_mean_is_offered_only_within_the_domains_asked(found):
    assert found("heart attack", domains=["Drug"]) == []


def test_a_code_or_an_exact_name_is_not_read_for_its_meaning(found):
    assert found("ICD10CM:Z99.987") == []
    assert found("Cyst of pancreas") == ["Cyst of pancreas"]
