import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from conceptset.replication.variable_pairs.assignment import Assignment
from conceptset.replication.variable_pairs.experiments import closure, one_step, pair_scores
from conceptset.replication.variable_pairs.pair_models import WeightedJaccard
from conceptset.replication.variable_pairs.triage import VariablePairs
from conceptset.variables.task import Variable


def test_one_step_of_inference_stops_short_of_the_closure():
    chain = np.abs(np.arange(4)[:, None] - np.arange(4)) == 1
    assert one_step(chain)[0, 1:].tolist() == [True, True, False]
    assert closure(chain).all()


def test_pair_scores():
    predicted, actual = np.array([[1, 1, 0, 0, 0], [1, 0, 1, 1, 0]], bool)
    assert pair_scores(predicted, actual) == {"precision": 0.5, "recall": 0.333, "f": 0.4}


def test_the_bilinear_pair_model_equals_one_on_spelt_out_features():
    texts, terms = ["a b", "a", "b c", "c", "a c"], ["a", "b", "c", "a b", "b c", "a c"]
    pairs = VariablePairs.among(Assignment.known(np.arange(5), np.array([0, 0, 1, 1, 0])))
    counts = np.array([[term in text for term in terms] for text in texts], int)
    counts = counts[pairs.left] + counts[pairs.right]
    features = np.hstack([counts == 2, counts == 1])
    plain = LogisticRegression(solver="liblinear").fit(features, pairs.matches)

    model = WeightedJaccard([Variable("", "", text) for text in texts]).fit(pairs)
    assert model(np.arange(5), np.arange(5))[pairs.left, pairs.right] == pytest.approx(
        plain.predict_proba(features)[:, 1], abs=1e-3
    )
