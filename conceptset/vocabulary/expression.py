"""Concept-set expressions, and what they resolve to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from conceptset.allowance import check_allowed
from conceptset.arrays import ABSENT, NO_ROWS, Ints, Rows, joined, positions_in
from conceptset.vocabulary.concepts import Vocabulary

#: So few are simply put end to end, though they may overlap.
FEW_BRANCHES = 8


@dataclass(frozen=True, slots=True, order=True)
class Item:
    concept_id: int
    descendants: bool = False
    excluded: bool = False
    mapped: bool = False


@dataclass(frozen=True, slots=True)
class ConceptSet:
    name: str
    items: tuple[Item, ...]


#: The items that the vocabulary knows, each with its row.
Found = list[tuple[Item, int]]


def item_row(item: Item) -> tuple[int, bool, bool, bool]:
    """An item as it is stored; `Item(*row)` reads it back."""
    return item.concept_id, item.descendants, item.excluded, item.mapped


def resolve(vocabulary: Vocabulary, items: Sequence[Item]) -> Rows:
    """The rows that an expression holds, ascending, by circe's rules: exclusion always wins."""
    return resolve_known(vocabulary, known_items(vocabulary, items))


def resolve_known(vocabulary: Vocabulary, found: Found) -> Rows:
    included = _expanded(vocabulary, [each for each in found if not each[0].excluded])
    exclusions = [each for each in found if each[0].excluded]
    if not exclusions:
        return included
    stays = np.ones(len(included) + 1, bool)  # ABSENT is the spare place at the end.
    stays[positions_in(included, _expanded(vocabulary, exclusions))] = False
    return included[stays[:-1]]


def expand(vocabulary: Vocabulary, items: Sequence[Item]) -> Rows:
    """The rows that the items cover, whether they include or exclude them."""
    return _expanded(vocabulary, known_items(vocabulary, items))


def known_items(vocabulary: Vocabulary, items: Sequence[Item]) -> Found:
    rows = vocabulary.rows([item.concept_id for item in items]).tolist()
    return [(item, row) for item, row in zip(items, rows, strict=True) if row != ABSENT]


def _expanded(vocabulary: Vocabulary, found: Found) -> Rows:
    rows = _with_descendants(vocabulary, [each for each in found if not each[0].mapped])
    if mapped := [each for each in found if each[0].mapped]:
        targets = _with_descendants(vocabulary, mapped)
        rows = joined([rows, targets, vocabulary.mapped_from.union(targets)])
    check_allowed(len(rows), "concepts in a set")
    return rows


def _with_descendants(vocabulary: Vocabulary, found: Found) -> Rows:
    if not found:
        return NO_ROWS
    tops = list({row for item, row in found if item.descendants})
    if len(tops) > FEW_BRANCHES:
        below = vocabulary.descendants.union(np.array(tops))
    else:
        below = np.concatenate([NO_ROWS, *map(vocabulary.descendants.of, tops)])
    own = np.array([row for _, row in found], np.int32)
    return joined([own, below[vocabulary.is_valid.take(below)]])


def coverage(vocabulary: Vocabulary, items: Sequence[Item]) -> tuple[Ints, Rows]:
    """For every row that an item covers: the position of the item, and the row. Pairs repeat."""
    rows = vocabulary.rows([item.concept_id for item in items])
    known = np.flatnonzero(rows != ABSENT)
    owners, covered = known, rows[known].astype(np.int32)

    if (branches := known[np.array([item.descendants for item in items], bool)[known]]).size:
        above, below = vocabulary.descendants.pairs(rows[branches])
        valid = vocabulary.is_valid[below]
        owners = np.concatenate([owners, branches[above[valid]]])
        covered = np.concatenate([covered, below[valid]])

    if any(with_mapped := [item.mapped for item in items]):
        targets = np.flatnonzero(np.array(with_mapped)[owners])
        links = len(covered) + int(vocabulary.mapped_from.degrees(covered[targets]).sum())
        check_allowed(links, "links between concepts")
        reached, sources = vocabulary.mapped_from.pairs(covered[targets])
        owners = np.concatenate([owners, owners[targets[reached]]])
        covered = np.concatenate([covered, sources])
    return owners, covered
