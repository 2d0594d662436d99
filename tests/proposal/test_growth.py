from itertools import product

import numpy as np
import pytest

from conceptset.arrays import Links
from conceptset.features.candidate.candidates import Candidates
from conceptset.proposal.cut import best_cuts
from conceptset.proposal.growth import DROPPED, ENTRY_SPREAD, MEMBER, OUT_OF_REACH, Growth


def forest(parent_of, chances, weights=None):
    """Concept n lies under `parent_of[n]`, an earlier one, or under none."""
    size = len(parent_of)
    parents = Links.from_lists([np.array([] if p is None else [p], int) for p in parent_of])
    above = [[] for _ in parent_of]
    for n, parent in enumerate(parent_of):
        above[n] += [] if parent is None else [parent, *above[parent]]
    lower, upper = Links.from_lists([np.array(each, int) for each in above]).pairs(np.arange(size))
    no = np.zeros(size, bool)
    candidates = Candidates(
        rows=np.arange(size),
        has_seeds=True,
        is_seed=no,
        is_inside=no,
        retrieval=np.zeros(size),
        weights=np.array(weights or [1] * size),
        lower=lower,
        upper=upper,
        levels=np.ones(len(lower), int),
        parents=parents,
        top_down=np.arange(size),
    )
    return Growth(candidates, np.array(chances, float))


def chance_of(is_member, parent_of, chances):
    states, total = [], 1.0
    for member, parent, chance in zip(is_member, parent_of, chances, strict=True):
        above = OUT_OF_REACH if parent is None else states[parent]
        total *= chance[above] if member else 1 - chance[above]
        states.append(MEMBER if member else OUT_OF_REACH if above == OUT_OF_REACH else DROPPED)
    return total


@pytest.mark.parametrize("seed", range(12))
def test_probabilities_in_a_tree_equal_a_sum_over_all_sets(seed):
    random = np.random.default_rng(seed)
    parent_of = [None if n == 0 or random.random() < 0.2 else random.integers(n) for n in range(8)]
    chances, answers = (
        np.sort(random.uniform(0.05, 0.95, (8, 3)))[:, [0, 2, 1]],
        random.integers(5, size=8),
    )
    accepted, rejected = answers == 0, answers == 1
    sets = np.array(list(product([False, True], repeat=8)))
    sets = sets[sets[:, accepted].all(axis=1) & ~sets[:, rejected].any(axis=1)]
    weights = [chance_of(each, parent_of, chances) for each in sets]

    growth = forest(parent_of, chances).given(accepted, rejected)

    np.testing.assert_allclose(growth.probabilities(), np.average(sets, 0, weights), atol=1e-9)
    np.testing.assert_allclose(
        growth.samples(ENTRY_SPREAD).mean(axis=0), growth.probabilities(), atol=0.1
    )


@pytest.mark.parametrize(("chance", "is_taken"), [(0.3, False), (0.7, True)])
def test_a_large_branch_joins_a_small_set_only_if_it_is_likely(chance, is_taken):
    growth = forest([None, None], [[1, 1, 1], [chance, 0, 0]], weights=[1, 100])
    cuts = best_cuts(growth, growth.probabilities())
    assert cuts["balanced"].tolist() == [True, is_taken]


def test_many_doubtful_concepts_join_a_set_that_is_mostly_doubt():
    growth = forest([None] * 21, [[1, 1, 1], *[[0.4, 0, 0]] * 10, *[[0.1, 0, 0]] * 10])
    cuts = best_cuts(growth, growth.probabilities())
    assert [flags.sum() for flags in cuts.values()] == [1, 11, 21]


@pytest.mark.parametrize("chance", [0.05, 0.3, 0.5, 0.75, 0.95])
def test_a_wide_spread_keeps_a_branch_as_likely_as_it_was(chance):
    growth = forest([None] * 20, [[chance, 0, 0]] * 20)

    assert growth.samples(entry_spread=1.5).mean() == pytest.approx(chance, abs=0.03)
