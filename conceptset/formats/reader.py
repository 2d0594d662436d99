"""The one reader of concept-set files. It goes by a file's content, not by its extension."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice
from pathlib import PurePosixPath

from conceptset.errors import InputError, NotFoundError
from conceptset.formats.atlas import is_atlas, sets_from_json
from conceptset.formats.concept_tables import is_concept_header, sets_from_table
from conceptset.formats.fhir import is_value_set, set_from_fhir
from conceptset.formats.files import (
    MAX_BYTES,
    MAX_SETS,
    MAX_VALUES,
    check_limit,
    decode,
    is_zip,
    parse_json,
    unzip,
)
from conceptset.formats.imported import UNNAMED, ImportedSet, NoSetsError, gap_notes, some
from conceptset.formats.pasted import pasted_set
from conceptset.formats.tables import key, read_tables
from conceptset.vocabulary.codes import vocabulary_named
from conceptset.vocabulary.concepts import Vocabulary

_SUFFIXES = (".json", ".csv", ".tsv", ".txt", ".xlsx", ".zip")
_JSON_START = re.compile(r"\s*(?:(?://|#|/\*).*\n\s*+){0,20}(\{(?!\s*\d)|\[\s*[\[{])")
_MARKDOWN_FENCE = re.compile(rb"^```\w*(?=\r?$)", re.MULTILINE)
_CODES_IN_PROSE = re.compile(r"\s*(ICD|SNOMED|CPT|LOINC)[\w -]{0,20}:\s+\w?\d", re.IGNORECASE)
#: One word over lines that hold more than a code, and so are no table's single column.
_HEADED_LIST = re.compile(r"\s*([\w-]{3,20})[ \r]*\n\s*[A-Za-z]?\d[\w.*]*[ ,]+\w")
_OFFICE_PART = "[Content_Types].xml"
_OLD_OFFICE_START = b"\xd0\xcf\x11\xe0"
_EXPRESSION, _DERIVED = "conceptsetexpression", ("includedconcepts", "mappedconcepts")


def read_sets(data: bytes, filename: str, vocabulary: Vocabulary) -> list[ImportedSet]:
    """Every set in the file, and at least one. Unknown ids and codes are named in its notes."""
    filename = filename.encode(errors="replace").decode()  # A file system allows any bytes.
    check_limit(len(data), MAX_BYTES, "bytes", filename)
    if is_zip(data) and not _is_workbook(data, filename):
        sets = _zipped_sets(data, filename, vocabulary)
    else:
        sets = _sets(data, filename, vocabulary)
    if not sets:
        raise NoSetsError(
            f"{filename} holds no concept set. Give an ATLAS export, or a table whose header has "
            '"concept_id", or "code" and "vocabulary".'
        )
    check_limit(len(sets), MAX_SETS, "concept sets", filename)
    return [replace(each, notes=(*each.notes, *gap_notes(vocabulary, each))) for each in sets]


def sets_named(sets: list[ImportedSet], name: str | None) -> list[ImportedSet]:
    """Those of that name in any letter case, or all if there is no name."""
    chosen = [each for each in sets if name is None or each.name.casefold() == name.casefold()]
    if name is not None and not chosen:
        raise NotFoundError(f'No set is called "{name}". Choose among {_names(sets)}.')
    return chosen


def only_set(sets: list[ImportedSet]) -> ImportedSet:
    if len({frozenset(each.items) for each in sets}) != 1:
        raise InputError(f"One set is needed, but there are {len(sets)}. Name one: {_names(sets)}.")
    return sets[0]


def _names(sets: list[ImportedSet]) -> str:
    return some((f'"{each.name}"' for each in sets), 30)


def set_files(names: Iterable[str]) -> list[str]:
    """Of the paths in a folder or zip, those that may hold sets, in a stable order."""
    paths = {PurePosixPath(name): name for name in sorted(names) if _is_set_file(name)}
    # The rest of a PhenotypeLibrary checkout is an R package, with tables about the cohorts.
    if cohorts := [name for path, name in paths.items() if path.match("inst/cohorts/*.json")]:
        return cohorts
    # An ATLAS export holds the expression, and two lists that follow from it.
    exports = {path.parent for path in paths if key(path.stem) == _EXPRESSION}
    return [
        name
        for path, name in paths.items()
        if path.parent not in exports or key(path.stem) not in _DERIVED
    ]


def _is_set_file(name: str) -> bool:
    is_hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in PurePosixPath(name).parts)
    return name.lower().endswith(_SUFFIXES) and not is_hidden


def _is_workbook(data: bytes, filename: str) -> bool:
    return bool(unzip(data, filename, lambda names: [n for n in names if n == _OFFICE_PART]))


def _zipped_sets(data: bytes, filename: str, vocabulary: Vocabulary) -> list[ImportedSet]:
    members = unzip(data, filename, set_files)
    numbers = chain.from_iterable(re.finditer(rb"\d+", member) for member in members.values())
    check_limit(sum(1 for _ in islice(numbers, MAX_VALUES + 1)), MAX_VALUES, "numbers", filename)
    sets, skipped = [], []
    for name in members:
        if is_zip(members[name]):  # Archives within archives would multiply the limits.
            raise InputError(f"{filename} holds {name}, which is packed too. Unpack it first.")
        try:
            sets += _sets(members[name], f"{filename}/{name}", vocabulary)
        except NoSetsError:
            skipped.append(name)
    notes = [f"Files that hold no concept set were skipped: {some(skipped)}."] if skipped else []
    return [replace(each, notes=(*each.notes, *notes)) for each in sets]


def _sets(data: bytes, filename: str, vocabulary: Vocabulary) -> list[ImportedSet]:
    name = PurePosixPath(filename.removesuffix(".gz")).stem or UNNAMED
    if data.startswith(_OLD_OFFICE_START):
        raise InputError(f"{filename} is an .xls file or has a password. Save it as plain .xlsx.")
    data = data if is_zip(data) else _MARKDOWN_FENCE.sub(b"", data)
    text = "" if is_zip(data) else decode(data, filename)
    if _JSON_START.match(text):
        document = parse_json(text, filename)
        if is_value_set(document):
            return [set_from_fhir(document, name, filename, vocabulary)]
        if is_atlas(document):
            return sets_from_json(document, name, filename)
        raise NoSetsError(f'{filename} holds no concept set: an ATLAS expression has "items".')
    heading = _HEADED_LIST.match(text)
    if _CODES_IN_PROSE.match(text) or (heading and vocabulary_named(vocabulary, heading[1])):
        return [pasted_set(text, name, filename, vocabulary)]
    tables = read_tables(data, filename, is_concept_header, _EXPRESSION)
    if not tables and not is_zip(data):
        return [pasted_set(text, name, filename, vocabulary)]
    return [
        each
        for table in tables
        for each in sets_from_table(table, str(table.sheet) if tables[1:] else name, vocabulary)
    ]
