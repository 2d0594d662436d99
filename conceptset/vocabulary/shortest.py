"""Short expressions for a given set of concepts.

The shortest one is a set-cover problem, so this is a heuristic, though a tree gets the shortest.
Only its choice of branches is a guess: the other items follow from it, so it is always exact.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import TypeVar

import numpy as np

from conceptset.arrays import ABSENT, Flags, Ints, Rows, distinct, positions_in
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import ConceptSet, Item, coverage, expand, resolve

_Set = TypeVar("_Set", bound=ConceptSet)

#: Past so many pairs of a member and its descendant, the largest branches are looked at first.
MANY_PAIRS, LARGE_BRANCHES = 500_000, 5_000


def shortest_expression(vocabulary: Vocabulary, rows: Rows) -> tuple[Item, ...]:
    """Items that resolve to exactly `rows`. Only members are ever included."""
    members = _Branches(vocabulary, distinct(np.asarray(rows, np.int64)))
    heads, singles = members.cover(members.is_whole)
    if (partial := _worth_exclusions(members, np.concatenate([heads, singles]))).any():
        other_heads, other_singles = members.cover(members.is_whole | partial)
        surplus = members.exclusions(np.isin(members.heads, other_heads))
        exclusions = _items(vocabulary, *surplus, excluded=True)
        if len(other_heads) + len(other_singles) + len(exclusions) < len(heads) + len(singles):
            return (*_items(vocabulary, other_heads, other_singles, excluded=False), *exclusions)
    return tuple(_items(vocabulary, heads, singles, excluded=False))


def whole_branches(vocabulary: Vocabulary, rows: Rows, *, excluded: bool) -> list[Item]:
    """Items that cover exactly these ascending rows, and need no exclusion among them."""
    members = _Branches(vocabulary, np.asarray(rows, np.int64))
    return _items(vocabulary, *members.cover(members.is_whole), excluded=excluded)


def optimize(vocabulary: Vocabulary, items: Sequence[Item]) -> tuple[Item, ...]:
    """The same concepts in no more items. The author's items stay unless others are fewer."""
    rows = resolve(vocabulary, items)
    choices = (items, shortest_expression(vocabulary, rows))
    shorter = min((_without_idle_items(vocabulary, choice, rows) for choice in choices), key=len)
    # What this vocabulary lacks cannot be judged idle, and may matter at another site.
    unknown = compress(items, vocabulary.rows([item.concept_id for item in items]) == ABSENT)
    return (*shorter, *sorted(set(unknown)))


def optimized(vocabulary: Vocabulary, concept_set: _Set) -> _Set:
    return replace(concept_set, items=optimize(vocabulary, concept_set.items))


class _Branches:
    """The members of a set that have descendants, largest first, and what each of them covers."""

    def __init__(self, vocabulary: Vocabulary, rows: Rows) -> None:
        self.vocabulary, self.rows = vocabulary, rows
        sizes = vocabulary.descendants.degrees(rows)
        self.heads = rows[sizes > 1][np.argsort(-sizes[sizes > 1], kind="stable")]
        if sizes.sum() > MANY_PAIRS:
            self.heads = _without_covered(vocabulary, self.heads, rows)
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
        return _places(self.vocabulary, self.rows, rows)

    def count(self, pairs: Flags) -> Ints:
        """How many of the marked pairs each head has."""
        return np.bincount(self.owners[pairs], minlength=len(self.heads))

    def exclusions(self, taken: Flags) -> tuple[Rows, Rows]:
        """The branches and the single concepts to exclude, if these heads are taken whole."""
        surplus = distinct(self.below[taken[self.owners] & self.is_outside])
        outsiders = _Branches(self.vocabulary, surplus)
        is_member = self.place(outsiders.below) != ABSENT
        is_useful = outsiders.sizes - outsiders.outsiders > 1
        return outsiders.cover(is_useful & (outsiders.count(is_member) == 0))

    def cover(self, allowed: Flags) -> tuple[Rows, Rows]:
        """The largest allowed head over each member, and the members that have none."""
        pairs = allowed[self.owners] & ~self.is_outside
        largest = np.full(len(self.rows), len(self.heads))
        np.minimum.at(largest, self.places[pairs], self.owners[pairs])
        alone = largest == len(self.heads)
        return np.sort(self.heads[distinct(largest[~alone])]), self.rows[alone]


