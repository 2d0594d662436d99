"""What the stored counts of single concepts say of a whole set."""

import numpy as np

from conceptset.arrays import Rows, among
from conceptset.counts import Counts
from conceptset.vocabulary.concepts import Vocabulary


def total_records(vocabulary: Vocabulary, counts: Counts, rows: Rows) -> int | None:
    """A record counts under its standard concept and its source code, so those aren't added."""
    records, is_standard = counts.records[rows], vocabulary.is_standard[rows]
    is_mapped = ~is_standard & (vocabulary.maps_to.degrees(rows) > 0)
    twice = min(records[is_standard].sum(), records[is_mapped].sum())
    return int(records.sum() - twice) or None


def least_persons(vocabulary: Vocabulary, counts: Counts, members: Rows) -> int | None:
    """Persons do not add up, so this is a lower bound: the largest concept, or whole branch."""
    most = int(counts.persons[members].max(initial=0))
    heads = members[counts.descendant_persons[members] > most]
    owners, below = vocabulary.descendants.pairs(heads)
    is_whole = np.bincount(owners[~among(members, below)], minlength=len(heads)) == 0
    return int(counts.descendant_persons[heads[is_whole]].max(initial=most)) or None
