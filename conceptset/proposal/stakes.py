"""Questions about items in a hierarchy, where one answer can settle all that hangs under it."""

from dataclasses import dataclass

import numpy as np

from conceptset.arrays import Flags, Floats, Ints

#: Under one, because an answer also tells on look-alikes, whatever hangs on the item itself.
STAKE_POWER = 0.7
#: The chance that an item is wanted without anything that is under it.
WANTED_ALONE = 0.02


@dataclass(frozen=True)
class Hierarchy:
    #: How many things each item stands for.
    sizes: Ints
    #: Every pair of an item and one above it, and how far apart they are.
    lower: Ints
    upper: Ints
    levels: Ints


def question_values(
    hierarchy: Hierarchy, probabilities: Floats, chosen: Flags, is_open: Flags
) -> Floats:
    """For each item, about how much its answer is expected to gain in F1.

    That is the chance that the model disagrees with the `chosen` set about it, times the share of
    the set that hangs on it.
    """
    sizes, lower, upper = hierarchy.sizes, hierarchy.lower, hierarchy.upper
    same_side = chosen[lower] == chosen[upper]
    hanging = sizes + np.bincount(upper[same_side], sizes[lower[same_side]], len(chosen))
    stake = hanging / (hanging + 2 * sizes[chosen].sum())
    doubt = np.where(chosen, 1 - probabilities, probabilities)
    return doubt * stake**STAKE_POWER + _spot_checks(hierarchy, chosen, is_open)


def best_questions(values: Floats, is_open: Flags, count: int) -> Ints:
    """Positions of the open items most worth asking about, best first."""
    ranked = np.argsort(-values, kind="stable")
    return ranked[is_open[ranked]][:count]


def _spot_checks(hierarchy: Hierarchy, chosen: Flags, is_open: Flags) -> Floats:
    """A settled item brings a branch that nobody has looked at. Any child would test it all."""
    sizes, lower, upper = hierarchy.sizes * chosen, hierarchy.lower, hierarchy.upper
    is_untested = chosen & ~is_open & (np.bincount(upper, ~is_open[lower], len(chosen)) == 0)
    brought = is_untested * np.bincount(upper, sizes[lower], len(chosen))
    stake = brought / np.maximum(2 * sizes.sum() - brought, 1)
    stakes = np.zeros(len(chosen))
    np.maximum.at(stakes, lower, stake[upper] * (hierarchy.levels == 1))
    return WANTED_ALONE * chosen * stakes**STAKE_POWER
