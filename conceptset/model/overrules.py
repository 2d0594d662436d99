"""Where something knows better than the model: the hierarchy, the library, or the title."""

import numpy as np

from conceptset.arrays import Floats, among
from conceptset.model.anchors import Anchor
from conceptset.model.case import Case
from conceptset.model.growth import MEMBER, OUT_OF_REACH
from conceptset.vocabulary.concepts import Vocabulary

#: Log odds of a decision that is settled, though an answer can still undo it.
SETTLED = 5.0
#: What a library set lacks is still worth a reviewer's look.
UNLIKELY = -3.0
#: The least for a concept that the title names. Library sets hold two in three of those.
NAMED = 0.7


def overrule(
    vocabulary: Vocabulary,
    case: Case,
    log_odds: Floats,
    known_domains: list[str],
    anchor: Anchor | None = None,
) -> Floats:
    rows, log_odds = case.candidates.rows, log_odds.copy()

    # Where the model has seen no such sets: keep every descendant, and let no branch in.
    is_unknown = ~vocabulary.domains.among(rows, known_domains)
    is_unknown |= not vocabulary.domains.among(case.brief.seeds, known_domains).any()
    log_odds[is_unknown, OUT_OF_REACH] = _at_most(log_odds[is_unknown, OUT_OF_REACH] - 2, -SETTLED)
    log_odds[is_unknown, MEMBER] = SETTLED

    log_odds[case.is_named_outright] = np.maximum(log_odds[case.is_named_outright], NAMED)

    if anchor:
        log_odds = _at_most(log_odds, UNLIKELY)
        log_odds[among(anchor.members, rows)] = SETTLED

    if anchor is None or anchor.is_amended:
        log_odds[case.is_ruled_out] = _at_most(log_odds[case.is_ruled_out], -SETTLED)
    return log_odds


def _at_most(log_odds: Floats, ceiling: float) -> Floats:
    """A soft minimum, which keeps the order."""
    return -np.logaddexp(-log_odds, -ceiling)
