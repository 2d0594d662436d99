"""LightGBM's trees as arrays, which give scores and their causes.

LightGBM's own contributions take some ten times as long as its scores, and a server would have
to import it, with scikit-learn and pandas, for nothing else.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from conceptset.arrays import Floats, Ints, Numbers
from conceptset.errors import OutdatedSnapshotError
from conceptset.kernels import kernel

if TYPE_CHECKING:
    from lightgbm import Booster

LEAF = -1
#: Further from zero than any feature's value.
FAR = 1e9
#: So many rows go through a tree together, and stay in the processor's cache.
BLOCK = 256
#: Fewer rows than this are quicker walked down.
FEW = 32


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
    def of(cls, booster: "Booster") -> Self:
        """Of a booster that was trained with `use_missing` off."""
        queue: list[dict[str, Any]] = [
            tree["tree_structure"] for tree in booster.dump_model()["tree_info"]
        ]
        roots, nodes = np.arange(len(queue)), []
        for node in queue:
            if "leaf_value" in node:
                nodes.append((LEAF, 0.0, LEAF, node["leaf_value"]))
            else:
                nodes.append(
                    (node["split_feature"], node["threshold"], len(queue), node["internal_value"])
                )
                queue += [node["left_child"], node["right_child"]]
        feature, threshold, left, values = np.array(nodes).reshape(-1, 4).T.copy()
        return cls(roots, feature.astype(np.int32), threshold, left.astype(np.int32), values)

    @classmethod
    def constant(cls, score: float) -> Self:
        leaf = np.array([LEAF], np.int32)
        return cls(np.zeros(1, int), leaf, np.zeros(1), leaf, np.array([score], float))

    @classmethod
    def open(cls, path: Path, names: Sequence[str]) -> Self:
        """A forest that reads the features `names`, in that order, whichever it was trained on."""
        with np.load(path, allow_pickle=False) as saved:
            arrays = dict(saved)
        used = arrays.pop("names").tolist()
        if unknown := set(used).difference(names):
            raise OutdatedSnapshotError(
                f"Its model reads the feature {min(unknown)}, which is gone."
            )
        columns = np.array([*map(list(names).index, used), LEAF], np.int32)
        return cls(**arrays | {"feature": columns[arrays["feature"]]})

    def save(self, path: Path, names: Sequence[str]) -> None:
        used = np.unique(self.feature[self.feature != LEAF])
        feature = np.where(self.feature == LEAF, LEAF, np.searchsorted(used, self.feature))
        arrays = asdict(self) | {"feature": feature, "names": np.array(list(names))[used]}
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(path, allow_pickle=False, **arrays)

    def __add__(self, other: "Forest") -> "Forest":
        shift = len(self.value)
        moved = replace(other, roots=other.roots + shift, left=other.left + shift)
        return Forest(*map(np.append, astuple(self), astuple(moved)))

    def rescaled(self, factor: float, offset: float) -> "Forest":
        return replace(self, value=self.value * factor) + Forest.constant(offset)

    def log_odds(self, features: Floats) -> Floats:
        if len(features) < FEW:
            return self.value[self.roots].sum() + self.moves(features).sum(axis=1)
        return _sum_leaves(features, *self._nodes)

    def moves(self, features: Floats) -> Floats:
        """How far each feature moved each row's log odds from the average row's."""
        return _walk(features, *self._nodes)

    @cached_property
    def _nodes(self) -> tuple[Ints, Ints, Floats, Ints, Floats]:
        """Features are single floats. So are thresholds, once rounded down, with no split moved."""
        near = self.threshold.astype(np.float32)
        threshold = np.where(near > self.threshold, np.nextafter(near, -np.inf), near)
        return self.roots, self.feature, threshold, self.left, self.value


def as_matrix(features: Mapping[str, Numbers], directions: Mapping[str, int]) -> Floats:
    """A column for each of `directions`. What is unknown (NaN) never speaks for a row."""
    matrix = np.array([features[name] for name in directions], np.float32).T.copy()
    unknown = np.where(np.array(list(directions.values())) < 0, FAR, -FAR).astype(np.float32)
    return np.where(np.isnan(matrix), unknown, matrix)


@kernel()
def _sum_leaves(
    features: Floats, roots: Ints, feature: Ints, threshold: Floats, left: Ints, value: Floats
) -> Floats:
    """Each split is put to a whole block of rows. That is more comparisons than walking each row
    down, but the processor makes many at once, and has no turn to guess."""
    scores = np.zeros(len(features))
    for start in range(0, len(features), BLOCK):
        columns = features[start : start + BLOCK].T.copy()
        at = np.empty(columns.shape[1], np.int32)
        pending = np.empty(len(feature), np.int32)
        for root in roots:
            at[:], pending[0], count = root, root, 1
            while count:
                count -= 1
                node = pending[count]
                column, limit, child = feature[node], threshold[node], left[node]
                if column != LEAF:
                    for row in range(len(at)):
                        below = np.int32(child + (columns[column, row] > limit))
                        at[row] = below if at[row] == node else at[row]
                    pending[count], pending[count + 1] = child, child + 1
                    count += 2
            for row in range(len(at)):
                scores[start + row] += value[at[row]]
    return scores


@kernel()
def _walk(
    features: Floats, roots: Ints, feature: Ints, threshold: Floats, left: Ints, value: Floats
) -> Floats:
    """All rows go down a level together, so that none waits for its own last step."""
    moves = np.zeros(features.shape)
    rows, nodes = np.empty(len(features), np.uint32), np.empty(len(features), np.uint32)
    for root in roots:
        count = len(features) if feature[root] != LEAF else 0
        for place in range(count):
            rows[place], nodes[place] = place, root
        while count:
            going = np.uint64(0)
            for place in range(count):
                row, node = rows[place], nodes[place]
                column = np.uint32(feature[node])
                child = np.uint32(left[node] + (features[row, column] > threshold[node]))
                moves[row, column] += value[child] - value[node]
                rows[going], nodes[going] = row, child
                going += np.uint64(feature[child] != LEAF)
            count = np.int64(going).item()
    return moves
