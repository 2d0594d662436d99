"""Concepts as reports show them: with their details, and their records at this site."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from conceptset.arrays import ABSENT, Ints, Rows
from conceptset.store.snapshot import Snapshot


@dataclass(slots=True)
class Concept:
    """Counts are this site's, and null if under the threshold."""

    concept_id: int
    name: str
    domain: str
    vocabulary: str
    concept_class: str
    code: str
    standard: bool
    valid: bool
    records: int | None
    descendant_records: int | None


@dataclass(slots=True)
class ConceptList:
    """`concepts` are those with most records, and may be fewer than `total`."""

    total: int
    records: int | None
    concepts: list[Concept]


def describe(snapshot: Snapshot, rows: Rows) -> list[Concept]:
    if not len(rows):
        return []
    vocabulary, counts = snapshot.vocabulary, snapshot.counts
    return list(
        map(
            Concept,
            vocabulary.ids[rows].tolist(),
            vocabulary.names(rows),
            vocabulary.domains.of(rows),
            vocabulary.vocabularies.of(rows),
            vocabulary.classes.of(rows),
            vocabulary.codes(rows),
            vocabulary.is_standard[rows].tolist(),
            vocabulary.is_valid[rows].tolist(),
            [count or None for count in counts.records[rows].tolist()],
            [count or None for count in counts.descendant_records[rows].tolist()],
        )
    )


def describe_each(snapshot: Snapshot, groups: Sequence[Rows]) -> list[list[Concept]]:
    """One look-up for all groups, which is far quicker than one each."""
    concepts = iter(describe(snapshot, np.concatenate(groups)) if groups else [])
    return [[next(concepts) for _ in group] for group in groups]


def known_rows(snapshot: Snapshot, ids: Sequence[int] | Ints) -> Rows:
    rows = snapshot.vocabulary.rows(ids)
    return rows[rows != ABSENT]


def concept_list(snapshot: Snapshot, rows: Rows, limit: int | None) -> ConceptList:
    order = np.argsort(-snapshot.counts.records[rows].astype(np.int64), kind="stable")
    shown = describe(snapshot, rows[order[:limit]])
    return ConceptList(len(rows), total_records(snapshot, rows), shown)


def total_records(snapshot: Snapshot, rows: Rows) -> int | None:
    """A record counts under its standard concept and its source code, so the two are not added."""
    records, is_standard = snapshot.counts.records[rows], snapshot.vocabulary.is_standard[rows]
    return int(max(records[is_standard].sum(), records[~is_standard].sum())) or None


def count_text(count: int | None, threshold: int) -> str:
    return f"{count:,}" if count else f"<{threshold}"
