"""Fits one forest with LightGBM in two steps: to the vocabulary's groupings, then to the library.

A library holds a few hundred decisions that matter, and they are noisy. So the first step, which
has examples to spare, learns what each match means, and the second only corrects it.
"""

import re
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from conceptset.arrays import Flags, Floats
from conceptset.model.forest import Forest
from conceptset.model.growth import MEMBER, OUT_OF_REACH

#: Features of which more can only speak against a concept, and those with no such direction.
#: More of any other can only speak for it.
_AGAINST = re.compile(
    r"ruled_out|contrast|meaning_rank|path_to_seed|common_ancestor_size|foreign_ancestors|"
    r"levels_over_seed|levenshtein_distance|library_drops"
)
_EITHER = re.compile(
    r"request_|is_|levels_under_seed|branch_(size|over|usage)|subtree_share_under|parents|depth|"
    r"source_codes|usage"
)
_SETTINGS = {
    "objective": "binary",
    "feature_fraction": 0.2,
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
#: The log odds of a decision where there was nothing at all to learn from.
UNTAUGHT = 4.0
#: What other library sets include and exclude gets trees of its own, or a hundred other
#: features would crowd out a habit that a site keeps without fail.
HABIT_TREES = 15


@dataclass(frozen=True)
class Decisions:
    feature_names: list[str]
    features: Floats
    labels: Flags
    weights: Floats

    @property
    def can_teach(self) -> bool:
        return bool(min(self.labels.sum(), (~self.labels).sum()) >= 5)


@dataclass(frozen=True)
class Recipe:
    """For the concepts whose parents are in the state `parents`."""

    parents: int
    #: The least sum of hessians in a leaf.
    leaf_weight: float
    library_trees: int
    library_leaves: int
    #: The share of the groupings' log odds from which the library's trees start.
    trust: float
    #: Added to the log odds where there is no library: composed sets are bolder than people's.
    caution: float

    def begin(self, groupings: Decisions | None, seed: int) -> lightgbm.Booster | None:
        if groupings is None:
            return None
        directions = list(map(_direction, groupings.feature_names))
        settings = {"num_leaves": 12, "learning_rate": 0.08, "monotone_constraints": directions}
        if self.parents == MEMBER:
            # A name that is unlike its seeds, as an umbrella is, says nothing against a descendant.
            is_own = ~np.char.startswith(groupings.feature_names, "request_")
            settings["feature_contri"] = is_own.astype(int).tolist()
        return self._boost(groupings, settings | {"seed": seed}, trees=200)

    def finish(
        self, prior: lightgbm.Booster | None, library: Decisions | None, seed: int
    ) -> Forest:
        if library is None:
            if prior is None:
                return Forest.of([], UNTAUGHT if self.parents == MEMBER else -UNTAUGHT)
            return Forest.of([(prior, 1.0)], self.caution)
        parts = [(prior, self.trust)] if prior else []
        start = Forest.of(parts, 0).explain(library.features)[0]
        # The shift at which the expected number of members is the real one.
        offset = brentq(lambda by: library.weights @ (expit(start + by) - library.labels), -40, 40)
        names = library.feature_names
        is_habit = np.char.startswith(names, "library_")
        # With so few sets, a feature of the whole request would only tell which set it is.
        is_evidence = ~is_habit & ~np.char.startswith(names, "request_")
        habits = {
            "num_leaves": 2,
            "learning_rate": 0.3,
            "feature_fraction": 1,
            "monotone_constraints": list(map(_direction, names)),
        }
        corrections = {
            "num_leaves": self.library_leaves,
            "learning_rate": 0.06,
            "extra_trees": True,
        }
        for settings, usable, trees in (
            (habits, is_habit, HABIT_TREES),
            (corrections, is_evidence, self.library_trees),
        ):
            start = Forest.of(parts, offset).explain(library.features)[0]
            settings = settings | {"feature_contri": usable.astype(int).tolist(), "seed": seed}
            parts.append((self._boost(library, settings, trees, start), 1.0))
        return Forest.of(parts, offset)

    def _boost(
        self,
        decisions: Decisions,
        settings: dict[str, Any],
        trees: int,
        start: Floats | None = None,
    ) -> lightgbm.Booster:
        data = lightgbm.Dataset(
            decisions.features, decisions.labels, weight=decisions.weights, init_score=start
        )
        return lightgbm.train(
            _SETTINGS | settings | {"min_sum_hessian_in_leaf": self.leaf_weight}, data, trees
        )


def _direction(feature: str) -> int:
    return 0 if _EITHER.match(feature) else -1 if _AGAINST.match(feature) else 1


ENTRY = Recipe(
    OUT_OF_REACH, leaf_weight=1, library_trees=160, library_leaves=10, trust=0.5, caution=-1.3
)
KEEP = Recipe(MEMBER, leaf_weight=0.3, library_trees=50, library_leaves=4, trust=0.55, caution=2.5)
