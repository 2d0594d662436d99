"""Chooses the variable whose answer should teach the classifier most."""

import numpy as np

from conceptset.arrays import Ints
from conceptset.variables.confidence import Scores
from conceptset.variables.vectors import Vectors

#: Only the most doubtful variables are compared with each other.
CANDIDATES, BENEFICIARIES = 200, 1000
#: A power that favours close look-alikes.
CLOSENESS = 3
#: Each pair is for a list of classes that was given, and for one that the reviewer is making.
#: How fast doubt falls as the best class pulls ahead of the second, and as its own score rises:
#: a variable that fits no class well may be the first of a new one.
BY_MARGIN, BY_SCORE = (12, 5.5), (0, 4.5)
#: Powers that favour classes with few examples, and with few variables.
FEW_EXAMPLES, FEW_VARIABLES = (0.5, 0.8), (0.7, 1)


def choose_questions(vectors: Vectors, scores: Scores, unasked: Ints) -> list[int]:
    """A doubtful variable that resembles many other doubtful ones, above all in small classes.

    Ties keep the order of `unasked`.
    """
    if not len(unasked):
        return []
    by_margin, by_score, few_examples, few_variables = (
        given + scores.started * (made - given)
        for given, made in (BY_MARGIN, BY_SCORE, FEW_EXAMPLES, FEW_VARIABLES)
    )
    values = scores.values[unasked]
    second, best = np.partition(np.pad(values, [(0, 0), (0, 1)]), -2, axis=1)[:, -2:].T
    predicted = values.argmax(axis=1)
    doubt = np.exp(-by_margin * (best - second) - by_score * best)
    doubt *= (scores.sizes[predicted] + 1.0) ** -few_examples
    worth = doubt * (np.bincount(predicted)[predicted] + 2.0) ** -few_variables

    doubtful = np.argsort(-worth, kind="stable")[:BENEFICIARIES]
    others = vectors[unasked[doubtful]]
    gain = np.maximum(others[:CANDIDATES].cosines(others), 0) ** CLOSENESS @ worth[doubtful]
    order = np.argsort(-gain * doubt[doubtful[:CANDIDATES]], kind="stable")
    return unasked[doubtful[order]].tolist()
