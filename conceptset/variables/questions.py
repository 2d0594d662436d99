"""Chooses the variable whose answer should teach the classifier most."""

import numpy as np

from conceptset.arrays import Floats, Ints
from conceptset.variables.vectors import Vectors

#: Only the most doubtful variables are compared with each other.
CANDIDATES, BENEFICIARIES = 200, 1000
#: How fast doubt falls as the best class pulls ahead of the second.
SHARPNESS = 12.0
#: Powers that favour small classes, and close look-alikes.
SMALL_CLASSES, CLOSENESS = 0.7, 3


def choose_questions(
    vectors: Vectors,
    scores: Floats,
    unasked: Ints,
    random: np.random.Generator,
) -> list[int]:
    """A doubtful variable that resembles many other doubtful ones, above all in small classes."""
    if not len(unasked):
        return []
    unasked = random.permutation(unasked)
    second, best = np.partition(np.pad(scores[unasked], [(0, 0), (0, 1)]), -2, axis=1)[:, -2:].T
    doubt = np.exp(-SHARPNESS * (best - second))
    predicted = scores[unasked].argmax(axis=1)
    worth = doubt * (np.bincount(predicted)[predicted] + 2.0) ** -SMALL_CLASSES

    doubtful = np.argsort(-worth, kind="stable")[:BENEFICIARIES]
    others = vectors[unasked[doubtful]]
    gain = np.maximum(others[:CANDIDATES].cosines(others), 0) ** CLOSENESS @ worth[doubtful]
    order = np.argsort(-gain * doubt[doubtful[:CANDIDATES]], kind="stable")
    return unasked[doubtful[order]].tolist()
