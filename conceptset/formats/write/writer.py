"""Writes a concept set in any format. The same set always gives the same bytes."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import orjson

from conceptset.arrays import Rows, joined
from conceptset.counts import Counts
from conceptset.errors import InputError
from conceptset.fields import Json
from conceptset.formats.files import write_zip
from conceptset.formats.imported import ImportedSet, as_imported
from conceptset.formats.names import Format
from conceptset.formats.tables import write_csv
from conceptset.formats.workbooks import Cell
from conceptset.formats.write.fhir import value_set_json
from conceptset.formats.write.scripts import capr_call, sql_query
from conceptset.formats.write.set_tables import EXPRESSION_TITLES, MEMBER_TITLES, SetTables
from conceptset.formats.write.set_workbook import set_workbook
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import ConceptSet, Item
from conceptset.vocabulary.shortest import shortest_expression


class ExportedFile(NamedTuple):
    filename: str
    media_type: str
    data: bytes


def json_bytes(document: Any) -> bytes:
    return orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def _atlas(subject: SetTables) -> bytes:
    return json_bytes({"items": subject.entries})


def _atlas_zip(subject: SetTables) -> bytes:
    def table(titles: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
        named: list[list[Cell]] = [[0, subject.name, *row] for row in rows]
        return write_csv([["Concept Set ID", "Name", *titles], *named], quote_all=True)

    def members(rows: Rows) -> bytes:
        return table(MEMBER_TITLES, zip(*subject.member_columns(rows), strict=True))

    expression = (
        [str(cell).lower() if isinstance(cell, bool) else cell for cell in row]
        for row in subject.expression().rows
    )
    sources = subject.vocabulary.mapped_from.union(subject.members)
    files = {
        "conceptSetExpression.csv": table(EXPRESSION_TITLES, expression),
        "includedConcepts.csv": members(subject.members),
        "mappedConcepts.csv": members(joined([subject.members, sources])),
    }
    return write_zip(files, comment=subject.about)


def _omopgenerics_csv(subject: SetTables) -> bytes:
    rows = (
        [
            str(cell).upper()
            for cell in (item.concept_id, item.excluded, item.descendants, item.mapped)
        ]
        for item in subject.items
    )
    return write_csv([["concept_id", "excluded", "descendants", "mapped"], *rows])


def _omopgenerics_json(subject: SetTables) -> bytes:
    def undated(concept: Json) -> Json:
        return {key: value for key, value in concept.items() if not key.endswith("_DATE")}

    return json_bytes({"items": [e | {"concept": undated(e["concept"])} for e in subject.entries]})


def _codelist(subject: SetTables) -> bytes:
    return write_csv(zip(["concept_id", *subject.vocabulary.ids[subject.members].tolist()]))


def _fhir(subject: SetTables) -> bytes:
    return json_bytes(
        value_set_json(subject.vocabulary, subject.name, subject.members, subject.about)
    )


def _sql(subject: SetTables) -> bytes:
    return sql_query(subject.name, subject.items, subject.names, subject.about).encode()


def _capr(subject: SetTables) -> bytes:
    if len(subject.names) < len(subject.items):  # Capr takes each concept only once.
        items = shortest_expression(subject.vocabulary, subject.members)
        if len({item.concept_id for item in items}) < len(items):
            items = tuple(map(Item, subject.vocabulary.ids[subject.members].tolist()))
        subject = replace(subject, concept_set=ImportedSet(subject.name, items))
    return capr_call(subject.name, subject.items, subject.names, subject.about).encode()


class Writer(NamedTuple):
    label: str
    suffix: str
    media_type: str
    write: Callable[[SetTables], bytes]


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
    "xlsx": Writer("Excel workbook", ".xlsx", _XLSX_TYPE, set_workbook),
    "sql": Writer("SQL", ".sql", _TEXT_TYPE, _sql),
    "capr": Writer("Capr (R)", ".R", _TEXT_TYPE, _capr),
}


def export(
    concept_set: ConceptSet,
    format: Format,
    vocabulary: Vocabulary,
    counts: Counts | None = None,
    snapshot_id: str | None = None,
) -> ExportedFile:
    """The file's name is the set's, which is where omopgenerics looks for it."""
    if format not in WRITERS:
        raise InputError(f'"{format}" is not a format. Choose one of {", ".join(WRITERS)}.')
    writer, subject = (
        WRITERS[format],
        SetTables(as_imported(concept_set), vocabulary, counts, snapshot_id),
    )
    stem = re.sub(r'[\\/:*?"<>|]|^\.', "_", subject.name).encode()[:200].decode(errors="ignore")
    return ExportedFile(stem + writer.suffix, writer.media_type, writer.write(subject))
