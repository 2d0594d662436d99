"""A protocol: a table with a row for each concept set that a study needs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from pydantic import BaseModel, ConfigDict

from conceptset.errors import InputError, LimitError
from conceptset.formats.imported import MAX_DESCRIPTION, some
from conceptset.formats.read.cells import split_codes
from conceptset.formats.tables import (
    EMPTY,
    InputTable,
    is_written_once,
    key,
    read_tables,
    whole_number,
)
from conceptset.proposal.query import MAX_SEEDS
from conceptset.review.origins import MAX_NAME
from conceptset.study.contents import Role, UnreadRow
from conceptset.study.roles import roles_in

MAX_SETS = 500

_TITLES = {
    "name": (
        *("name", "concept set name", "set name", "phenotype name", "variable name"),
        *("cohort name", "phenotype", "concept set", "variable", "set"),
    ),
    "role": ("role", "roles", "role in study", "study role", "used as"),
    "description": ("description", "definition", "clinical description", "clinical definition"),
    "seeds": ("seeds", "seed", "seed concepts", "seed codes", "codes", "concept ids", "concept id"),
    "set": ("set", "existing set", "existing concept set", "saved set", "file"),
}
#: These may head anything, so their cells must show that they are roles.
_MAY_BE_ROLES = ("type", "category", "use", "purpose", "group")
_EXISTING_SET = re.compile(r"(saved|library):.+|.+\.(json|csv|tsv|txt|xlsx|zip)", re.IGNORECASE)


class Row(BaseModel):
    """What the protocol says of one set."""

    model_config = ConfigDict(frozen=True)

    line: int
    name: str
    role: Role | None = None
    #: What the role's cell said, if that is no role.
    unknown_role: str = ""
    description: str = ""
    seeds: tuple[int | str, ...] = ()
    #: An existing set: saved:12, library:NAME or a file.
    source: str = ""
    #: The index of which it is a component.
    index: str = ""

    @property
    def key(self) -> str:
        return name_key(self.name)

    def unread(self, problem: object) -> UnreadRow:
        return UnreadRow(self.line, self.name[:MAX_NAME], str(problem))


@dataclass(frozen=True)
class Protocol:
    #: Its file's name, without the ending.
    name: str
    rows: list[Row]
    unread: list[UnreadRow]
    notes: list[str]


def read_protocol(data: bytes, filename: str) -> Protocol:
    """A row with a fault is set aside. Only a fault in the table as a whole is an error."""
    filename = filename.encode(errors="replace").decode()
    table = _table(data, filename)
    check_size(len(table.rows))
    places = _places(table)
    columns = {
        field: [""] * len(table.rows) if at is None else list(map(_filled, table.cells(at)))
        for field, at in places.items()
    }
    notes = []
    others = (at for at in range(len(table.header)) if at not in places.values())
    if unused := [table.label(at) for at in others if any(table.cells(at))]:
        notes.append(f"These columns were not read: {some(unused)}.")
    if _heads_groups(roles := columns["role"]):
        notes.append("Each role was taken to hold for the blank cells under it.")
        for number in range(1, len(roles)):
            roles[number] = roles[number] or roles[number - 1]

    rows, unread = [], []
    for line, *cells in zip(table.lines, *columns.values(), strict=True):
        try:
            rows += _rows(line, *cells)
        except InputError as error:
            unread.append(Row(line=line, name=cells[0]).unread(error))
    if not rows and not unread:
        raise InputError(f"{filename} has no row under its header. Give each concept set a row.")
    return Protocol(PurePosixPath(filename.removesuffix(".gz")).stem, rows, unread, notes)


def name_key(name: str) -> str:
    """A set's name, as the protocol, a review sheet and a command are matched on it."""
    return " ".join(name.casefold().split())


def check_size(sets: int) -> None:
    if sets > MAX_SETS:
        raise LimitError(f"A study has up to {MAX_SETS} concept sets, and this has {sets:,}.")


def _table(data: bytes, filename: str) -> InputTable:
    """Of a workbook's sheets, the one with most of a protocol's columns."""
    names = set(map(key, _TITLES["name"]))
    tables = read_tables(data, filename, lambda keys: not names.isdisjoint(keys))
    if not tables:
        raise InputError(
            f'{filename} needs a header row with a column "name". It may also have "role", '
            '"description" and "seeds". Save it as CSV or xlsx.'
        )
    fits = [sum(at is not None for at in _places(table).values()) for table in tables]
    best = [table for table, fit in zip(tables, fits, strict=True) if fit == max(fits)]
    if best[1:]:
        sheets = some(table.sheet for table in best)
        raise InputError(f"{filename} has a protocol on several sheets ({sheets}). Keep only one.")
    return best[0]


def _places(table: InputTable) -> dict[str, int | None]:
    places = {field: table.find(*titles) for field, titles in _TITLES.items()}
    if places["set"] == places["name"]:
        places["set"] = None
    if places["role"] is None:
        loose = (at for at in map(table.find, _MAY_BE_ROLES) if at is not None)
        places["role"] = next((at for at in loose if any(map(roles_in, table.cells(at)))), None)
    return places


def _filled(cell: str) -> str:
    # "Na" is sodium, though R writes NA for an empty cell.
    return "" if cell.lower() in EMPTY and cell != "Na" else cell.replace("\0", "")


def _heads_groups(roles: list[str]) -> bool:
    """Whether each role is written once, as in merged cells, and not just left out of a row."""
    filled = list(filter(None, roles))
    return is_written_once(roles) and 1 < len(set(filled)) == len(filled) < roles.count("")


def _rows(line: int, name: str, role: str, description: str, seeds: str, source: str) -> list[Row]:
    """One for each of its roles."""
    if not (name or description or seeds or source):
        return []
    if not source and _EXISTING_SET.fullmatch(seeds):
        seeds, source = "", seeds
    name, listed = " ".join(name.split()), tuple(dict.fromkeys(_seeds(seeds)))
    if not name:
        raise InputError("It has no name.")
    if "\ufffd" in name + description + seeds + source:
        raise InputError('Some of its letters are lost. Save the protocol as xlsx or "CSV UTF-8".')
    if listed and source:
        raise InputError("It has both seeds and an existing set. Keep one of them.")
    for what, size, most in (
        ("characters in its name", len(name), MAX_NAME),
        ("characters in its description", len(description), MAX_DESCRIPTION),
        ("seeds", len(listed), MAX_SEEDS),
        ("characters in a seed", max(map(len, map(str, listed)), default=0), MAX_NAME),
    ):
        if size > most:
            raise InputError(f"It has {size:,} {what}, and may have {most:,}.")
    row = Row(line=line, name=name, description=description, seeds=listed, source=source)
    if roles := roles_in(role):
        return [row.model_copy(update={"role": each}) for each in roles]
    return [row.model_copy(update={"unknown_role": role[:MAX_NAME]})]


def _seeds(cell: str) -> Iterator[int | str]:
    """Ids as numbers. Words and lists of codes stay whole, for the reader of seeds."""
    for part in filter(None, map(str.strip, re.split(r"[;|\n]", cell))):
        pieces = [part] if whole_number(part) is not None else split_codes(part)
        # A leading zero is a code's.
        ids = [None if piece[0] == "0" else whole_number(piece) for piece in pieces]
        yield from filter(None, ids) if ids and all(ids) else [part]
