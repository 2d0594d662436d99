"""Where something knows better than the model: the hierarchy, the library, or the title."""

import numpy as np

from conceptset.arrays import Floats, among
from conceptset.model.anchors import Anchor
from conceptset.model.case import Case
from conceptset.model.growth import DROPPED, MEMBER, OUT_OF_REACH
from conceptset.vocabulary.concepts import Vocabulary

#: Log odds of a decision that is settled, though an answer can still undo it.
SETTLED = 5.0
#: What a library set lacks, or a title does not ask for, is still worth a reviewer's look.
UNLIKELY = -3.0
#: Added for a concept that the title names. Library sets hold three in four of those.
NAMED = 1.0


def overrule(
    vocabulary: Vocabulary,
    case: Case,
    log_odds: Floats,
    known_domains: list[str],
    anchor: Anchor | None = None,
) -> Floats:
    rows, log_odds = case.candidates.rows, log_odds.copy()

    log_odds[case.is_named_outright] += NAMED
    if (is_beside := case.is_beside_subtype).any():
        # The subtype may lie under descendants that are left out.
        is_subtype = case.candidates.is_inside & ~is_beside
        log_odds[is_subtype, DROPPED] = log_odds[is_subtype, MEMBER]
        log_odds[is_beside] = _at_most(log_odds[is_beside], UNLIKELY)

    # Where the model has seen no such sets: keep every descendant, and add only what is named.
    is_unknown = ~vocabulary.domains.among(rows, known_domains)
    is_unknown |= not vocabulary.domains.among(case.brief.seeds, known_domains).any()
    log_odds[is_unknown, OUT_OF_REACH] = _at_most(log_odds[is_unknown, OUT_OF_REACH] - 2, -SETTLED)
    log_odds[is_unknown, MEMBER] = SETTLED
    log_odds[is_unknown & case.is_named_outright, OUT_OF_REACH] = NAMED

    if anchor:
        log_odds = _at_most(log_odds, UNLIKELY)
        log_odds[among(anchor.members, rows)] = SETTLED

    if anchor is None or anchor.is_amended:
        log_odds[case.is_ruled_out] = _at_most(log_odds[case.is_ruled_out], -SETTLED)
    return log_odds


def _at_most(log_odds: Floats, ceiling: float) -> Floats:
    """A soft minimum, which keeps the order."""
    return -np.logaddexp(-log_odds, -ceiling)
