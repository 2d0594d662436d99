"""What two sets hold in common and apart, once source codes stand for what they map to."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from conceptset.arrays import Rows, distinct
from conceptset.audit.concepts import Concept, ConceptList, concept_list
from conceptset.audit.frames import Tabular, columns_of, field_names, frame
from conceptset.formats.imported import ImportedSet, as_imported, unknown_ids
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import ConceptSet, resolve
from conceptset.vocabulary.relations import needs_value
from conceptset.vocabulary.shortest import shortest_expression

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(slots=True)
class Side:
    """One set. `only` holds standard concepts, and codes that map to none.

    `only_codes` holds its source codes that the other lacks, if both sets list source codes.
    """

    name: str
    concepts: int
    records: int | None
    mapped_codes: int
    unknown_ids: list[int]
    only: ConceptList
    only_codes: ConceptList


@dataclass(slots=True, repr=False)
class Comparison(Tabular):
    """`identical` sets resolve to the same concepts; `equivalent` ones do so after mapping."""

    identical: bool
    equivalent: bool
    left: Side
    right: Side
    both: ConceptList
    threshold: int

    def to_frame(self) -> "DataFrame":
        """Every concept after mapping, with the `side` that holds it: left, right or both."""
        lists = {"left": self.left.only, "right": self.right.only, "both": self.both}
        sides = [side for side, listed in lists.items() for _ in listed.concepts]
        concepts = [concept for listed in lists.values() for concept in listed.concepts]
        return frame({"side": sides} | columns_of(concepts, field_names(Concept)))


def compare(
    snapshot: Snapshot, left: ConceptSet, right: ConceptSet, limit: int | None = None
) -> Comparison:
    vocabulary, sets = snapshot.vocabulary, (left, right)
    members = [resolve(vocabulary, each.items) for each in sets]
    standard, codes = zip(*(standardized(vocabulary, rows) for rows in members), strict=True)

    def side(own: int, other: int) -> Side:
        only = np.setdiff1d(standard[own], standard[other], assume_unique=True)
        only_codes = np.setdiff1d(codes[own], codes[other], assume_unique=True)
        return Side(
            name=sets[own].name,
            concepts=len(members[own]),
            records=snapshot.total_records(standard[own]),
            mapped_codes=len(codes[own]),
            unknown_ids=unknown_ids(vocabulary, sets[own]),
            only=concept_list(snapshot, only, limit),
            only_codes=concept_list(snapshot, only_codes if codes[other].size else only[:0], limit),
        )

    first, second = side(0, 1), side(1, 0)
    shared = np.intersect1d(standard[0], standard[1], assume_unique=True)
    # What an unknown concept would add cannot be told, so it must be the same on both sides.
    same_unknown = set(first.unknown_ids) == set(second.unknown_ids)
    return Comparison(
        identical=same_unknown and np.array_equal(members[0], members[1]),
        equivalent=same_unknown and np.array_equal(standard[0], standard[1]),
        left=first,
        right=second,
        both=concept_list(snapshot, shared, limit),
        threshold=snapshot.counts.threshold,
    )


def standardized(vocabulary: Vocabulary, rows: Rows) -> tuple[Rows, Rows]:
    """The rows with each source code replaced by what it maps to, and the codes so replaced."""
    is_code = ~vocabulary.is_standard[rows] & (vocabulary.maps_to.degrees(rows) > 0)
    is_code &= ~needs_value(vocabulary, rows)
    targets = vocabulary.maps_to.union(rows[is_code])
    return distinct(np.concatenate([rows[~is_code], targets])), rows[is_code]


def as_standard(vocabulary: Vocabulary, concept_set: ConceptSet) -> ImportedSet:
    """A short expression of the set with its source codes mapped. One that maps to none stays."""
    rows = standardized(vocabulary, resolve(vocabulary, concept_set.items))[0]
    return replace(as_imported(concept_set), items=shortest_expression(vocabulary, rows))
