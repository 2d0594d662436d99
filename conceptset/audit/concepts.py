"""Concepts as reports show them: with their details, and their records at this site."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from conceptset.arrays import ABSENT, Ints, Rows
from conceptset.counts import shown_counts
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


def concept_columns(snapshot: Snapshot, rows: Rows) -> dict[str, list[Any]]:
    """The fields of `Concept`, in its order."""
    vocabulary, counts = snapshot.vocabulary, snapshot.counts
    return {
        "concept_id": vocabulary.ids[rows].tolist(),
        "name": vocabulary.names(rows),
        "domain": vocabulary.domains.of(rows),
        "vocabulary": vocabulary.vocabularies.of(rows),
        "concept_class": vocabulary.classes.of(rows),
        "code": vocabulary.codes(rows),
        "standard": vocabulary.is_standard[rows].tolist(),
        "valid": vocabulary.is_valid[rows].tolist(),
        "records": shown_counts(counts.records[rows]),
        "descendant_records": shown_counts(counts.descendant_records[rows]),
    }


def describe(snapshot: Snapshot, rows: Rows) -> list[Concept]:
    return list(map(Concept, *concept_columns(snapshot, rows).values())) if len(rows) else []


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
    return ConceptList(len(rows), snapshot.total_records(rows), shown)


def count_text(count: int | None, threshold: int) -> str:
    return f"{count:,}" if count else f"<{threshold}"
