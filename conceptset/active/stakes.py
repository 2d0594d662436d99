"""Questions about items in a hierarchy, where one answer can settle all that hangs under it."""

import numpy as np

from conceptset.arrays import Flags, Floats, Ints

#: Under one, because an answer also tells on look-alikes, whatever hangs on the item itself.
STAKE_POWER = 0.7


def question_values(
    probabilities: Floats, chosen: Flags, sizes: Ints, lower: Ints, upper: Ints
) -> Floats:
    """For each item, about how much its answer is expected to gain in F1.

    That is the chance that the model disagrees with the `chosen` set about it, times the share of
    the set that hangs on it. `lower` and `upper` pair each item with its ancestors.
    """
    same_side = chosen[lower] == chosen[upper]
    hanging = sizes + np.bincount(upper[same_side], sizes[lower[same_side]], len(chosen))
    stake = hanging / (hanging + 2 * sizes[chosen].sum())
    return np.where(chosen, 1 - probabilities, probabilities) * stake**STAKE_POWER


def best_questions(values: Floats, is_open: Flags, count: int) -> Ints:
    """Positions of the open items most worth asking about, best first."""
    ranked = np.argsort(-values, kind="stable")
    return ranked[is_open[ranked]][:count]
