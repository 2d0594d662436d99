"""Edits to an expression that move the concepts asked for, and leave its other items alone."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from conceptset.arrays import Flags, Rows, among, distinct
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item, coverage, expand, resolve
from conceptset.vocabulary.shortest import whole_branches


def with_concepts(vocabulary: Vocabulary, items: Sequence[Item], rows: Rows) -> tuple[Item, ...]:
    """The items, changed so that the set also holds these ascending rows."""
    if not len(joining := rows[~among(resolve(vocabulary, items), rows)]):
        return tuple(items)
    # No inclusion can overrule an exclusion, so what is left of one is spelled out.
    is_lifted = _touch(vocabulary, items, joining) & _are_excluded(items)
    kept = list(compress(items, ~is_lifted))
    included = expand(vocabulary, [item for item in kept if not item.excluded])
    kept += _covering(vocabulary, rows, joining[~among(included, joining)], excluded=False)
    barred = np.setdiff1d(expand(vocabulary, list(compress(items, is_lifted))), rows)
    exposed = np.intersect1d(barred, resolve(vocabulary, kept))
    return (*kept, *_covering(vocabulary, barred, exposed, excluded=True))


def without_concepts(vocabulary: Vocabulary, items: Sequence[Item], rows: Rows) -> tuple[Item, ...]:
    """The items, changed so that the set holds none of these ascending rows."""
    members = resolve(vocabulary, items)
    is_spent = _touch(vocabulary, items, np.intersect1d(members, rows)) & ~_are_excluded(items)
    is_spent &= ~_touch(vocabulary, items, np.setdiff1d(members, rows))
    kept = list(compress(items, ~is_spent))
    left = np.intersect1d(resolve(vocabulary, kept), rows)
    return (*kept, *_covering(vocabulary, rows, left, excluded=True))


def _covering(vocabulary: Vocabulary, allowed: Rows, needed: Rows, *, excluded: bool) -> list[Item]:
    """Items that cover the rows needed, and none but those allowed."""
    items = whole_branches(vocabulary, allowed, excluded=excluded) if len(needed) else []
    return list(compress(items, _touch(vocabulary, items, needed)))


def _touch(vocabulary: Vocabulary, items: Sequence[Item], rows: Rows) -> Flags:
    owners, covered = coverage(vocabulary, items)
    return among(distinct(owners[among(rows, covered)]), np.arange(len(items)))


def _are_excluded(items: Sequence[Item]) -> Flags:
    return np.array([item.excluded for item in items], bool)
