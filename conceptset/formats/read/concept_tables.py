"""Concept sets in tables: the exports of ATLAS and of libraries, and lists made by hand."""

import re
from collections.abc import Sequence

import numpy as np

from conceptset.errors import InputError
from conceptset.formats.choices import EACH_COLUMN, Choices
from conceptset.formats.files import MAX_SETS, check_limit
from conceptset.formats.imported import DETAILS, ImportedSet, NoSetsError, some
from conceptset.formats.read.cells import EXCLUDING, is_entry
from conceptset.formats.read.code_lists import Found, code_branches, look_up
from conceptset.formats.read.code_notes import code_notes, require_known
from conceptset.formats.read.column_notes import column_notes, concept_roles
from conceptset.formats.read.columns import Column, Columns
from conceptset.formats.read.evidence import Code
from conceptset.formats.read.flag_columns import FlagColumns, read_flags
from conceptset.formats.read.layout import concept_columns, find_layout
from conceptset.formats.read.pasted_lines import NEEDS_HEADER
from conceptset.formats.read.set_columns import group_rows, stated
from conceptset.formats.tables import EMPTY, InputTable, whole_number
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item, resolve
from conceptset.vocabulary.systems import IDS

_WORD = re.compile(r"\W*[^\W\d]{3}")
_HEADS_EXCLUSIONS = re.compile(
    r"exclusions|exclu\w+ (codes|criteria)|(and )?(not|without|other than|avoid)( codes)?:?",
    re.IGNORECASE,
)

#: The ids or codes of each row.
Entries = list[list[Code]]


def sets_from_table(
    table: InputTable, name: str, vocabulary: Vocabulary, choices: Choices
) -> list[ImportedSet]:
    columns = Columns(table, vocabulary)
    if (choices.sets_by or "").lower() == EACH_COLUMN:
        return [
            each
            for at in concept_columns(columns, vocabulary, choices)
            for each in _sets(
                columns,
                table.header[at] or f"{name} {at + 1}",
                vocabulary,
                choices._replace(columns=[at], sets_by=EACH_COLUMN),
            )
        ]
    return _sets(columns, name, vocabulary, choices)


def _sets(
    columns: Columns, name: str, vocabulary: Vocabulary, choices: Choices
) -> list[ImportedSet]:
    table = columns.table
    layout = find_layout(columns, vocabulary, choices)
    entries, spare = _entries(columns, layout.main), []
    if empty := [row for row, listed in enumerate(entries) if not listed]:
        for row, listed in zip(empty, _entries(columns, layout.spare, empty), strict=True):
            entries[row] = listed
        spare = layout.spare if any(entries[row] for row in empty) else []
    refused = _entries(columns, layout.refused)
    _refuse_heading_of_exclusions(table, entries)
    listed_rows = [row for row, listed in enumerate(entries) if listed or refused[row]]

    codes = [code for listed in (*entries, *refused) for code in listed]
    found = look_up(vocabulary, codes, table.source, is_settled=choices.code_system is not None)
    require_known(vocabulary, found, table.source, choices)

    used = [*layout.main, *spare, *layout.refused]
    roles = concept_roles(columns, used, layout, vocabulary, found)
    names = {column.names for column in used}
    own_name, description = stated(cells for _, cells in table.asides)
    # Words that are unlike the concepts' names, or stand beside several, may name the sets.
    are_single = all(len(listed) < 2 for listed in entries)
    sure = {c.names for c in used if are_single and not c.evidence.is_denied}
    grouping = group_rows(table, listed_rows, own_name or name, roles, sure, choices)
    check_limit(len(grouping.sets), MAX_SETS, "concept sets", table.source)
    concepts = {at for column in used for at in (column.position, column.end)}
    flags = read_flags(table, listed_rows, {*concepts, *grouping.roles}, names)
    if not any(table.header) and (names == {None} or flags.has_unapplied):
        raise NoSetsError(f"{table.source} has columns, but no header. {NEEDS_HEADER}")
    branches = code_branches(
        vocabulary, (c for row in flags.descendants for c in entries[row]), found
    )
    for row in flags.descendants if branches else ():
        entries[row] = [branches.get(code, code) for code in entries[row]]
    found |= look_up(vocabulary, list(branches.values()), table.source, is_settled=True)
    details = _detail_columns(table) if layout.main[0].holds_ids else {}
    roles = (
        dict.fromkeys(details.values(), "details")
        | {at: "names" for at in names if at is not None}
        | roles
        | flags.roles
        | grouping.roles
    )
    notes = [*column_notes(table, roles, layout), *flags.notes, *grouping.notes]
    skipped = [table.lines[row] for row in empty if not entries[row] and not refused[row]]
    if skipped and choices.sets_by != EACH_COLUMN:
        notes.append(f"Lines with no concept id or code were skipped: {some(skipped)}.")
    notes += code_notes(vocabulary, found)

    sets = []
    for (title, rows), described in zip(grouping.sets, grouping.descriptions, strict=True):
        items, rejected = _items(vocabulary, rows, entries, refused, found, flags)
        kept = (code for row in rows if row in flags.kept for code in entries[row])
        sets.append(
            ImportedSet(
                title,
                items,
                table.source,
                {
                    found[entries[row][0]][0]: _details(table.rows[row], details)
                    for row in (rows if details else ())
                    if len(entries[row]) == 1 and entries[row][0].system == IDS
                },
                rejected,
                tuple(dict.fromkeys(str(code) for code in kept if not found[code])),
                tuple(notes),
                described or description,
            )
        )
    return sets


