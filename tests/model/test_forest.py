import lightgbm
import numpy as np

from conceptset.model.forest import Forest


def test_scores_equal_lightgbms_and_are_credited_to_the_features_in_use(tmp_path):
    features = np.random.default_rng(0).normal(size=(500, 3)).astype(np.float32)
    features[:, 2] = 1
    labels = features[:, 0] + features[:, 1] / 4 > 0.3
    settings = {"objective": "binary", "use_missing": False, "verbose": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(features, labels), 20)
    Forest.of([(booster, 0.5)], offset=2).save(tmp_path)

    scores, moves = Forest.open(tmp_path).explain(features)

    np.testing.assert_allclose(scores, booster.predict(features, raw_score=True) / 2 + 2, atol=1e-9)
    strong, weak, constant = np.abs(moves).mean(axis=0)
    assert strong > weak > constant == 0
