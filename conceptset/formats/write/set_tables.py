"""A set as it is written: the tables that several formats, and a study's appendix, share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from conceptset.arrays import ABSENT, Ints, Rows, among
from conceptset.counts import Counts
from conceptset.fields import Json
from conceptset.formats.imported import UNNAMED, WRITTEN_BY, ImportedSet
from conceptset.formats.provenance import Provenance
from conceptset.formats.workbooks import Cell
from conceptset.formats.write.atlas import expression_json
from conceptset.formats.write.scripts import one_line
from conceptset.totals import least_persons, total_records
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item, coverage, resolve
from conceptset.vocabulary.source_codes import are_codes, local_codes, with_sources

_CONCEPT_TITLES = ("Concept ID", "Concept Code", "Concept Name")
EXPRESSION_TITLES = (
    *_CONCEPT_TITLES,
    *("Domain", "Vocabulary", "Standard Concept", "Exclude", "Descendants", "Mapped"),
)
MEMBER_TITLES = (*_CONCEPT_TITLES, "Concept Class ID", "Domain", "Vocabulary")
LEAST_PERSONS = "Persons (lower bound)"
_DECISION_TITLES = (
    *("Concept ID", "Concept Name", "Decision", "Covers", "In The Set"),
    *("Note", "Author", "Decided By"),
)
_DECISIONS = {True: "Include", False: "Exclude", None: "Note"}
_ORIGINS = {
    "proposed": "Proposed by conceptset",
    "grown": "Proposed by conceptset from an existing set",
    "given": "An existing set",
}


def set_counts(records: int | None, persons: int | None, threshold: int) -> tuple[Cell, Cell]:
    """A branch can have a count though none of its concepts has. Each person has a record."""
    return records or persons or f"<{threshold}", persons or f"<{threshold}"


class OutputTable(NamedTuple):
    titles: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class SetTables:
    concept_set: ImportedSet
    vocabulary: Vocabulary
    counts: Counts | None
    snapshot_id: str | None
    #: Whether to list only the concepts and codes that have a count.
    is_abridged: bool = False

    @cached_property
    def name(self) -> str:
        return one_line(self.concept_set.name) or UNNAMED

    @property
    def provenance(self) -> Provenance:
        return self.concept_set.provenance

    @cached_property
    def about(self) -> str:
        snapshot = f", snapshot {self.snapshot_id}" if self.snapshot_id else ""
        return f"{WRITTEN_BY} with vocabulary {self.vocabulary.version}{snapshot}."

    @cached_property
    def items(self) -> list[Item]:
        return sorted(
            set(self.concept_set.items),
            key=lambda item: (item.excluded, item.concept_id, item.descendants, item.mapped),
        )

    @cached_property
    def members(self) -> Rows:
        return resolve(self.vocabulary, self.items)

    @cached_property
    def codes(self) -> Rows:
        rows = with_sources(self.vocabulary, self.items, self.members)
        return rows[are_codes(self.vocabulary, rows)]

    @property
    def size(self) -> int:
        """About how many rows its tables have."""
        return len(self.items) + len(self.listed(self.members)) + len(self.listed(self.codes))

    def listed(self, rows: Rows) -> Rows:
        return rows[self.counts.records[rows] > 0] if self.is_abridged and self.counts else rows

    @cached_property
    def entries(self) -> list[Json]:
        """ATLAS's items. A concept that the vocabulary lacks keeps what its file said of it."""
        return expression_json(self.vocabulary, self.items, self.concept_set.details)["items"]

    @cached_property
    def names(self) -> dict[int, str]:
        concepts = [entry["concept"] for entry in self.entries]
        return {concept["CONCEPT_ID"]: concept["CONCEPT_NAME"] for concept in concepts}

    @cached_property
    def totals(self) -> dict[str, Cell]:
        totals: dict[str, Cell] = {"Items": len(self.items), "Concepts": len(self.members)}
        if counts := self.counts:
            records = total_records(self.vocabulary, counts, self.members)
            persons = least_persons(self.vocabulary, counts, self.members)
            totals["Records"], totals[LEAST_PERSONS] = set_counts(
                records, persons, counts.threshold
            )
        return totals

    def facts(self) -> Iterator[tuple[str, str]]:
        """Those that are known of how it came to be."""
        known = self.provenance
        lacking = self.vocabulary.rows(list(self.names)) == ABSENT
        facts = {
            "Origin": _ORIGINS.get(known.origin or ""),
            **dict(known.asked),
            "Language model": known.model,
            "Not in this vocabulary": ", ".join(map(str, np.array(list(self.names))[lacking])),
            "Listed": self.is_abridged
            and f"Of its {len(self.members):,} concepts and {len(self.codes):,} source codes, only "
            "those with a count. The set's own workbook has them all.",
            "Version": known.version,
            "Saved by": known.saved,
            "Approved by": known.approved,
        }
        return ((title, str(fact)) for title, fact in facts.items() if fact)

    def expression(self) -> OutputTable:
        keys = ("CONCEPT_ID", "CONCEPT_CODE", "CONCEPT_NAME", "DOMAIN_ID", "VOCABULARY_ID")
        rows = [
            [
                *map(entry["concept"].get, (*keys, "STANDARD_CONCEPT")),
                *(item.excluded, item.descendants, item.mapped),
            ]
            for item, entry in zip(self.items, self.entries, strict=True)
        ]
        return OutputTable(EXPRESSION_TITLES, rows)

    def member_columns(self, rows: Rows) -> list[Sequence[Cell]]:
        vocabulary = self.vocabulary
        labels = (vocabulary.classes, vocabulary.domains, vocabulary.vocabularies)
        return [
            vocabulary.ids[rows].tolist(),
            vocabulary.codes(rows),
            vocabulary.names(rows),
            *(label.of(rows) for label in labels),
        ]

    def concepts(self, rows: Rows) -> OutputTable:
        titles, columns = [*MEMBER_TITLES], self.member_columns(rows)
        if counts := self.counts:
            titles += ["Records", "Persons"]
            columns += [
                [count or f"<{counts.threshold}" for count in column[rows].tolist()]
                for column in (counts.records, counts.persons)
            ]
        return OutputTable(titles, list(zip(*columns, strict=True)))

    @cached_property
    def source_codes(self) -> OutputTable:
        """By vocabulary and code. One from SOURCE_TO_CONCEPT_MAP has no id and is not counted."""
        titles, listed = self.concepts(self.listed(self.codes))
        uncounted = [None] * (len(titles) - len(MEMBER_TITLES))
        local = local_codes(self.vocabulary, self.members)
        rows = [
            *listed,
            *((None, code, name, None, None, of, *uncounted) for of, code, name in local),
        ]
        return OutputTable(titles, sorted(rows, key=lambda row: (row[5], row[1])))

    @cached_property
    def decisions(self) -> OutputTable:
        """A later answer, or a new vocabulary, can undo one. So each says how the set stands."""
        rulings, vocabulary = self.provenance.rulings, self.vocabulary
        rows = vocabulary.rows([each.concept_id for each in rulings])
        names = iter(vocabulary.names(rows[rows != ABSENT]))
        sizes, held = self._held([Item(each.concept_id, each.branch) for each in rulings])
        listed = [
            [
                each.concept_id,
                self.names.get(each.concept_id, "") if row == ABSENT else next(names),
                _DECISIONS[each.accepted],
                "With descendants" if each.branch else "Concept",
                "No" if not inside else "Yes" if inside == size else f"{inside:,} of {size:,}",
                each.note,
                each.author,
                "Language model" if each.by_model else "Person",
            ]
            for each, row, size, inside in zip(rulings, rows, sizes, held, strict=True)
        ]
        return OutputTable(_DECISION_TITLES, listed)

    def _held(self, items: Sequence[Item]) -> tuple[Ints, Ints]:
        """How many concepts each item covers, and how many of those are members."""
        places = {item: at for at, item in enumerate(dict.fromkeys(items))}
        owners, covered = np.unique(np.stack(coverage(self.vocabulary, list(places))), axis=1)
        at = np.array([places[item] for item in items], int)
        inside = owners[among(self.members, covered)]
        return (
            np.bincount(owners, minlength=len(places))[at],
            np.bincount(inside, minlength=len(places))[at],
        )
