"""Which rows of a table make each set, and what the table calls it and says of it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from conceptset.formats.choices import EACH_COLUMN, Choices, option
from conceptset.formats.imported import as_description
from conceptset.formats.read.flag_columns import are_answers, marked_rows
from conceptset.formats.read.layout import position_of
from conceptset.formats.tables import EMPTY, InputTable, key

_SET = "(conceptset(expression)?|codeset|codelist|valueset|refset|cluster|set|list)"
_PHENOTYPE = "(phenotype|comorbidity|comorbidities|disease|condition|outcome|cohort|algorithm)"
_ID = re.compile("(conceptset|codeset|codelist|valueset|cluster|phenotype)(id|oid)")
_NAME = re.compile(f"{_SET}(name|title)|{_SET}|clusterdesc(ription)?")
_SUBJECT = re.compile(f"{_PHENOTYPE}(name)?")
_DESCRIPTION = re.compile(
    f"({_SET}|{_PHENOTYPE})(description|definition|purpose)|intention|(purpose)?clinicalfocus"
)
_PART = re.compile(
    f"(category|group|grouping|variable|indication|measure|{_PHENOTYPE}|{_SET})(name)?$"
)
#: These repeat in any one set.
_DETAIL = re.compile("domain|vocab|standard|valid|concept(class|code)|foundfrom|version|system|tty")


@dataclass
class Grouping:
    #: The name and the rows of each set.
    sets: list[tuple[str, list[int]]]
    descriptions: list[str]
    roles: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def stated(rows: Iterable[list[str]]) -> tuple[str, str]:
    """The name and the description in rows such as "Value Set Name, Asthma", as VSAC has them."""
    filled = (list(filter(None, cells)) for cells in rows)
    said = [(key(cells[0]), cells[1].strip()) for cells in filled if len(cells) == 2]
    name = next((text for title, text in said if _NAME.fullmatch(title)), "")
    return name, as_description(*(text for title, text in said if _DESCRIPTION.fullmatch(title)))


def group_rows(
    table: InputTable,
    rows: list[int],
    name: str,
    taken: Collection[int],
    names: Collection[int | None],
    choices: Choices,
) -> Grouping:
    """`rows` name a concept. The columns `taken` have a role, and `names` name the concepts."""
    free = [at for at in range(len(table.keys)) if at not in taken]

    def titled(pattern: re.Pattern[str]) -> int | None:
        return next((at for at in free if pattern.fullmatch(table.keys[at])), None)

    set_ids, set_names = titled(_ID), titled(_NAME)
    if set_names is not None and are_answers(table.cells(set_names)):  # "In list"
        set_names = None
    if set_names is None and set_ids is not None:
        set_names = titled(re.compile(f"name|{_PHENOTYPE}name"))
    if set_names is None and (subject := titled(_SUBJECT)) is not None:
        # "Condition" beside a code may as well be that code's name.
        is_set = subject not in names or table.keys[subject].startswith("phenotype")
        set_names = subject if is_set and not are_answers(table.cells(subject)) else None
    if choices.sets_by is not None:
        is_off = choices.sets_by.lower() in ("none", EACH_COLUMN)
        set_ids, set_names = None, None if is_off else position_of(table, choices.sets_by)

    if set_names is not None and choices.sets_by and are_answers(table.cells(set_names)):
        sets = [(table.header[set_names], marked_rows(table, set_names, rows))]
    else:
        sets = _split(table, set(rows), name, set_ids, set_names)
    described = titled(_DESCRIPTION)
    described = None if described == set_names else described
    if described is None and set_names is not None:
        described = _once_a_set(table, titled(re.compile("description|definition")), sets)
        described = None if described in names else described
    roles = {set_ids: "the set's id", set_names: "the set's name", described: "its description"}
    grouping = Grouping(
        sets,
        [
            "" if described is None else as_description(*_said(table, described, own))
            for _, own in sets
        ],
        {at: role for at, role in roles.items() if at is not None},
    )
    if len(sets) == 1 and choices.sets_by is None:
        unread = (at for at in free if at not in roles and at not in names)
        hows = [
            option("sets_by", f'"{table.header[at]}"') for at in unread if _parts(table, at, rows)
        ]
        grouping.notes += [
            f"All rows were read as one set. To split them, give {how}." for how in hows[:2]
        ]
    return grouping


def _parts(table: InputTable, column: int, rows: list[int]) -> bool:
    """Whether the column may part the rows: by its title, or as a few words that repeat."""
    values, title = _said(table, column, rows), table.keys[column]
    if len(values) < 2 or _DETAIL.search(title) or are_answers(values):
        return False
    return bool(_PART.search(title)) or (len(values) < len(rows) and values[0][:1].isalpha())


def _said(table: InputTable, column: int, rows: list[int]) -> list[str]:
    cells = dict.fromkeys(table.rows[row][column] for row in rows)
    return [cell for cell in cells if cell.lower() not in EMPTY]


def _once_a_set(
    table: InputTable, column: int | None, sets: list[tuple[str, list[int]]]
) -> int | None:
    """The column, if it describes the sets and not their codes."""
    if column is None:
        return None
    return column if all(len(_said(table, column, rows)) < 2 for _, rows in sets) else None


@lru_cache(256)
def _folded(name: str) -> str:
    """A name typed on every row is not typed alike on every row."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def _split(
    table: InputTable, listed: set[int], name: str, ids: int | None, names: int | None
) -> list[tuple[str, list[int]]]:
    blanks = [""] * len(table.rows)
    set_ids, set_names = (blanks if at is None else table.cells(at) for at in (ids, names))
    groups = defaultdict(list)
    group = ("", name)
    spelt: dict[str, str] = {}
    for row, (set_id, set_name) in enumerate(zip(set_ids, set_names, strict=True)):
        if set_id or set_name:  # A name written once, or in a merged cell, holds for those below.
            unnamed = group[1] if group[0] == set_id else f"{name} {set_id}"
            title = " ".join(set_name.split())
            group = (set_id, spelt.setdefault(_folded(title), title) or unnamed)
        if row in listed:
            groups[group].append(row)
    return [(title, rows) for (_, title), rows in (groups or {group: []}).items()]