def _without_covered(vocabulary: Vocabulary, heads: Rows, members: Rows) -> Rows:
    """The heads, less those under a large branch that is wholly in the set."""
    is_outside, is_covered = vocabulary.is_valid.copy(), np.zeros(len(vocabulary), bool)
    is_outside[members] = False
    for head in heads[:LARGE_BRANCHES]:
        if not is_covered[head] and not is_outside[below := vocabulary.descendants.of(head)].any():
            is_covered[below[vocabulary.is_valid[below]]] = True
            is_covered[head] = False
    # Ancestry is not quite transitive, so a covered head may be over a member that is not.
    is_covered[vocabulary.ancestors.union(members[~is_covered[members]])] = False
    return heads[~is_covered[heads]]


def _worth_exclusions(members: _Branches, listed: Rows) -> Flags:
    """The heads that replace more of the `listed` items than they need exclusions."""
    vocabulary, heads = members.vocabulary, members.heads
    if not members.outsiders.any():
        return np.zeros(len(heads), bool)
    # Counting children first spares a walk under a huge concept that has few members.
    parents, children = vocabulary.children.pairs(heads)
    left_out = vocabulary.is_valid[children] & (members.place(children) == ABSENT)
    at_least = np.maximum(np.bincount(parents[left_out], minlength=len(heads)), 1)
    hopeful = (members.outsiders > 0) & (members.sizes - members.outsiders > at_least + 1)
    if not hopeful.any():
        return hopeful

    pairs = hopeful[members.owners]
    owners, below = members.owners[pairs], members.below[pairs]
    exclusions = np.concatenate(members.exclusions(hopeful))

    def smallest_over(rows: Rows, among: Flags | slice = slice(None)) -> Ints:
        order = np.argsort(rows)
        places = _places(vocabulary, rows[order], below[among])
        smallest = np.full(len(rows), ABSENT)
        np.maximum.at(smallest, order[places[places != ABSENT]], owners[among][places != ABSENT])
        return smallest

    # Each item counts for one head and that head's one parent, as if this were a tree.
    gains = np.bincount(smallest_over(listed) + 1, minlength=len(heads) + 1)[1:]
    gains -= np.bincount(smallest_over(exclusions), minlength=len(heads))
    return _best_of_nested(hopeful, gains, smallest_over(heads, below != heads[owners]))


def _best_of_nested(hopeful: Flags, own_gains: Ints, parents: Ints) -> Flags:
    """The heads that save at least as much as the best choice of heads under them."""
    chosen, gains, saved_below = np.zeros_like(hopeful), own_gains.tolist(), [0] * len(hopeful)
    heads = np.flatnonzero(hopeful)[::-1]
    for head, parent in zip(heads.tolist(), parents[heads].tolist(), strict=True):
        saving = gains[head] - 1
        chosen[head] = saving >= max(saved_below[head], 1)
        if parent != ABSENT:
            gains[parent] += gains[head]
            saved_below[parent] += max(saving, saved_below[head])
    return chosen


def _places(vocabulary: Vocabulary, ascending: Rows, rows: Rows) -> Ints:
    """Like `positions_in`, but by a table once there are enough rows to pay for one."""
    if len(rows) < len(vocabulary) // 50:
        return positions_in(ascending, rows)
    places = np.full(len(vocabulary), ABSENT, np.int32)
    places[ascending] = np.arange(len(ascending))
    return places[rows]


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
