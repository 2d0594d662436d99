"""Concepts as a tree that reads top to bottom, each under one of its ancestors."""

from collections.abc import Iterator

import numpy as np

from conceptset.arrays import ABSENT, Flags, Ints, Numbers, Rows, group_max, positions_in
from conceptset.vocabulary.concepts import Vocabulary


class Tree:
    """Each of `rows` hangs under its nearest ancestor in the same group. Group ABSENT is flat."""

    def __init__(self, vocabulary: Vocabulary, rows: Rows, groups: Ints, is_member: Flags) -> None:
        owners, slots = vocabulary.ancestors.slots(rows)
        above = positions_in(rows, vocabulary.ancestors.targets[slots])
        # A true ancestor has more descendants, which rules out the row itself and any cycle.
        sizes = vocabulary.descendants.degrees(rows)
        fits = (above != ABSENT) & (groups[above] == groups[owners]) & (groups[owners] != ABSENT)
        fits &= sizes[above] > sizes[owners]
        owners, above, levels = owners[fits], above[fits], vocabulary.ancestor_levels[slots[fits]]
        is_nearest = levels <= -group_max(owners, -levels, len(rows))[owners]
        owners, above = owners[is_nearest], above[is_nearest]
        # Of several parents, one that shares the row's fate keeps a left-out branch in one piece.
        order = np.lexsort((sizes[above], is_member[above] != is_member[owners], owners))
        placed, first = np.unique(owners[order], return_index=True)
        self._parents = np.full(len(rows), ABSENT)
        self._parents[placed] = above[order][first]

        # Every pair of a position and one above it in the tree.
        self._lower, self._upper = map(np.concatenate, zip(*self._climb(), strict=True))
        self.depths: Ints = np.bincount(self._lower, minlength=len(rows))
        self.below = self.count_below(np.ones(len(rows), bool))

    def count_below(self, flags: Flags) -> Ints:
        return np.bincount(self._upper[flags[self._lower]], minlength=len(flags))

    def reading_order(self, *keys: Numbers) -> Ints:
        """The positions, each followed by those under it. Siblings are sorted by the keys."""
        siblings = np.lexsort((*reversed(keys), self._parents))
        parents, sizes = self._parents[siblings], 1 + self.below[siblings]
        starts = np.cumsum(sizes) - sizes
        # How many lines an elder sibling's branches put before each.
        offsets = np.empty_like(starts)
        offsets[siblings] = starts - starts[np.searchsorted(parents, parents)]
        inherited = np.bincount(self._lower, offsets[self._upper], len(offsets))
        return np.argsort(offsets + inherited + self.depths)

    def _climb(self) -> Iterator[tuple[Ints, Ints]]:
        lower = upper = np.arange(len(self._parents))
        yield lower[:0], upper[:0]  # An empty tree has its pairs too.
        while len(lower):
            goes_on = self._parents[upper] != ABSENT
            lower, upper = lower[goes_on], self._parents[upper[goes_on]]
            yield lower, upper
