import numpy as np
import pytest

from conceptset.reading import lineages
from conceptset.reading.lineages import WithAncestors
from conceptset.reading.reading import Extent, Posting


@pytest.mark.parametrize("seed", range(5))
def test_looking_down_from_terms_finds_what_looking_up_from_concepts_does(
    snapshot, monkeypatch, seed
):
    random, vocabulary, index = (
        np.random.default_rng(seed),
        snapshot.vocabulary,
        snapshot.names.terms,
    )
    conditions = np.flatnonzero(vocabulary.is_standard)
    conditions = conditions[vocabulary.domains.among(conditions, ["Condition"])]
    some = conditions[random.random(len(conditions)) < 0.7]
    found = 0
    for row in random.choice(conditions, 10):
        terms = index.name_terms(np.array([row]))[1]
        postings = tuple(
            Posting(index.holding(frozenset([index.terms[term]])), some if term % 2 else None)
            for term in terms[::-1]
        )
        results = []
        for many in (1, len(vocabulary)):
            monkeypatch.setattr(lineages, "MANY", many)
            results.append(
                WithAncestors(snapshot.indexes, conditions).within(Extent(postings=postings))
            )
        assert np.array_equal(*results)
        found += results[0].sum()
    assert found
