"""Writes a concept set in any format. The same set always gives the same bytes."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import orjson

from conceptset.allowance import check_allowed
from conceptset.arrays import Rows, distinct
from conceptset.counts import Counts
from conceptset.errors import InputError
from conceptset.formats.atlas import Json, expression_json
from conceptset.formats.fhir import WRITTEN_BY, value_set_json
from conceptset.formats.files import write_zip
from conceptset.formats.imported import UNNAMED, as_imported
from conceptset.formats.names import Format
from conceptset.formats.scripts import capr_call, one_line, sql_query
from conceptset.formats.tables import write_csv
from conceptset.formats.workbooks import Cell, write_xlsx
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import ConceptSet, Item, resolve
from conceptset.vocabulary.shortest import shortest_expression

_CONCEPT_TITLES = ("Concept ID", "Concept Code", "Concept Name")
_EXPRESSION_TITLES = (
    *_CONCEPT_TITLES,
    *("Domain", "Vocabulary", "Standard Concept", "Exclude", "Descendants", "Mapped"),
)
_MEMBER_TITLES = (*_CONCEPT_TITLES, "Concept Class ID", "Domain", "Vocabulary")


class Export(NamedTuple):
    filename: str
    media_type: str
    data: bytes


@dataclass(frozen=True)
class _Subject:
    """What is being written, with the views of it that several formats share."""

    concept_set: ConceptSet
    vocabulary: Vocabulary
    counts: Counts | None
    snapshot_id: str | None

    @cached_property
    def name(self) -> str:
        return one_line(self.concept_set.name) or UNNAMED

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
    def mapped(self) -> Rows:
        sources = self.vocabulary.mapped_from.union(self.members)
        return distinct(np.concatenate([self.members, sources]))

    @cached_property
    def entries(self) -> list[Json]:
        """ATLAS's items. A concept that the vocabulary lacks keeps what its file said of it."""
        details = as_imported(self.concept_set).details
        return expression_json(self.vocabulary, self.items, details)["items"]

    @cached_property
    def names(self) -> dict[int, str]:
        concepts = [entry["concept"] for entry in self.entries]
        return {concept["CONCEPT_ID"]: concept["CONCEPT_NAME"] for concept in concepts}

    def expression_rows(self) -> Iterator[list[Cell]]:
        keys = ("CONCEPT_ID", "CONCEPT_CODE", "CONCEPT_NAME", "DOMAIN_ID", "VOCABULARY_ID")
        for item, entry in zip(self.items, self.entries, strict=True):
            details = map(entry["concept"].get, (*keys, "STANDARD_CONCEPT"))
            yield [*details, item.excluded, item.descendants, item.mapped]

    def member_columns(self, rows: Rows) -> list[Sequence[Cell]]:
        vocabulary = self.vocabulary
        labels = (vocabulary.classes, vocabulary.domains, vocabulary.vocabularies)
        return [
            vocabulary.ids[rows].tolist(),
            vocabulary.codes(rows),
            vocabulary.names(rows),
            *(label.of(rows) for label in labels),
        ]


def _json(document: Any) -> bytes:
    return orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def _atlas(subject: _Subject) -> bytes:
    return _json({"items": subject.entries})


