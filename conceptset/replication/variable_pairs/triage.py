"""LabelB: pairs on which the model and LabelA agree are trained on; the others are asked about."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from conceptset.arrays import Flags, Floats, Ints
from conceptset.errors import LimitError
from conceptset.replication.variable_pairs.assignment import Assignment, PairModel
from conceptset.replication.variable_pairs.disagreement import MATCH, disagreement

#: Callers with more items than this allows pass a sample of them.
MAX_PAIRS = 4_000_000


@dataclass(frozen=True)
class VariablePairs:
    left: Ints
    right: Ints
    matches: Flags

    def __len__(self) -> int:
        return len(self.left)

    def __add__(self, other: "VariablePairs") -> "VariablePairs":
        return VariablePairs(
            np.append(self.left, other.left),
            np.append(self.right, other.right),
            np.append(self.matches, other.matches),
        )

    def take(self, positions: Ints | Flags) -> "VariablePairs":
        return VariablePairs(self.left[positions], self.right[positions], self.matches[positions])

    @classmethod
    def among(cls, group: Assignment) -> Self:
        """Every pair of the group, once, labelled by its classes."""
        left, right = _wanted(group, group).nonzero()
        return cls(group.items[left], group.items[right], group.same_class(group)[left, right])

    @classmethod
    def between(cls, one: Assignment, other: Assignment) -> Self:
        left, right = _wanted(one, other).nonzero()
        return cls(one.items[left], other.items[right], one.same_class(other)[left, right])


@dataclass(frozen=True)
class Triage:
    #: SurePairs, with the label that both views give.
    sure: VariablePairs
    #: With the pair model's label, highest score first.
    queue: VariablePairs
    scores: Floats


def triage(model: PairModel, unlabelled: Assignment, labelled: Assignment | None = None) -> Triage:
    """Sort the pairs of unlabelled items and, if `labelled` is given, their pairs with those."""
    parts = []
    for other in [unlabelled] if labelled is None else [unlabelled, labelled]:
        left, right = _wanted(unlabelled, other).nonzero()
        probability = model(unlabelled.items, other.items)[left, right]
        same_class = unlabelled.same_class(other)[left, right]
        scores = disagreement(probability, same_class, unlabelled.scores[left], other.scores[right])
        parts.append((unlabelled.items[left], other.items[right], probability >= MATCH, scores))
    left, right, matches, scores = map(np.concatenate, zip(*parts, strict=True))
    pairs, disputed = VariablePairs(left, right, matches), np.flatnonzero(scores > -np.inf)
    disputed = disputed[np.argsort(-scores[disputed], kind="stable")]
    return Triage(pairs.take(scores == -np.inf), pairs.take(disputed), scores[disputed])


def _wanted(one: Assignment, other: Assignment) -> Flags:
    if len(one.items) * len(other.items) > MAX_PAIRS:
        raise LimitError(f"These items form more than {MAX_PAIRS:,} pairs. Pass a sample of them.")
    wanted = np.ones((len(one.items), len(other.items)), bool)
    return np.triu(wanted, 1) if one is other else wanted
