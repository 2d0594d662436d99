"""LightGBM's trees as mapped arrays, which give a score and its causes in one walk.

LightGBM's own contributions take some ten times as long as its scores, and a server would have
to import it, with scikit-learn and pandas, for nothing else.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numba
import numpy as np

from conceptset.arrays import Floats, Ints, map_array, save_arrays

if TYPE_CHECKING:
    from lightgbm import Booster

LEAF = -1


@dataclass(frozen=True)
class Forest:
    """Nodes of all trees. A split's right child follows its left one."""

    roots: Ints
    feature: Ints
    threshold: Floats
    left: Ints
    #: The score that a node would give as a leaf.
    value: Floats

    @classmethod
    def of(cls, boosters: Sequence[tuple["Booster", float]], offset: float) -> Self:
        """An offset plus the weighted sum of boosters that were trained with `use_missing` off."""
        queue: list[tuple[dict[str, Any], float]] = [
            (tree["tree_structure"], weight)
            for booster, weight in boosters
            for tree in booster.dump_model()["tree_info"]
        ]
        queue.append(({"leaf_value": offset}, 1.0))
        roots, nodes = np.arange(len(queue)), []
        for node, weight in queue:
            if "leaf_value" in node:
                nodes.append((LEAF, 0.0, LEAF, node["leaf_value"] * weight))
            else:
                value = node["internal_value"] * weight
                nodes.append((node["split_feature"], node["threshold"], len(queue), value))
                queue += [(node["left_child"], weight), (node["right_child"], weight)]
        feature, threshold, left, values = np.array(nodes).reshape(-1, 4).T.copy()
        return cls(roots, feature.astype(np.int32), threshold, left.astype(np.int32), values)

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls(*(map_array(folder, field.name) for field in fields(cls)))

    def save(self, folder: Path) -> None:
        save_arrays(folder, **vars(self))

    def explain(self, features: Floats) -> tuple[Floats, Floats]:
        """Each row's log odds, and how far each feature moved them from the average row's."""
        moves = _walk(features, self.roots, self.feature, self.threshold, self.left, self.value)
        return moves.sum(axis=1) + self.value[self.roots].sum(), moves


@numba.njit(cache=True, nogil=True)
def _walk(
    features: Floats, roots: Ints, feature: Ints, threshold: Floats, left: Ints, value: Floats
) -> Floats:
    moves = np.zeros(features.shape)
    for root in roots:
        for row in range(len(features)):
            node = root
            while feature[node] != LEAF:
                column = feature[node]
                child = left[node] + np.int32(features[row, column] > threshold[node])
                moves[row, column] += value[child] - value[node]
                node = child
    return moves
