"""Concept-set expressions, and what they resolve to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from conceptset.allowance import check_allowed
from conceptset.arrays import ABSENT, NO_ROWS, Ints, Rows, distinct, joined, positions_in
from conceptset.vocabulary.concepts import Vocabulary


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


def item_row(item: Item) -> tuple[int, bool, bool, bool]:
    """An item as it is stored; `Item(*row)` reads it back."""
    return item.concept_id, item.descendants, item.excluded, item.mapped


def resolve(vocabulary: Vocabulary, items: Sequence[Item]) -> Rows:
    """The rows that an expression holds, ascending, by circe's rules: exclusion always wins."""
    included = expand(vocabulary, [item for item in items if not item.excluded])
    exclusions = [item for item in items if item.excluded]
    if not exclusions:
        return included
    places = positions_in(included, expand(vocabulary, exclusions))
    return np.delete(included, places[places != ABSENT])


def expand(vocabulary: Vocabulary, items: Sequence[Item]) -> Rows:
    """The rows that the items cover, whether they include or exclude them."""
    with_mapped = _with_descendants(vocabulary, [item for item in items if item.mapped])
    rows = _with_descendants(vocabulary, [item for item in items if not item.mapped])
    if len(with_mapped):
        rows = joined([rows, with_mapped, vocabulary.mapped_from.union(with_mapped)])
    check_allowed(len(rows), "concepts in a set")
    return rows


def _with_descendants(vocabulary: Vocabulary, items: Sequence[Item]) -> Rows:
    if not items:
        return NO_ROWS
    rows = vocabulary.rows([item.concept_id for item in items]).astype(np.int32)
    is_known, is_branch = rows != ABSENT, np.array([item.descendants for item in items])
    below = vocabulary.descendants.union(distinct(rows[is_known & is_branch]))
    return joined([rows[is_known], below[vocabulary.is_valid[below]]])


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
