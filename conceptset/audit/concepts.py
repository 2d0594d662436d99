"""Concepts as reports show them: with their details, and their records at this site."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from conceptset.arrays import ABSENT, Ints, Rows
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.codes import split_code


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


def search(
    snapshot: Snapshot, text: str, domains: Sequence[str] | None, standard_only: bool, limit: int
) -> Rows:
    """What a person is shown: the concepts with these words or, failing any, with this meaning."""
    vocabulary, wanted = snapshot.vocabulary, snapshot.vocabulary.domains_named(domains or ())
    rows = snapshot.search.ranked(
        text,
        snapshot.counts.descendant_records,
        domains=wanted,
        standard_only=standard_only,
        code_prefixes=True,
        limit=limit,
    )
    # A code that is not found is no phrase to be understood.
    if len(rows) or not re.search(r"[^\W\d_]{3}", split_code(vocabulary, text)[0]):
        return rows
    from conceptset.expansion.phrases import paraphrases  # The encoder is slow to load.

    rows = paraphrases(snapshot, text, rows)
    return (rows[vocabulary.domains.among(rows, wanted)] if wanted else rows)[:limit]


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


def shown_counts(counts: Ints) -> list[int | None]:
    return [count or None for count in counts.tolist()]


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
    return ConceptList(len(rows), total_records(snapshot, rows), shown)


def total_records(snapshot: Snapshot, rows: Rows) -> int | None:
    """A record counts under its standard concept and its source code, so the two are not added."""
    records, is_standard = snapshot.counts.records[rows], snapshot.vocabulary.is_standard[rows]
    return int(max(records[is_standard].sum(), records[~is_standard].sum())) or None


def count_text(count: int | None, threshold: int) -> str:
    return f"{count:,}" if count else f"<{threshold}"
