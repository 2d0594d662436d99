"""Fits forests with LightGBM: the shipped ones, and a site's corrections to them."""

from collections.abc import Mapping
from typing import Any

import lightgbm
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from conceptset.arrays import Floats
from conceptset.features.table import DIRECTIONS, FEATURES
from conceptset.model.forest import Forest
from conceptset.proposal.growth import MEMBER, OUT_OF_REACH
from conceptset.proposal.scores import SURE
from conceptset.training.labelled import Decisions

_SETTINGS = {
    "objective": "cross_entropy",
    "feature_fraction": 0.25,
    "lambda_l2": 10,
    "max_delta_step": 1,
    "min_data_in_leaf": 30,
    "max_bin": 63,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}
SENSES = {
    "num_iterations": 400,
    "extra_trees": True,
    "num_leaves": 24,
    "learning_rate": 0.05,
    "feature_fraction": 0.4,
    "min_sum_hessian_in_leaf": 3,
}
#: By the state of a concept's parents.
SHIPPED = {
    OUT_OF_REACH: {
        "num_iterations": 250,
        "num_leaves": 16,
        "learning_rate": 0.06,
        "min_sum_hessian_in_leaf": 2,
    },
    MEMBER: {
        "num_iterations": 60,
        "num_leaves": 6,
        "learning_rate": 0.1,
        "min_sum_hessian_in_leaf": 0.3,
    },
}
CORRECTIONS: dict[int, dict[str, float]] = {
    OUT_OF_REACH: {"num_iterations": 150, "num_leaves": 8, "min_sum_hessian_in_leaf": 1},
    MEMBER: {"num_iterations": 60, "num_leaves": 4, "min_sum_hessian_in_leaf": 0.3},
}
_CAUTIOUS = {"learning_rate": 0.05, "extra_trees": True}
#: What other library sets include and exclude gets trees of its own, or a hundred other
#: features would crowd out a habit that a site keeps without fail.
_HABITS = {"num_iterations": 15, "num_leaves": 2, "learning_rate": 0.3, "feature_fraction": 1}


def boost(
    decisions: Decisions,
    directions: Mapping[str, int],
    settings: Mapping[str, Any],
    start: Floats | None = None,
) -> Forest:
    data = lightgbm.Dataset(
        decisions.features, decisions.labels, weight=decisions.weights, init_score=start
    )
    monotone = {"monotone_constraints": list(directions.values())}
    return Forest.of(lightgbm.train(_SETTINGS | monotone | dict(settings), data))


def correct(shipped: Forest, decisions: Decisions, parents: int, seed: int) -> Forest:
    """A library holds a few hundred decisions that matter, and they are noisy. So it first only
    scales and shifts the shipped log odds, and then adds a few small trees."""
    forest = shipped.rescaled(*_calibration(shipped.log_odds(decisions.features), decisions))
    if not decisions.has_both_labels:
        return forest
    is_habit = np.array([feature.theme == "library" for feature in FEATURES])
    # With so few sets, a feature of the whole query would only tell which set it is.
    is_evidence = np.array([feature.theme != "query" for feature in FEATURES])
    settings = CORRECTIONS[parents]
    for usable, own in ((is_habit, _HABITS), (is_evidence, _CAUTIOUS)):
        start = forest.log_odds(decisions.features)
        chosen = {"feature_contri": usable.astype(int).tolist(), "seed": seed}
        forest += boost(decisions, DIRECTIONS, settings | own | chosen, start)
    return forest


def _calibration(log_odds: Floats, decisions: Decisions) -> tuple[float, float]:
    """The factor and offset that fit best, drawn a little towards changing nothing.

    The factor never sharpens: a library may hold the very lists that the shipped model learnt.
    """

    def loss(guess: Floats) -> tuple[float, Floats]:
        scaled, drift = guess[0] * log_odds + guess[1], (guess - [1, 0]) * [2, 1 / SURE]
        errors = decisions.weights * (expit(scaled) - decisions.labels)
        total = decisions.weights @ (np.logaddexp(0, scaled) - decisions.labels * scaled)
        gradient = np.array([errors @ log_odds, errors.sum()]) + drift * [2, 1 / SURE]
        return total + drift @ drift / 2, gradient

    factor, offset = minimize(loss, [1.0, 0.0], jac=True, bounds=[(0.1, 1), (None, None)]).x
    return float(factor), float(offset)
