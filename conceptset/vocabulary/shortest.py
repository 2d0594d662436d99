"""Short expressions for a given set of concepts.

The shortest one is a set-cover problem, so this is a heuristic, though a tree gets the shortest.
Only its choice of branches is a guess: the other items follow from it, so it is always exact.
"""

from collections.abc import Sequence

import numpy as np

from conceptset.arrays import ABSENT, Flags, Ints, Rows, distinct, positions_in
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item, coverage, expand, resolve


def shortest_expression(vocabulary: Vocabulary, rows: Rows) -> tuple[Item, ...]:
    """Items that resolve to exactly `rows`. Only members are ever included."""
    members = _Branches(vocabulary, distinct(np.asarray(rows, np.int64)))
    heads, singles = members.cover(members.is_whole)
    if (partial := _worth_exclusions(members, np.concatenate([heads, singles]))).any():
        other_heads, other_singles = members.cover(members.is_whole | partial)
        taken = np.isin(members.heads, other_heads)[members.owners]
        outsiders = _Branches(vocabulary, distinct(members.below[taken & members.is_outside]))
        exclusions = _items(vocabulary, *outsiders.cover(outsiders.avoids(members)), excluded=True)
        if len(other_heads) + len(other_singles) + len(exclusions) < len(heads) + len(singles):
            return (*_items(vocabulary, other_heads, other_singles, excluded=False), *exclusions)
    return tuple(_items(vocabulary, heads, singles, excluded=False))


def optimize(vocabulary: Vocabulary, items: Sequence[Item]) -> tuple[Item, ...]:
    """The same concepts in no more items. The author's items stay unless others are fewer."""
    rows = resolve(vocabulary, items)
    choices = (items, shortest_expression(vocabulary, rows))
    return min((_without_idle_items(vocabulary, choice, rows) for choice in choices), key=len)


class _Branches:
    """The members of a set that have descendants, largest first, and what each of them covers."""

    def __init__(self, vocabulary: Vocabulary, rows: Rows) -> None:
        self.vocabulary, self.rows = vocabulary, rows
        sizes = vocabulary.descendants.degrees(rows)
        self.heads = rows[sizes > 1][np.argsort(-sizes[sizes > 1], kind="stable")]
        owners, below = vocabulary.descendants.pairs(self.heads)
        if not (kept := vocabulary.is_valid[below]).all():
            kept |= below == self.heads[owners]
            owners, below = owners[kept], below[kept]
        #: One entry for each pair of a head (by position) and a row that it covers.
        self.owners, self.below = owners, below
        self.places = self.place(below)
        self.is_outside = self.places == ABSENT
        self.sizes = np.diff(np.searchsorted(owners, np.arange(len(self.heads) + 1)))
        self.outsiders = self.count(self.is_outside)
        self.is_whole = (self.outsiders == 0) & (self.sizes > 1)

    def place(self, rows: Rows) -> Ints:
        """The position of each row among the members, or ABSENT."""
        if len(rows) < len(self.vocabulary) // 50:
            return positions_in(self.rows, rows)
        places = np.full(len(self.vocabulary), ABSENT, np.int32)
        places[self.rows] = np.arange(len(self.rows))
        return places[rows]

    def count(self, pairs: Flags) -> Ints:
        """How many of the marked pairs each head has."""
        return np.bincount(self.owners[pairs], minlength=len(self.heads))

    def avoids(self, other: "_Branches") -> Flags:
        """Which heads can be excluded with their descendants at no loss to the other set."""
        strays = self.is_outside.copy()
        strays[strays] = other.place(self.below[strays]) != ABSENT
        return (self.count(strays) == 0) & (self.sizes - self.outsiders > 1)

    def cover(self, allowed: Flags) -> tuple[Rows, Rows]:
        """The largest allowed head over each member, and the members that have none."""
        pairs = allowed[self.owners] & ~self.is_outside
        largest = np.full(len(self.rows), len(self.heads))
        np.minimum.at(largest, self.places[pairs], self.owners[pairs])
        alone = largest == len(self.heads)
        return np.sort(self.heads[distinct(largest[~alone])]), self.rows[alone]


def _worth_exclusions(members: _Branches, listed: Rows) -> Flags:
    """The heads that replace more of the `listed` items than they need exclusions."""
    vocabulary, heads, owners = members.vocabulary, members.heads, members.owners
    chosen = np.zeros(len(heads), bool)
    if not members.outsiders.any():
        return chosen
    is_listed = np.zeros(len(members.rows), bool)
    is_listed[members.place(listed)] = True
    replaced = members.count(is_listed[members.places] & ~members.is_outside) - 1

    # Counting children first spares a walk under a huge concept that has few members.
    parents, children = vocabulary.children.pairs(heads)
    left_out = vocabulary.is_valid[children] & (members.place(children) == ABSENT)
    at_least = np.bincount(parents[left_out], minlength=len(heads))
    hopeful = (members.outsiders > 0) & (replaced > np.maximum(at_least, 1))
    if not hopeful.any():
        return chosen

    strays = hopeful[owners] & members.is_outside
    outsiders = _Branches(vocabulary, distinct(members.below[strays]))
    exclusions = np.concatenate(outsiders.cover(outsiders.avoids(members)))
    strays[strays] = np.isin(members.below[strays], exclusions)
    savings = np.where(hopeful, replaced - members.count(strays), 0)
    return _best_of_nested(members, savings)


def _best_of_nested(members: _Branches, savings: Ints) -> Flags:
    """The heads that save at least as much as the best choice of heads under them."""
    saving = np.flatnonzero(savings > 0)
    rank = np.full(len(members.rows), ABSENT)
    rank[members.place(members.heads[saving])] = saving
    pairs = (savings > 0)[members.owners] & ~members.is_outside
    above, below = members.owners[pairs], rank[members.places[pairs]]
    nearest = np.full(len(savings), ABSENT)
    np.maximum.at(nearest, below[below > above], above[below > above])

    chosen, saved_below = np.zeros(len(savings), bool), np.zeros(len(savings), np.int64)
    for head in saving[::-1].tolist():
        chosen[head] = savings[head] >= saved_below[head]
        if nearest[head] != ABSENT:
            saved_below[nearest[head]] += max(savings[head], saved_below[head])
    return chosen


def _items(vocabulary: Vocabulary, heads: Rows, singles: Rows, *, excluded: bool) -> list[Item]:
    return [
        Item(concept_id, descendants, excluded)
        for rows, descendants in ((heads, True), (singles, False))
        for concept_id in vocabulary.ids[rows].tolist()
    ]


def _without_idle_items(
    vocabulary: Vocabulary, items: Sequence[Item], rows: Rows
) -> tuple[Item, ...]:
    ordered = sorted(set(items), key=lambda i: (not i.descendants, i.concept_id, i.mapped))
    included = _needed(vocabulary, [item for item in ordered if not item.excluded], rows)
    surplus = np.setdiff1d(expand(vocabulary, included), rows, assume_unique=True)
    return (*included, *_needed(vocabulary, [item for item in ordered if item.excluded], surplus))


def _needed(vocabulary: Vocabulary, items: list[Item], rows: Rows) -> list[Item]:
    """The items that, for one of the rows, are the largest to cover it."""
    owners, covered = coverage(vocabulary, items)
    places = positions_in(rows, covered)
    by_size = np.argsort(-np.bincount(owners, minlength=len(items)), kind="stable")
    largest = np.full(len(rows), len(items))
    np.minimum.at(largest, places[places != ABSENT], np.argsort(by_size)[owners[places != ABSENT]])
    return [items[index] for index in np.sort(by_size[distinct(largest)]).tolist()]
