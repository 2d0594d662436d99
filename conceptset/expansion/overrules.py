"""Where something knows better than the model: the hierarchy, or the library."""

import numpy as np

from conceptset.arrays import Flags, Floats, among
from conceptset.model.anchors import Anchor
from conceptset.model.case import Case
from conceptset.model.growth import MEMBER, OUT_OF_REACH

#: Log odds of a decision that is settled, though an answer can still undo it.
SETTLED = 5.0
#: A concept that the library set lacks is unlikely, but it is what a reviewer should look at.
OVERLOOKED = -3.0
RULED_OUT = 0.8


def follow_hierarchy(log_odds: Floats, is_unknown: Flags) -> Floats:
    """Where the model has seen no such sets: keep every descendant, and let no branch in."""
    overruled = log_odds.copy()
    overruled[is_unknown, OUT_OF_REACH] = _at_most(log_odds[is_unknown, OUT_OF_REACH] - 2, -SETTLED)
    overruled[is_unknown, MEMBER] = SETTLED
    return overruled


def follow_library(log_odds: Floats, case: Case, anchor: Anchor) -> Floats:
    """Give the library set back. If the request amends it, the model decides on the difference."""
    is_member = among(anchor.members, case.candidates.rows)
    overruled = np.where(is_member[:, None], SETTLED, _at_most(log_odds, OVERLOOKED))
    if anchor.is_amended:
        ruled_out = np.fmax(
            case.features["ruled_out_words"], case.features["ruled_out_words_above"]
        )
        is_free = np.where(is_member, ruled_out > RULED_OUT, ~case.candidates.is_inside)
        overruled[is_free] = log_odds[is_free]
    return overruled


def _at_most(log_odds: Floats, ceiling: float) -> Floats:
    """A soft minimum, which keeps the order."""
    return -np.logaddexp(-log_odds, -ceiling)
