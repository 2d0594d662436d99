"""The one reader of concept-set files. It goes by a file's content, not by its extension."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import PurePosixPath

from conceptset.errors import InputError, LimitError, NotFoundError
from conceptset.formats.choices import NO_CHOICES, Choices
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
from conceptset.formats.read.atlas import is_atlas, sets_from_json
from conceptset.formats.read.code_notes import require_known_ids
from conceptset.formats.read.concept_tables import sets_from_table
from conceptset.formats.read.fhir import is_fhir, sets_from_fhir
from conceptset.formats.read.pasted import pasted_set
from conceptset.formats.read.pasted_lines import MayExcludeError
from conceptset.formats.read.set_columns import stated
from conceptset.formats.read.studies import sets_from_study
from conceptset.formats.read.titles import Rating, rate_header
from conceptset.formats.tables import (
    MAX_TITLE_ROWS,
    blank_header,
    key,
    sheet_tables,
    text_header,
    text_table,
)
from conceptset.formats.workbooks import read_sheets
from conceptset.vocabulary.concepts import Vocabulary

_SUFFIXES = (".json", ".ndjson", ".csv", ".tsv", ".txt", ".xlsx", ".zip")
_JSON_START = re.compile(r"\s*(?:(?://|#|/\*).*\n\s*+){0,20}(\{(?!\s*\d)|\[\s*[\[{])")
_XML_START = re.compile(r"\s*<[?!a-zA-Z]")
_MARKDOWN_FENCE = re.compile(rb"^```\w*(?=\r?$)", re.MULTILINE)
_OFFICE_PART = "[Content_Types].xml"
_OLD_OFFICE_START = b"\xd0\xcf\x11\xe0"
_EXPRESSION, _DERIVED = "conceptsetexpression", ("includedconcepts", "mappedconcepts")


def read_sets(
    data: bytes, filename: str, vocabulary: Vocabulary, choices: Choices = NO_CHOICES
) -> list[ImportedSet]:
    """Every set in the file, and at least one. Unknown ids and codes are named in its notes."""
    filename = filename.encode(errors="replace").decode()  # A file system allows any bytes.
    check_limit(len(data), MAX_BYTES, "bytes", filename)
    if is_zip(data) and not _is_workbook(data, filename):
        sets = _zipped_sets(data, filename, vocabulary, choices)
    else:
        sets = _sets(data, filename, vocabulary, choices)
    if not sets:
        raise NoSetsError(
            f"{filename} holds no concept set. Give an ATLAS export, or a table of ids or codes."
        )
    check_limit(len(sets), MAX_SETS, "concept sets", filename)
    require_known_ids(vocabulary, sets, filename, choices)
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


def _zipped_sets(
    data: bytes, filename: str, vocabulary: Vocabulary, choices: Choices
) -> list[ImportedSet]:
    members = unzip(data, filename, set_files)
    numbers = chain.from_iterable(re.finditer(rb"\d+", member) for member in members.values())
    check_limit(sum(1 for _ in islice(numbers, MAX_VALUES + 1)), MAX_VALUES, "numbers", filename)
    # Archives within archives would multiply the limits.
    if packed := [name for name, member in members.items() if is_zip(member)]:
        raise InputError(f"{filename} holds {packed[0]}, which is packed too. Unpack it first.")
    readers = {
        name: partial(_sets, member, f"{filename}/{name}", vocabulary, choices)
        for name, member in members.items()
    }
    return _of_parts(readers, "Files")


def _of_parts(
    readers: Mapping[str, Callable[[], list[ImportedSet]]], what: str, about: Collection[str] = ()
) -> list[ImportedSet]:
    """The sets of an archive's files or a workbook's sheets, of which some may hold none.

    Those `about` a set, as VSAC's first sheet is, need no reason for holding none.
    """
    sets, skipped = [], {}
    for name, read in readers.items():
        try:
            sets += read()
        except NoSetsError as error:
            skipped[name] = error
    if skipped and not sets:
        raise NoSetsError(" ".join(map(str, islice(skipped.values(), 3))))
    notes = [f"{what} that give no concept set were skipped: {some(skipped)}."] if skipped else []
    notes += [str(error) for name, error in skipped.items() if name not in about][:3]
    return [replace(each, notes=(*each.notes, *notes)) for each in sets]


def _sets(
    data: bytes, filename: str, vocabulary: Vocabulary, choices: Choices
) -> list[ImportedSet]:
    name = PurePosixPath(filename.removesuffix(".gz")).stem or UNNAMED
    if data.startswith(_OLD_OFFICE_START):
        raise InputError(f"{filename} is an .xls file or has a password. Save it as plain .xlsx.")
    if is_zip(data):
        return _workbook_sets(data, name, filename, vocabulary, choices)
    text = decode(_MARKDOWN_FENCE.sub(b"", data), filename)
    if _XML_START.match(text):
        raise NoSetsError(f"{filename} is XML or a web page. Download it as JSON, CSV or xlsx.")
    if not _JSON_START.match(text):
        return _text_sets(text, name, filename, vocabulary, choices)
    if _has_resource_lines(text):
        text = "[" + ",\n".join(filter(str.strip, text.split("\n"))) + "]"
    document = parse_json(text, filename)
    if is_fhir(document):
        return sets_from_fhir(document, name, filename, vocabulary, choices)
    if is_atlas(document):
        return sets_from_json(document, name, filename)
    if sets := sets_from_study(document, name, filename):
        return sets
    raise NoSetsError(
        f'{filename} holds no ATLAS expression (which has "items"), cohort definition or FHIR '
        "ValueSet. Give one of those, or a table."
    )


def _has_resource_lines(text: str) -> bool:
    """A FHIR server's bulk export has a resource on each line."""
    first, _, rest = text.partition("\n")
    is_resource = first.startswith("{") and first.rstrip().endswith("}")
    return is_resource and '"resourceType"' in first and rest.startswith("{")


