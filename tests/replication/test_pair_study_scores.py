import numpy as np
import pytest
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from conceptset.replication.concept_pairs.scores import score_pairs


def test_worked_example():
    labels = np.array([1, 0, 1, 1, 0, 1, 0, 0], bool)
    scores = score_pairs(labels, np.arange(8.0)[::-1])
    assert scores.metrics == pytest.approx(
        {
            "auroc": (4 + 3 + 3 + 2) / 16,
            "auprc": (1 + 2 / 3 + 3 / 4 + 4 / 6) / 4,
            "max_f1": 2 * 4 / (6 + 4),
            "precision_at_k": 1 / 2,
        }
    )
    assert scores.precisions[[0, -1]] == pytest.approx([1, 4 / 6])


def test_a_model_that_ties_everything_gains_nothing_from_the_order():
    assert score_pairs(np.arange(100) < 50, np.ones(100)).metrics["precision_at_k"] == 0.5


@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_scikit_learn_among_ties(seed):
    random = np.random.default_rng(seed)
    labels = random.random(200) < 0.5
    predictions = random.integers(5, size=200) + labels
    metrics = score_pairs(labels, predictions).metrics
    assert metrics["auroc"] == pytest.approx(roc_auc_score(labels, predictions))
    assert metrics["auprc"] == pytest.approx(average_precision_score(labels, predictions))
    best = max(f1_score(labels, predictions >= cut) for cut in range(6))
    assert metrics["max_f1"] == pytest.approx(best)