def _entries(columns: Columns, read: list[Column], rows: Sequence[int] | None = None) -> Entries:
    table = columns.table
    entries: Entries = []
    for row in range(len(table.rows)) if rows is None else rows:
        entries.append([])
        for column in read:
            codes = columns.codes(column, row)
            if column.holds_ids and any(whole_number(code.text) is None for code in codes):
                raise InputError(
                    f'{table.place(row)}: "{table.rows[row][column.position][:60]}" under '
                    f'"{table.header[column.position]}" is not a concept id. Write the id in '
                    "full, or delete the row."
                )
            entries[-1] += codes
    return entries


def _has_a_code(text: str) -> bool:
    """Unlike "2. ICD-10 exclusions"."""
    words = text.split()
    return any(
        not _WORD.match(word) and (len(words) == 1 or (len(word) > 2 and is_entry(word)))
        for word in words
    ) or (len(words) == 1 and ":" in text[:-1])


def _refuse_heading_of_exclusions(table: InputTable, entries: Entries) -> None:
    is_data = [any(_has_a_code(code.text) for code in row) for row in entries]
    data_lines = [line for line, flag in zip(table.lines, is_data, strict=True) if flag]
    others = [(table.lines[row], table.rows[row]) for row, flag in enumerate(is_data) if not flag]
    comments = [each for each in table.asides if data_lines and each[0] > data_lines[0]]
    for line, cells in sorted(others + comments):
        filled = list(filter(None, cells))
        # A row with a verdict and no code is no heading.
        text = next((cell for cell in filled[:1] if EXCLUDING.search(cell)), None)
        text = text or next((cell for cell in filled if _HEADS_EXCLUSIONS.fullmatch(cell)), None)
        if text and data_lines and line < data_lines[-1]:
            raise InputError(
                f'{table.source}, line {line}: "{text[:60]}" seems to head rows that are '
                'excluded. Mark them in a column called "Exclude", and delete this row.'
            )


def _detail_columns(table: InputTable) -> dict[str, int]:
    titles = {detail: (detail, detail.removesuffix("_id")) for detail in DETAILS}
    return {name: at for name, each in titles.items() if (at := table.find(*each)) is not None}


def _details(cells: list[str], columns: dict[str, int]) -> dict[str, str]:
    return {name: cells[at] for name, at in columns.items() if cells[at].lower() not in EMPTY}


def _items(
    vocabulary: Vocabulary,
    rows: list[int],
    entries: Entries,
    refused: Entries,
    found: Found,
    flags: FlagColumns,
) -> tuple[tuple[Item, ...], tuple[int, ...]]:
    """The items, and the concepts that the file turns down."""
    kept = [(row, found[code]) for row in rows if row in flags.kept for code in entries[row]]
    unwanted = {
        concept_id
        for row in rows
        for code in (
            refused[row]
            if row in flags.kept or row in flags.excluded
            else refused[row] + entries[row]
        )
        for concept_id in found[code]
    }
    # What is kept by name stays. What a pattern only spans gives way.
    unwanted -= {ids[0] for _, ids in kept if len(ids) == 1}
    items = dict.fromkeys(
        Item(concept_id, row in flags.descendants, row in flags.excluded, row in flags.mapped)
        for row, ids in kept
        for concept_id in ids
        if concept_id not in unwanted
    )
    rejected = sorted(unwanted)
    if rejected:  # A kept parent's descendants must not bring them back.
        back = np.intersect1d(vocabulary.ids[resolve(vocabulary, list(items))], rejected)
        items |= dict.fromkeys(Item(each, excluded=True) for each in back.tolist())
    return tuple(items), tuple(rejected)
