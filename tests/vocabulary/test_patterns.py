import random

import pytest

from conceptset.errors import LimitError
from conceptset.vocabulary.patterns import MAX_PATTERNS, match_codes
from conceptset.vocabulary.source_codes import as_patterns
from tests.vocabularies import concept, invent

CODES = {
    "ICD10CM": "Q10 Q10-Q12 Q10.1 Q10.9 Q11 Q11.0X Q11.0X1 Q11.2 Q11.21 Q11.3 Q12 Q12.5 Q13",
    "ICD9CM": "770 770.0 770.00 770.01 770.10 771 772.1",
    "ICD9Proc": "77.01",
    "SNOMED": "770123004 500001 500002",
    "LOINC": "7701-4",
    "Local": "100-200 150",
}


@pytest.fixture(scope="module")
def vocabulary(tmp_path_factory):
    listed = [(name, code) for name, codes in CODES.items() for code in codes.split()]
    concepts = [concept("Code", vocabulary=name, code=code) for name, code in listed]
    return invent(tmp_path_factory.mktemp("patterns"), dict(enumerate(concepts)))


@pytest.mark.parametrize(
    ("texts", "codes"),
    [
        ("Q10.* Q10* Q10% q10.x Q10.XX Q10x Q10.- Q10.%", "Q10 Q10.1 Q10.9"),
        ("Q11.2x Q11.2*", "Q11.2 Q11.21"),
        ("Q11.0X", "Q11.0X"),
        ("770.xx 770*", "770 770.0 770.00 770.01 770.10"),
        ("770.x0 770._0", "770.00 770.10"),
        ("77.*", "77.01"),
        ("Q12-Q13 Q12\u2013Q13 Q12-13 Q12.x-Q13.x", "Q12 Q12.5 Q13"),
        ("Q10.9-Q11.2", "Q10.9 Q11.0X Q11.0X1 Q11.2 Q11.21"),
        ("Q11.2-.3", "Q11.2 Q11.21 Q11.3"),
        ("770-771", "770 770.0 770.00 770.01 770.10 771"),
        ("100-200", "100-200"),
        ("7701-4", "7701-4"),
        ("Q10", "Q10"),
        ("Q13-Q10 7701-9 Z99.* 77% 500000-500009 * x", ""),
    ],
)
def test_a_pattern_spans_the_codes_that_a_paper_means(vocabulary, texts, codes):
    for rows in match_codes(vocabulary, texts.split()):
        assert vocabulary.codes(rows) == codes.split()


def test_a_range_is_its_codes_even_where_it_is_a_heading(vocabulary):
    found = vocabulary.codes(match_codes(vocabulary, ["Q10-Q12"])[0])
    assert (found[0], found[-1], len(found)) == ("Q10", "Q12.5", 11)


def test_a_pattern_keeps_to_the_vocabulary_named(vocabulary):
    assert vocabulary.codes(match_codes(vocabulary, ["770*"], "SNOMED")[0]) == ["770123004"]


def test_too_many_patterns_are_refused(vocabulary, monkeypatch):
    with pytest.raises(LimitError, match="10,000 code patterns"):
        match_codes(vocabulary, ["Q1*"] * (MAX_PATTERNS + 1))
    monkeypatch.setattr("conceptset.vocabulary.patterns.MAX_SPANNED", 20)
    with pytest.raises(LimitError, match="span 20 codes"):
        match_codes(vocabulary, ["Q1*"] * 2)


def test_patterns_for_a_list_span_just_that_list(tmp_path):
    endings = ["", *(f".{a}{b}" for a in "019" for b in ("", "0", "1", "1A", "1D", "9"))]
    codes = [stem + ending for stem in ("E11", "O9A", "25", "250", "E850") for ending in endings]
    concepts = {
        number: concept(code, vocabulary="ICD", standard=None, code=code)
        for number, code in enumerate(codes, 1)
    }
    vocabulary, draw = invent(tmp_path, concepts), random.Random(1)
    assert as_patterns(vocabulary, "ICD", codes[:19]) == ["E11.*"]
    assert as_patterns(vocabulary, "ICD", codes[1:19]) == ["E11.0*", "E11.1*", "E11.9*"]
    for share in (0.5, 0.8, 0.9, 0.95, 0.98):
        listed = [code for code in codes if draw.random() < share]
        spanned = match_codes(vocabulary, as_patterns(vocabulary, "ICD", listed), "ICD")
        assert sorted(c for rows in spanned for c in vocabulary.codes(rows)) == sorted(listed)
