"""Which concepts to ask a reviewer about: those whose answer would mend the set most."""

import numpy as np

from conceptset.arrays import Flags, Floats, Ints
from conceptset.model.candidates import Candidates

MAX_QUESTIONS = 20
#: Review is no longer worth it when the best question is expected to add less F1 than this.
WORTH_ASKING = 0.01
#: Under one, because an answer also tells on look-alikes, whatever hangs on the concept itself.
STAKE_POWER = 0.7


def question_values(candidates: Candidates, probabilities: Floats, chosen: Flags) -> Floats:
    """For each candidate, about how much its answer is expected to gain in F1.

    That is the chance that the set is wrong about it, times the share of the set that hangs on it.
    """
    lower, upper, weights = candidates.lower, candidates.upper, candidates.weights
    same_side = chosen[lower] == chosen[upper]
    hanging = weights + np.bincount(upper[same_side], weights[lower[same_side]], len(chosen))
    stake = hanging / (hanging + 2 * weights[chosen].sum())

    return np.where(chosen, 1 - probabilities, probabilities) * stake**STAKE_POWER


def best_questions(values: Floats, is_open: Flags) -> Ints:
    """Positions of the open candidates most worth asking about, best first."""
    ranked = np.argsort(-values, kind="stable")
    return ranked[is_open[ranked]][:MAX_QUESTIONS]
