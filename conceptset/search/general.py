"""Puts the general concept before its subtypes, when a search has no exact match."""

import re

import numpy as np

from conceptset.arrays import Ints, Rows
from conceptset.vocabulary.concepts import Vocabulary

#: A branch must hold this share of the hits. Unless it is one, they must fill as much of it.
_MIN_SHARE = 0.4
_MIN_HITS = 3
_JOINED = re.compile(r"\b(and|or)\b", re.IGNORECASE)


def general_concept(vocabulary: Vocabulary, text: str, hits: Rows, above: Rows) -> int:
    """The row to show first: the best hit, or one of the concepts `above` it."""
    names = vocabulary.names(above)
    for row, name in zip(above.tolist(), names, strict=True):
        if "".join(word[0] for word in name.upper().split()) == text.upper():
            return row

    # "This and that" is wider than either of the two.
    above = above[(above == hits[0]) | np.array([not _JOINED.search(n) for n in names], bool)]
    standard = hits[vocabulary.is_standard[hits]]
    held = _occurrences(above, vocabulary.ancestors.pairs(standard)[1])
    sizes = vocabulary.descendants.degrees(above)
    holds_many = held >= max(_MIN_HITS, _MIN_SHARE * len(standard))
    if len(matching := hits[np.isin(hits, above[holds_many])]):
        return int(matching[0])
    overlap = (holds_many & (held >= _MIN_SHARE * sizes)) * held / (sizes + len(standard))
    return int(above[overlap.argmax()] if overlap.any() else hits[0])


def _occurrences(rows: Rows, found: Rows) -> Ints:
    ordered = np.sort(found)
    return np.searchsorted(ordered, rows, side="right") - np.searchsorted(ordered, rows)
