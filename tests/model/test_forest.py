import lightgbm
import numpy as np
import pytest

from conceptset.errors import OutdatedSnapshotError
from conceptset.model.forest import FEW, LEAF, Forest, as_matrix

NAMES = ["strong", "weak", "constant"]
FEATURES = np.random.default_rng(0).normal(size=(500, 3)).astype(np.float32) * [1, 1, 0]


@pytest.fixture(scope="module")
def booster():
    labels = FEATURES[:, 0] + FEATURES[:, 1] / 4 > 0.3
    settings = {"objective": "binary", "use_missing": False, "verbose": -1, "num_threads": 1}
    return lightgbm.train(settings, lightgbm.Dataset(FEATURES, labels), 20)


def test_scores_equal_lightgbms_and_are_credited_to_the_features_in_use(booster):
    forest = Forest.of(booster).rescaled(0.5, 2)
    scores, moves = forest.log_odds(FEATURES), forest.moves(FEATURES)

    np.testing.assert_allclose(scores, booster.predict(FEATURES, raw_score=True) / 2 + 2, atol=1e-9)
    assert np.ptp(scores - moves.sum(axis=1)) < 1e-9
    strong, weak, constant = np.abs(moves).mean(axis=0)
    assert strong > weak > constant == 0


def test_a_saved_forest_finds_its_features_by_name_or_refuses(booster, tmp_path):
    Forest.of(booster).save(path := tmp_path / "forest.npz", NAMES)

    scores = Forest.open(path, NAMES[::-1]).log_odds(FEATURES[:, ::-1].copy())
    np.testing.assert_allclose(scores, booster.predict(FEATURES, raw_score=True), atol=1e-9)
    with pytest.raises(OutdatedSnapshotError, match=r"weak.*snapshots upgrade"):
        Forest.open(path, ["strong", "other"])


def test_an_unknown_feature_is_the_worst_value_in_either_direction():
    values = np.array([np.nan, 0, 500])
    matrix = as_matrix({"likeness": values, "distance": values}, {"likeness": 1, "distance": -1})
    assert (matrix[:, 0].argmin(), matrix[:, 1].argmax()) == (0, 0)


@pytest.mark.parametrize("copies", [1, FEW])
def test_a_value_just_beside_a_threshold_takes_its_own_side(copies):
    threshold, leaves = 0.1, np.array([0, LEAF, LEAF], np.int32)
    left, values = np.array([1, LEAF, LEAF], np.int32), np.array([0.0, -1, 1])
    forest = Forest(np.zeros(1, int), leaves, np.full(3, threshold), left, values)
    over = np.float32(threshold)
    features = np.array([[np.nextafter(over, 0)], [over]] * copies, np.float32)

    assert forest.log_odds(features).tolist() == [-1, 1] * copies
