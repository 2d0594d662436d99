"""Concept sets in tables: the exports of ATLAS, omopgenerics and N3C, and lists made by hand."""

import re
from collections import defaultdict
from collections.abc import Iterator

from conceptset.errors import InputError
from conceptset.formats.code_lists import Code, code_notes, look_up
from conceptset.formats.files import MAX_SETS, check_limit
from conceptset.formats.flag_columns import FlagColumns, read_flags
from conceptset.formats.imported import ImportedSet, some
from conceptset.formats.pasted import EXCLUDING, split_codes
from conceptset.formats.tables import EMPTY, NO_ID, Table, whole_number
from conceptset.vocabulary.codes import vocabulary_named
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item, resolve

#: What one row stands for: its concept id or, failing that, its codes.
Entries = list[int] | list[Code]

_ID_TITLE = re.compile(r".*conceptids?(omop)?|omop(ids?|concepts?)")
_CODE_TITLES = ("concept_code", "code", "codes", "vocabulary_concept_code", "source_code")
_CODE_TITLE = re.compile(r"(vocabularyconcept|concept|source|dx|diagnosis|procedure|icd)?codes?")
_SYSTEM_TITLE = re.compile(
    r"(icd(?:9|10|11)?(?:cm|pcs|proc)?|snomed(?:ct)?|loinc|rxnorm|cpt4?|hcpcs|ndc|atc)(codes?)?"
)
#: Words, with no id or code among them.
_REMARK = re.compile(r"(?=.*[a-z]{3})(?!.*(\d{5}|[A-Z]\d\d|\d\.\d))", re.DOTALL)
_VOCABULARY_TITLES = (
    *("vocabulary_id", "vocabulary", "vocab", "source_vocabulary_id"),
    *("code_system", "coding_system", "system", "code_type", "terminology"),
)
_SET_ID_TITLES = ("concept_set_id", "codeset_id")
_SET_NAME_TITLES = (
    *("concept_set_name", "concept_set_expression_name", "codelist_name", "codeset_name"),
    *("concept_set", "codelist", "set_name"),
)
_DETAIL_TITLES = {
    "concept_name": ("concept_name",),
    "concept_code": ("concept_code",),
    "domain_id": ("domain_id", "domain"),
    "vocabulary_id": ("vocabulary_id", "vocabulary"),
    "concept_class_id": ("concept_class_id",),
    "standard_concept": ("standard_concept",),
    "invalid_reason": ("invalid_reason",),
}


def is_concept_header(keys: list[str]) -> bool:
    if any(_ID_TITLE.fullmatch(title) or _CODE_TITLE.fullmatch(title) for title in keys):
        return True
    # "ICD10CM" heads a column of codes, unless it stands beside a code in a row of data.
    others = [title for title in keys if not _SYSTEM_TITLE.fullmatch(title)]
    is_data = any(re.search(r"\d|^vocabulary$", title) for title in others)
    return keys == ["id"] or (len(others) < len(keys) and not is_data)


def sets_from_table(table: Table, name: str, vocabulary: Vocabulary) -> list[ImportedSet]:
    id_column = _id_column(table)
    entries = list(_entries(table, id_column, vocabulary))
    flags = read_flags(table, [row for row, listed in enumerate(entries) if listed])
    codes = [entry for row in entries for entry in row if isinstance(entry, Code)]
    found = look_up(vocabulary, codes, table.source)
    ids = [
        [each for entry in row for each in (found[entry] if isinstance(entry, Code) else [entry])]
        for row in entries
    ]
    columns = {
        detail: column
        for detail, titles in _DETAIL_TITLES.items()
        if id_column is not None and (column := table.find(*titles)) is not None
    }
    groups = _groups(table, name, entries)
    check_limit(len(groups), MAX_SETS, "concept sets", table.source)
    notes = flags.notes + _layout_notes(table, entries, id_column, len(groups))
    notes += code_notes(vocabulary, found)
    sets = []
    for (_, set_name), rows in groups.items():
        items, rejected = _items(vocabulary, rows, ids, flags)
        details = {
            ids[row][0]: _details(table.rows[row], columns)
            for row in rows
            if columns and len(entries[row]) == 1 and isinstance(entries[row][0], int)
        }
        unknown = dict.fromkeys(
            str(entry)
            for row in rows
            for entry in entries[row]
            if row in flags.kept and isinstance(entry, Code) and not found[entry]
        )
        sets.append(
            ImportedSet(
                set_name, items, table.source, details, rejected, tuple(unknown), tuple(notes)
            )
        )
    return sets


def _details(cells: list[str], columns: dict[str, int]) -> dict[str, str]:
    return {name: cells[at] for name, at in columns.items() if cells[at].lower() not in EMPTY}


def _id_column(table: Table) -> int | None:
    exact = table.find("concept_id", "standard_concept_id", "target_concept_id")
    if exact is not None:
        return exact
    named = [column for column, title in enumerate(table.keys) if _ID_TITLE.fullmatch(title)]
    if len(named) > 1:
        raise InputError(
            f"{table.source} has several columns of concept ids "
            f'({some(table.header[column] for column in named)}). Rename one "concept_id".'
        )
    # A plain "Id" often numbers the rows, but not in a search downloaded from Athena.
    if not named and (table.keys == ["id"] or {"domain", "vocab"} <= set(table.keys)):
        return table.find("id")
    return named[0] if named else None


