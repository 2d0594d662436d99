"""Concept-set expressions, and what they resolve to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from conceptset.arrays import ABSENT, Rows, distinct
from conceptset.vocabulary.concepts import Vocabulary


@dataclass(frozen=True, slots=True)
class Item:
    concept_id: int
    descendants: bool = False
    excluded: bool = False
    mapped: bool = False


@dataclass(frozen=True, slots=True)
class ConceptSet:
    name: str
    items: tuple[Item, ...]


def resolve(vocabulary: Vocabulary, items: Sequence[Item]) -> Rows:
    """The rows that an expression holds, ascending, by circe's rules: exclusion always wins."""
    included = expand(vocabulary, [item for item in items if not item.excluded])
    excluded = expand(vocabulary, [item for item in items if item.excluded])
    return np.setdiff1d(included, excluded, assume_unique=True)


def expand(vocabulary: Vocabulary, items: Sequence[Item]) -> Rows:
    """The rows that the items cover, whether they include or exclude them."""
    rows = vocabulary.rows([item.concept_id for item in items])
    known = rows != ABSENT
    with_descendants = np.array([item.descendants for item in items], bool)
    with_mapped = np.array([item.mapped for item in items], bool)

    def covered(chosen: np.ndarray) -> Rows:
        below = vocabulary.descendants.union(rows[chosen & with_descendants])
        return distinct(np.concatenate([rows[chosen], below[vocabulary.is_valid[below]]]))

    sources = vocabulary.mapped_from.union(covered(known & with_mapped))
    return distinct(np.concatenate([covered(known), sources]))
