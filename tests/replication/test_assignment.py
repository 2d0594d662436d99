import numpy as np
import pytest

from conceptset.replication.variable_pairs import assignment
from conceptset.replication.variable_pairs.assignment import NULL, Assignment, assign, class_scores

LABELLED = Assignment.known(np.arange(4), np.array([1, 0, 1, NULL]))


def assigned(probabilities, rule):
    def model(left, right):
        return np.array([probabilities])[:, right]

    return assign(np.array([9]), class_scores(model, np.array([9]), LABELLED, 3, rule))


def test_maximum_follows_the_best_member_and_geometric_mean_the_whole_class():
    by_maximum, by_mean = (assigned([0.9, 0.5, 0.1, 0.99], rule) for rule in ("mp", "gm"))
    assert (by_maximum.classes[0], 2 ** by_maximum.scores[0]) == (1, pytest.approx(0.9))
    assert (by_mean.classes[0], 2 ** by_mean.scores[0]) == (0, pytest.approx(0.5))


def test_under_a_quarter_the_class_is_null_and_scored_by_the_complement():
    result = assigned([0.2, 0.1, 0.1, 0.9], "mp")
    assert (result.classes[0], 2 ** result.scores[0]) == (NULL, pytest.approx(0.8))
    assert assigned([0.25, 0.1, 0.1, 0.9], "mp").classes[0] == 1


@pytest.mark.parametrize("rule", ["mp", "gm"])
def test_blocks_stay_within_their_limit_and_change_nothing(monkeypatch, rule):
    matrix, blocks = np.random.default_rng(0).random((50, 4)), []

    def model(left, right):
        blocks.append(len(left) * len(right))
        return matrix[np.ix_(left, right)]

    whole = class_scores(model, np.arange(50), LABELLED, 3, rule)
    monkeypatch.setattr(assignment, "PAIRS_AT_A_TIME", 20)
    assert np.array_equal(class_scores(model, np.arange(50), LABELLED, 3, rule), whole)
    assert max(blocks[1:]) <= 20