def _workbook_sets(
    data: bytes, name: str, filename: str, vocabulary: Vocabulary, choices: Choices
) -> list[ImportedSet]:
    sheets = read_sheets(data, filename, _EXPRESSION)
    tables = {table.sheet: table for table in sheet_tables(sheets, filename, rate_header)}

    def read(sheet: str) -> list[ImportedSet]:
        if sheet in tables:
            return sets_from_table(tables[sheet], sheet, vocabulary, choices)
        text = "\n".join("\t".join(" ".join(cell.split()) for cell in row) for row in sheets[sheet])
        return _text_sets(text, sheet, f'{filename}, sheet "{sheet}"', vocabulary, choices)

    readers = {sheet: partial(read, sheet) for sheet, rows in sheets.items() if any(map(any, rows))}
    about = [sheet for sheet in readers if stated(sheets[sheet][:MAX_TITLE_ROWS])[0]]
    sets = _of_parts(readers, "Sheets", about)
    if len({each.source for each in sets}) > 1:
        return sets
    # A lone table takes its file's name, or the one on a sheet about it.
    title, description = stated(row for rows in sheets.values() for row in rows[:MAX_TITLE_ROWS])
    return [
        replace(
            each,
            name=title or name if each.name in readers and not sets[1:] else each.name,
            description=each.description or description,
        )
        for each in sets
    ]


def _text_sets(
    text: str, name: str, filename: str, vocabulary: Vocabulary, choices: Choices
) -> list[ImportedSet]:
    """A table if its header says so. Else pasted text; failing that, a table after all."""
    header = text_header(text, filename, rate_header) or blank_header(text)
    rating = Rating._make(header.rating) if header.rating else Rating()
    as_text = None
    if not (rating.is_certain or (rating.is_titled and rating.cells > 1) or choices.columns):
        try:
            return [pasted_set(text, name, filename, vocabulary, choices)]
        except NoSetsError as error:
            may_exclude = isinstance(error, MayExcludeError) and rating.cells < 2
            if may_exclude or not (header.rating or header.line[1][1:]):
                raise
            as_text = error
    try:
        table = text_table(text, filename, header)
    except InputError as error:
        if isinstance(error, LimitError) or rating.is_certain or (rating.is_likely and not as_text):
            raise
        raise as_text or NoSetsError(str(error)) from None  # Prose is no damaged table.
    try:
        return sets_from_table(table, name, vocabulary, choices)
    except InputError as error:
        is_table = rating.is_titled or rating.cells > 1
        if as_text and not is_table and (isinstance(error, NoSetsError) or not header.rating):
            raise as_text from None
        raise
