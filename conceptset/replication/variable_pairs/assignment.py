"""LabelA: a class for each unlabelled item, from its pair probabilities with labelled ones."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from conceptset.arrays import Floats, Ints
from conceptset.replication.variable_pairs.disagreement import log2_probability

#: For two lists of items, the matrix of probabilities that two of them share a class.
PairModel = Callable[[Ints, Ints], Floats]
#: A class's probability is the maximum over its members (MP), or their geometric mean (GM).
Rule = Literal["mp", "gm"]

NULL = -1
NULL_BELOW = -2.0
PAIRS_AT_A_TIME = 1 << 21


@dataclass(frozen=True)
class Assignment:
    items: Ints
    #: Numbered from 0, or NULL.
    classes: Ints
    #: The log2 probability that the class, or the lack of one, is right.
    scores: Floats

    @classmethod
    def known(cls, items: Ints, classes: Ints) -> "Assignment":
        return cls(items, classes, np.zeros(len(items)))

    def take(self, positions: Ints) -> "Assignment":
        return Assignment(self.items[positions], self.classes[positions], self.scores[positions])

    def same_class(self, other: "Assignment") -> np.ndarray:
        """A matrix of flags. Two null classes are not the same class."""
        return (self.classes[:, None] == other.classes) & (other.classes != NULL)


def class_scores(
    model: PairModel, items: Ints, labelled: Assignment, class_count: int, rule: Rule
) -> Floats:
    """The log2 probability of each class for each item; -inf for a class without members."""
    scores = np.full((len(items), class_count), -np.inf, np.float32)
    members = labelled.take(np.argsort(labelled.classes)[np.sum(labelled.classes == NULL) :])
    classes, starts, sizes = np.unique(members.classes, return_index=True, return_counts=True)
    if not len(classes):
        return scores
    step = max(1, PAIRS_AT_A_TIME // len(members.items))
    for start in range(0, len(items), step):
        logs = log2_probability(model(items[start : start + step], members.items))
        scores[start : start + step, classes] = (
            np.maximum.reduceat(logs, starts, axis=1)
            if rule == "mp"
            else np.add.reduceat(logs, starts, axis=1) / sizes
        )
    return scores


def assign(items: Ints, scores: Floats) -> Assignment:
    """The best class of each row of `class_scores`, or null if it is under one chance in four."""
    best = scores.max(axis=1)
    is_null = best < NULL_BELOW
    return Assignment(
        items,
        np.where(is_null, NULL, scores.argmax(axis=1)),
        np.where(is_null, log2_probability(1 - 2**best), best),
    )
