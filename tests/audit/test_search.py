import numpy as np
import pytest

from conceptset.audit.search import search


@pytest.fixture
def found(snapshot, monkeypatch):
    """Searches in which the encoder always offers the first concept."""
    monkeypatch.setattr("conceptset.expansion.phrases.paraphrases", lambda *_: np.array([0]))
    return lambda text, domains=None: search(snapshot, text, domains, False, 20).tolist()


def test_concepts_of_like_meaning_are_offered_within_the_domains_asked(snapshot, found):
    domains = snapshot.vocabulary.domains
    [own] = domains.of(np.array([0]))
    assert found("qqqqqq") == found("qqqqqq", [own]) == [0]
    assert found("qqqqqq", [name for name in domains.names if name != own]) == []


def test_a_code_or_an_exact_name_needs_no_encoder(snapshot, found):
    names = snapshot.vocabulary.names(np.arange(1, len(snapshot.vocabulary)))
    assert found("ICD10CM:Z99.987") == []
    assert 0 not in found(max(names, key=len))
