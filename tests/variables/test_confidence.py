import numpy as np
import pytest

from conceptset.variables.confidence import decide, outside_share


@pytest.mark.parametrize("share", [0, 0.3, 0.8])
def test_recovers_a_planted_share(share):
    # Unit normals at -1.5 and 1.5 have the log likelihood ratio 3x.
    values = np.random.default_rng(0).normal(np.where(np.arange(4000) < 4000 * share, 1.5, -1.5))
    assert outside_share(3 * values) == pytest.approx(share, abs=0.02)


def test_a_middling_score_gets_its_class_only_where_most_variables_have_one():
    def choice(others):
        scores = np.array([[0, 0.4, 0.1]] + [[0, others, 0]] * 200)
        return decide(scores, np.array([0, 100, 100]), with_encoder=True)[1][0]

    assert (choice(0.9), choice(0.1)) == (1, 0)
