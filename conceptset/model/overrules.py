"""Where something knows better than the model: the hierarchy, the library, or the title."""

import numpy as np

from conceptset.arrays import Flags, Floats, among
from conceptset.model.anchors import Anchor
from conceptset.model.case import Case
from conceptset.model.growth import MEMBER, OUT_OF_REACH

#: Log odds of a decision that is settled, though an answer can still undo it.
SETTLED = 5.0
#: What a library set lacks, or a title rules out, is still worth a reviewer's look.
UNLIKELY = -3.0
#: A concept that has this share of the words of a phrase is what the phrase means.
SAME_WORDS = 0.9


def follow_hierarchy(log_odds: Floats, is_unknown: Flags) -> Floats:
    """Where the model has seen no such sets: keep every descendant, and let no branch in."""
    overruled = log_odds.copy()
    overruled[is_unknown, OUT_OF_REACH] = _at_most(log_odds[is_unknown, OUT_OF_REACH] - 2, -SETTLED)
    overruled[is_unknown, MEMBER] = SETTLED
    return overruled


def follow_library(log_odds: Floats, case: Case, anchor: Anchor) -> Floats:
    """Give the library set back. If the request amends it, the model may add to it."""
    is_member = among(anchor.members, case.candidates.rows)
    overruled = np.where(is_member[:, None], SETTLED, _at_most(log_odds, UNLIKELY))
    if anchor.is_amended:
        is_free = ~is_member & ~case.candidates.is_inside
        overruled[is_free] = log_odds[is_free]
    return overruled


def follow_title(log_odds: Floats, case: Case) -> Floats:
    """What the name or description rules out in so many words stays out."""
    is_ruled_out = case.features["ruled_out_words"] > SAME_WORDS
    return np.where(is_ruled_out[:, None], _at_most(log_odds, UNLIKELY), log_odds)


def _at_most(log_odds: Floats, ceiling: float) -> Floats:
    """A soft minimum, which keeps the order."""
    return -np.logaddexp(-log_odds, -ceiling)
