from itertools import combinations

import numpy as np
import pytest

from conceptset.replication.concept_pairs import splits
from conceptset.replication.concept_pairs.splits import CannotSplitError, LibraryPairs

VOCABULARY = np.arange(0, 3_000, 3)


def overlapping_sets(random):
    pool = random.choice(VOCABULARY, 300, replace=False)
    return [np.sort(random.choice(pool, random.integers(0, 15), replace=False)) for _ in range(110)]


def pairs_of(rows):
    return set(map(frozenset, combinations(rows.tolist(), 2)))


def with_label(pairs, label):
    chosen = pairs.labels == label
    listed = list(zip(pairs.left[chosen].tolist(), pairs.right[chosen].tolist(), strict=True))
    found = set(map(frozenset, listed))
    assert len(found) == len(listed)
    assert {len(pair) for pair in found} == {2}
    return found


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("negatives", ["members", "vocabulary"])
@pytest.mark.parametrize("hold_out", ["random", "phenotype-aware"])
def test_splits_are_balanced_disjoint_and_rightly_labelled(hold_out, negatives, seed):
    random = np.random.default_rng(seed)
    sets = overlapping_sets(random)
    positives = set().union(*map(pairs_of, sets))
    train, test = LibraryPairs(sets, VOCABULARY, random).split(hold_out, negatives, 10**6, random)

    trained, tested = with_label(train, True), with_label(test, True)
    assert tested == positives - trained
    assert trained == positives - tested
    assert train.labels.mean() == test.labels.mean() == 0.5
    assert not with_label(train, False) & with_label(test, False)
    others = with_label(train, False) | with_label(test, False)
    assert not others & positives
    assert (set().union(*others) <= set(np.concatenate(sets))) == (negatives == "members")

    if hold_out == "random":
        assert len(tested) == round(len(positives) / 10)
    else:
        whole = [own for own in map(pairs_of, sets) if own and own <= tested]
        assert len(whole) >= 10
        assert set().union(*whole) == tested
        assert 0.08 <= len(tested) / len(positives) <= 0.12


def test_the_cap_shrinks_only_the_training_pairs():
    random = np.random.default_rng(0)
    pairs = LibraryPairs(overlapping_sets(random), VOCABULARY, random)
    train, test = pairs.split("random", "members", 200, random)
    assert len(train.labels) == 200
    assert test.labels.sum() == round(len(pairs.positives) / 10)


def test_a_set_of_half_a_million_is_sampled_rather_than_listed(monkeypatch):
    monkeypatch.setattr(splits, "MAX_POSITIVES", 20_000)
    random = np.random.default_rng(0)
    pairs = LibraryPairs([np.arange(500_000)], np.arange(2_000_000), random)
    assert 10_000 < len(pairs.positives) < 40_000
    _, test = pairs.split("random", "vocabulary", 1_000, random)
    assert ((np.maximum(test.left, test.right) < 500_000) == test.labels).all()


@pytest.mark.parametrize(
    ("sets", "hold_out", "cause"),
    [
        ([], "random", "fewer than 100"),
        ([np.arange(30)], "random", "too few negative"),
        ([np.arange(start, start + 10) for start in range(0, 120, 10)], "phenotype-aware", "ten"),
    ],
)
def test_a_library_that_cannot_be_split_says_why(sets, hold_out, cause):
    random = np.random.default_rng(0)
    with pytest.raises(CannotSplitError, match=cause):
        LibraryPairs(sets, VOCABULARY, random).split(hold_out, "members", 1_000, random)