def _atlas_zip(subject: _Subject) -> bytes:
    def table(titles: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
        named: list[list[Cell]] = [[0, subject.name, *row] for row in rows]
        return write_csv([["Concept Set ID", "Name", *titles], *named], quote_all=True)

    def members(rows: Rows) -> bytes:
        return table(_MEMBER_TITLES, zip(*subject.member_columns(rows), strict=True))

    expression = (
        [str(cell).lower() if isinstance(cell, bool) else cell for cell in row]
        for row in subject.expression_rows()
    )
    files = {
        "conceptSetExpression.csv": table(_EXPRESSION_TITLES, expression),
        "includedConcepts.csv": members(subject.members),
        "mappedConcepts.csv": members(subject.mapped),
    }
    return write_zip(files, comment=subject.about)


def _omopgenerics_csv(subject: _Subject) -> bytes:
    rows = (
        [
            str(cell).upper()
            for cell in (item.concept_id, item.excluded, item.descendants, item.mapped)
        ]
        for item in subject.items
    )
    return write_csv([["concept_id", "excluded", "descendants", "mapped"], *rows])


def _omopgenerics_json(subject: _Subject) -> bytes:
    def undated(concept: Json) -> Json:
        return {key: value for key, value in concept.items() if not key.endswith("_DATE")}

    return _json({"items": [e | {"concept": undated(e["concept"])} for e in subject.entries]})


def _codelist(subject: _Subject) -> bytes:
    return write_csv(zip(["concept_id", *subject.vocabulary.ids[subject.members].tolist()]))


def _fhir(subject: _Subject) -> bytes:
    return _json(value_set_json(subject.vocabulary, subject.name, subject.members, subject.about))


def _xlsx(subject: _Subject) -> bytes:
    def members(rows: Rows) -> list[Sequence[Cell]]:
        titles, columns = [*_MEMBER_TITLES], subject.member_columns(rows)
        if counts := subject.counts:
            titles += ["Records", "Persons"]
            columns += [
                [count or f"<{counts.threshold}" for count in column[rows].tolist()]
                for column in (counts.records, counts.persons)
            ]
        return [titles, *zip(*columns, strict=True)]

    check_allowed(len(subject.items) + len(subject.mapped), "rows in a workbook")
    expression = [[subject.name, *row] for row in subject.expression_rows()]
    return write_xlsx(
        {
            "Concept set expression": [["Concept Set Name", *_EXPRESSION_TITLES], *expression],
            "Included concepts": members(subject.members),
            "Source codes": members(
                subject.mapped[~subject.vocabulary.is_standard[subject.mapped]]
            ),
            "About": [["Name", "Description"], [subject.name, subject.about]],
        }
    )


def _sql(subject: _Subject) -> bytes:
    return sql_query(subject.name, subject.items, subject.names, subject.about).encode()


def _capr(subject: _Subject) -> bytes:
    if len(subject.names) < len(subject.items):  # Capr takes each concept only once.
        items = shortest_expression(subject.vocabulary, subject.members)
        if len({item.concept_id for item in items}) < len(items):
            items = tuple(map(Item, subject.vocabulary.ids[subject.members].tolist()))
        subject = replace(subject, concept_set=ConceptSet(subject.name, items))
    return capr_call(subject.name, subject.items, subject.names, subject.about).encode()


class Writer(NamedTuple):
    label: str
    suffix: str
    media_type: str
    write: Callable[[_Subject], bytes]


CSV_TYPE = "text/csv; charset=utf-8"
_JSON_TYPE = "application/json"
_TEXT_TYPE = "text/plain; charset=utf-8"
_XLSX_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

WRITERS: dict[Format, Writer] = {
    "atlas": Writer("ATLAS JSON", ".json", _JSON_TYPE, _atlas),
    "atlas-zip": Writer("ATLAS zip", ".zip", "application/zip", _atlas_zip),
    "omopgenerics-csv": Writer("omopgenerics CSV", ".csv", CSV_TYPE, _omopgenerics_csv),
    "omopgenerics-json": Writer("omopgenerics JSON", ".json", _JSON_TYPE, _omopgenerics_json),
    "codelist": Writer("Resolved ids (CSV)", ".csv", CSV_TYPE, _codelist),
    "fhir": Writer("FHIR ValueSet", ".json", "application/fhir+json", _fhir),
    "xlsx": Writer("Excel workbook", ".xlsx", _XLSX_TYPE, _xlsx),
    "sql": Writer("SQL", ".sql", _TEXT_TYPE, _sql),
    "capr": Writer("Capr (R)", ".R", _TEXT_TYPE, _capr),
}


def export(
    concept_set: ConceptSet,
    format: Format,
    vocabulary: Vocabulary,
    counts: Counts | None = None,
    snapshot_id: str | None = None,
) -> Export:
    """The file's name is the set's, which is where omopgenerics looks for it."""
    if format not in WRITERS:
        raise InputError(f'"{format}" is not a format. Choose one of {", ".join(WRITERS)}.')
    writer, subject = WRITERS[format], _Subject(concept_set, vocabulary, counts, snapshot_id)
    stem = re.sub(r'[\\/:*?"<>|]|^\.', "_", subject.name).encode()[:200].decode(errors="ignore")
    return Export(stem + writer.suffix, writer.media_type, writer.write(subject))
