"""What two sets hold in common and apart, once source codes stand for what they map to."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from conceptset.audit.concepts import Concept, ConceptList, concept_list
from conceptset.audit.frames import Tabular, columns_of, field_names, frame
from conceptset.audit.translation import Translation, standardized, translate
from conceptset.formats.imported import unknown_ids
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.expression import ConceptSet, resolve

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(slots=True)
class Side:
    """One set. `only` holds standard concepts, and codes that map to none.

    `only_codes` holds its source codes that the other lacks, if both sets list source codes.
    `records` are those after mapping, and `code_records` those under its own source codes.
    `translation` says what the mapping does to each code, and what it gains and loses.
    """

    name: str
    concepts: int
    records: int | None
    mapped_codes: int
    unknown_ids: list[int]
    only: ConceptList
    only_codes: ConceptList
    code_records: int | None
    translation: Translation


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
            code_records=snapshot.total_records(
                members[own][~vocabulary.is_standard[members[own]]]
            ),
            translation=translate(snapshot, members[own], limit=limit),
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