def _entries(table: Table, id_column: int | None, vocabulary: Vocabulary) -> Iterator[Entries]:
    code_columns = _code_columns(table, vocabulary)
    system_column = table.find(*_VOCABULARY_TITLES)
    for row, cells in enumerate(table.rows):
        if _is_remark(cells):
            _refuse_heading_of_exclusions(table, row)
            yield []
        elif id_column is not None and cells[id_column].lower() not in NO_ID:
            yield _ids(table, row, id_column)
        else:
            system = "" if system_column is None else cells[system_column]
            yield [
                Code(text, titled or ("" if system.lower() in EMPTY else system))
                for column, titled in code_columns.items()
                for text in _codes(cells[column])
            ]


def _is_remark(cells: list[str]) -> bool:
    """Whether the row is only a heading or a footnote."""
    return 0 < cells.count("") == len(cells) - 1 and bool(_REMARK.match(max(cells)))


def _refuse_heading_of_exclusions(table: Table, row: int) -> None:
    text, below = max(table.rows[row]), table.rows[row + 1 : row + 2]
    if EXCLUDING.search(text) and not all(map(_is_remark, below)):
        raise InputError(
            f'{table.place(row)}: "{text[:60]}" seems to head rows that are excluded. Mark them '
            'in a column called "Exclude", and delete this row.'
        )


def _ids(table: Table, row: int, column: int) -> list[int]:
    cell = table.rows[row][column]
    if (concept_id := whole_number(cell)) is not None:
        return [concept_id]
    parts = re.split(r"[;|\n]\s*|,\s+", cell)
    ids = [number for part in parts if (number := whole_number(part)) is not None]
    if len(ids) < len(parts):
        raise InputError(
            f'{table.place(row)}: "{cell[:60]}" under "{table.header[column]}" is not a concept '
            "id. Write the id in full, or delete the row."
        )
    return ids


def _codes(cell: str) -> list[str]:
    # A spreadsheet that took 250.1 for a number writes 250,1 in much of Europe.
    if re.fullmatch(r"\d{1,3},\d\d?", cell):
        return [cell.replace(",", ".")]
    # What is in brackets, as in "E11.* (not E11.0, E11.1)", must not pass for more codes.
    parts = [cell] if "(" in cell or EXCLUDING.search(cell) else re.split("[,;|\n]", cell)
    codes = (code for part in parts for code in split_codes(part) or [part.strip()])
    return [code for code in codes if code.lower() not in EMPTY]


def _code_columns(table: Table, vocabulary: Vocabulary) -> dict[int, str]:
    """Each column of codes, with the vocabulary that its title names."""
    plain = table.find(*_CODE_TITLES, *filter(_CODE_TITLE.fullmatch, table.keys))
    if plain is not None:
        return {plain: ""}
    return {
        column: vocabulary_named(vocabulary, match[1]) or ""
        for column, title in enumerate(table.keys)
        if (match := _SYSTEM_TITLE.fullmatch(title))
    }


def _groups(table: Table, name: str, entries: list[Entries]) -> dict[tuple[str, str], list[int]]:
    """The rows of each set, by the set's id and name."""
    blanks = [""] * len(table.rows)
    set_ids = table.column(*_SET_ID_TITLES)
    # Only beside a set's id is a plain "Name" the set's and not the concept's.
    names = table.column(*_SET_NAME_TITLES, *(["name"] if set_ids else []))
    groups = defaultdict(list)
    group = ("", name)
    for row, (set_id, set_name) in enumerate(zip(set_ids or blanks, names or blanks, strict=True)):
        if set_id or set_name:  # A name written once, or in a merged cell, holds for those below.
            unnamed = group[1] if group[0] == set_id else f"{name} {set_id}"
            group = (set_id, " ".join(set_name.split()) or unnamed)
        if entries[row]:
            groups[group].append(row)
    return groups or {group: []}


def _items(
    vocabulary: Vocabulary, rows: list[int], ids: list[list[int]], flags: FlagColumns
) -> tuple[tuple[Item, ...], tuple[int, ...]]:
    """The items, and the concepts that the reviewer turned down."""
    items = dict.fromkeys(
        Item(concept_id, row in flags.descendants, row in flags.excluded, row in flags.mapped)
        for row in rows
        if row in flags.kept
        for concept_id in ids[row]
    )
    refused = {
        i for row in rows if row not in flags.kept and row not in flags.excluded for i in ids[row]
    }
    rejected = sorted(refused - {item.concept_id for item in items})
    if rejected:  # A kept parent's descendants must not bring them back.
        members = set(vocabulary.ids[resolve(vocabulary, list(items))].tolist())
        items |= dict.fromkeys(Item(each, excluded=True) for each in rejected if each in members)
    return tuple(items), tuple(rejected)


def _layout_notes(
    table: Table, entries: list[Entries], id_column: int | None, sets: int
) -> list[str]:
    notes = []
    if empty := [line for line, row in zip(table.lines, entries, strict=True) if not row]:
        notes.append(f"Lines with no concept id or code were skipped: {some(empty)}.")
    for column, title in enumerate(table.keys):
        if id_column not in (None, column) and _ID_TITLE.fullmatch(title):
            notes.append(f'The concept ids under "{table.header[column]}" were not used.')
        if sets == 1 and re.search("(category|group|phenotype|comorbidity|comorbidities)$", title):
            values = set(table.cells(column))
            if len(values) > 1:
                notes.append(
                    f'All rows were read as one set. To get one for each "{table.header[column]}", '
                    'rename that column "concept_set_name".'
                )
    return notes
