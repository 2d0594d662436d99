"""Which concepts to ask a reviewer about: those whose answer would mend the set most."""

import numpy as np

from conceptset.arrays import Flags, Floats, Ints
from conceptset.model.growth import MEMBER, OUT_OF_REACH, Growth

MAX_QUESTIONS = 20
#: Review is no longer worth it when the best question is expected to add less F1 than this.
WORTH_ASKING = 0.01


def question_values(growth: Growth, probabilities: Floats, chosen: Flags) -> Floats:
    """For each candidate, the F1 that its answer is expected to gain.

    That is the chance that the set is wrong about it, times the share of the set that hangs on it.
    """
    candidates = growth.candidates
    lower, upper, weights = candidates.lower, candidates.upper, candidates.weights
    same_side = chosen[lower] == chosen[upper]
    hanging = weights + np.bincount(upper[same_side], weights[lower[same_side]], len(chosen))
    stake = hanging / (hanging + 2 * weights[chosen].sum())

    # The chance that the mistake starts here, rather than above.
    parents = growth.parent_states()
    enters = parents[:, OUT_OF_REACH] * growth.chances[:, OUT_OF_REACH]
    leaves = parents[:, MEMBER] * (1 - growth.chances[:, MEMBER])
    wrong = np.where(chosen, 1 - probabilities, probabilities)
    return wrong * stake


def best_questions(values: Floats, is_open: Flags) -> Ints:
    """Positions of the open candidates most worth asking about, best first."""
    ranked = np.argsort(-values, kind="stable")
    return ranked[is_open[ranked]][:MAX_QUESTIONS]
