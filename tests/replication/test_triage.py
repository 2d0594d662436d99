import numpy as np
import pytest

from conceptset.errors import LimitError
from conceptset.replication.variable_pairs.assignment import NULL, Assignment
from conceptset.replication.variable_pairs.triage import VariablePairs, triage


def as_tuples(pairs):
    return list(zip(pairs.left, pairs.right, pairs.matches, strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_every_pair_is_sorted_as_the_published_rule_says(seed):
    random = np.random.default_rng(seed)
    chances, classes = random.random((12, 12)), random.integers(NULL, 2, 12)
    scores = np.append(-2 * random.random(8), np.zeros(4))
    everyone = Assignment(np.arange(12), classes, scores)
    sure, queue = set(), {}
    for a in range(8):
        for b in range(a + 1, 12):
            match = chances[a, b] >= 0.5
            if match == (classes[a] == classes[b] != NULL):
                sure.add((a, b, match))
            else:
                wrong = 1 - chances[a, b] if match else chances[a, b]
                queue[a, b, match] = scores[a] + scores[b] + np.log2(wrong)

    result = triage(
        lambda left, right: chances[np.ix_(left, right)],
        everyone.take(np.arange(8)),
        everyone.take(np.arange(8, 12)),
    )
    assert set(as_tuples(result.sure)) == sure
    assert as_tuples(result.queue) == sorted(queue, key=queue.get, reverse=True)
    assert result.scores == pytest.approx(sorted(queue.values(), reverse=True))


def test_refuses_to_form_all_pairs_of_a_large_input():
    with pytest.raises(LimitError, match="sample"):
        VariablePairs.among(Assignment.known(np.arange(35_000), np.zeros(35_000, int)))
