"""Users' tables, from CSV, TSV or xlsx, as people really save them."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from conceptset.errors import InputError
from conceptset.formats.files import MAX_BYTES, MAX_ROWS, MAX_VALUES, check_limit, decode, is_zip
from conceptset.formats.workbooks import Cell, read_sheets

#: How much the row at a position among the top rows is like a header. None if it is none.
Rate = Callable[[list[list[str]], int], tuple[int, ...] | None]
#: A row, with the number of the line on which it starts.
Line = tuple[int, list[str]]

MAX_TITLE_ROWS = 50
MAX_COLUMNS = 16_384
#: How R, ATLAS, databases and spreadsheets write an empty cell, in lower case.
EMPTY = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-"})
NO_ID = EMPTY | {"total", "sum", "grand total"}

_SEPARATORS = ",;\t|"
#: What Markdown and a database's client print under a table's header, or after its rows.
_RULE = re.compile(r"[-:=+ ]{3,}|```|\(\d+ rows?( affected)?\)")
_FORMULA = re.compile(r"'*(?:[=@\t\r]|[+-](?![\d.]*$))")
_WHOLE_NUMBER = re.compile(r"(\d{1,18}|\d{1,3}(?:[,.'\u2019\s]\d{3}){1,5})(?:[.,]00?)?", re.ASCII)
_R_EXPONENT = re.compile(r"\d(\.\d{1,6})?e\+(0[5-9]|1[0-4])", re.ASCII)


def key(title: str) -> str:
    """What is left of a column's title without case, spaces and punctuation."""
    return "".join(filter(str.isalnum, title[:200].casefold()))


def whole_number(text: str) -> int | None:
    """Reads 4000000, 4000000.0, 4,000,000 and R's 4e+06, but not Excel's rounded 4.00E+06."""
    if len(text) <= 18 and text.isascii() and text.isdigit():
        return int(text)
    if match := _WHOLE_NUMBER.fullmatch(" ".join(text.split())):
        return int(re.sub(r"\D", "", match[1]))
    if _R_EXPONENT.fullmatch(text) and float(text).is_integer():
        return int(float(text))
    return None


@dataclass(frozen=True)
class InputTable:
    source: str
    sheet: str | None
    header: list[str]
    #: Stripped, and as wide as the header. Empty rows are left out.
    rows: list[list[str]]
    lines: list[int]
    #: The rows above the header, and the comments below it.
    asides: list[Line] = field(default_factory=list)

    @cached_property
    def keys(self) -> list[str]:
        return [key(title) for title in self.header]

    def find(self, *names: str) -> int | None:
        """The position of the first of these columns that the table has."""
        for name in names:
            found = [position for position, title in enumerate(self.keys) if title == key(name)]
            if any(row[other] != row[found[0]] for other in found[1:] for row in self.rows):
                raise InputError(
                    f'{self.source} has two different columns called "{self.header[found[0]]}". '
                    "Rename or delete one."
                )
            if found:
                return found[0]
        return None

    def column(self, *names: str) -> list[str] | None:
        position = self.find(*names)
        return None if position is None else self.cells(position)

    def cells(self, position: int) -> list[str]:
        return [row[position] for row in self.rows]

    def label(self, position: int) -> str:
        """A column as a message names it: by its title, or else by its number."""
        return f'"{self.header[position]}"' if self.header[position] else str(position + 1)

    def place(self, row: int) -> str:
        return f"{self.source}, line {self.lines[row]}"


def is_written_once(cells: Sequence[str]) -> bool:
    """Whether each value stands once, above the blanks that it holds for, as in merged cells."""
    filled = list(filter(None, cells))
    return "" in cells and bool(cells[0]) and all(map(str.__ne__, filled, filled[1:]))


def read_table(data: bytes, filename: str, names: Collection[str]) -> InputTable:
    """The file's one table, whose header is the row that has any of these column names."""
    wanted = set(map(key, names))
    tables = read_tables(data, filename, lambda keys: not wanted.isdisjoint(keys))
    if not tables:
        raise InputError(f"{filename} needs a header row with one of: {', '.join(names)}.")
    if len(tables) > 1:
        sheets = ", ".join(str(table.sheet) for table in tables)
        raise InputError(f"{filename} has a table on several sheets ({sheets}). Keep only one.")
    return tables[0]


def read_tables(
    data: bytes, filename: str, is_header: Callable[[list[str]], bool]
) -> list[InputTable]:
    """A table for each sheet that has a header, which is told by the `key` of each title."""

    def rate(rows: list[list[str]], position: int) -> tuple[int, ...] | None:
        # A title can pass for a header, but it is a lone cell.
        cells = rows[position]
        return (sum(map(bool, cells)) > 1,) if is_header(list(map(key, cells))) else None

    check_limit(len(data), MAX_BYTES, "bytes", filename)
    if is_zip(data):
        return sheet_tables(read_sheets(data, filename, None), filename, rate)
    header = text_header(text := decode(data, filename), filename, rate)
    return [text_table(text, filename, header)] if header else []


class Header(NamedTuple):
    rating: tuple[int, ...]
    line: Line
    above: list[Line]
    separator: str = ""


def sheet_tables(sheets: dict[str, list[list[str]]], filename: str, rate: Rate) -> list[InputTable]:
    """A table for each sheet that has a header."""
    return [
        _table(f'{filename}, sheet "{title}"', title, header, enumerate(rows, 1))
        for title, rows in sheets.items()
        if (header := _find_header(enumerate(rows, 1), rate))
    ]


def _find_header(lines: Iterable[Line], rate: Rate) -> Header | None:
    filled = (line for line in lines if any(line[1]) and len(line[1]) <= MAX_COLUMNS)
    top = list(islice(filled, MAX_TITLE_ROWS + 1))
    rows = [[cell.strip() for cell in cells] for _, cells in top]
    headers = [
        Header(rating, line, top[:position])
        for position, line in enumerate(top[:MAX_TITLE_ROWS])
        if (rating := rate(rows, position)) is not None
    ]
    return max(headers, key=lambda header: header.rating, default=None)


def text_header(text: str, filename: str, rate: Rate) -> Header | None:
    """The likeliest header, under the separator that suits it best."""
    check_limit(max(text.count("\n"), text.count("\r")), MAX_ROWS, "rows", filename)
    check_limit(max(map(text.count, _SEPARATORS)), MAX_VALUES, "cells", filename)
    top = re.split("\r\n|\r|\n", text[: 1 << 18])
    headers = [
        header._replace(separator=separator)
        for separator in _SEPARATORS
        if (header := _find_header(_loose_lines(top, separator), rate))
    ]
    return max(headers, key=lambda header: (header.rating, len(header.line[1])), default=None)


def blank_header(text: str) -> Header:
    """For a table that has none."""
    top = re.split("\r\n|\r|\n", text[: 1 << 18].strip())[:MAX_TITLE_ROWS]
    widths = {s: [len(cells) for _, cells in _loose_lines(top, s) if any(cells)] for s in "\t,;|"}
    separator = max(widths, key=lambda each: min(widths[each], default=0))
    width = min(max(widths[separator], default=1), MAX_COLUMNS)
    return Header((), (0, [""] * width), [], separator)


def text_table(text: str, filename: str, found: Header) -> InputTable:
    header, separator = found.line, found.separator
    first = max(header[0], 1)
    body = io.StringIO(text, newline=None).readlines()[first - 1 :]
    try:
        lines = list(_quoted_lines(body, separator, first))
    except csv.Error:
        lines = list(_loose_lines(body, separator, first))
        for number, cells in lines:
            if any(cells) and len(cells) != len(header[1]):
                raise InputError(
                    f"{filename}, line {number}, has an unmatched quote or is cut short. "
                    "Correct it, or export the file again."
                ) from None
    return _table(filename, None, found._replace(line=lines[0]) if header[0] else found, lines)


def _quoted_lines(lines: Iterable[str], separator: str, first: int) -> Iterator[Line]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = first
    for cells in reader:
        yield number, cells
        number = first + reader.line_num


def _loose_lines(lines: Iterable[str], separator: str, first: int = 1) -> Iterator[Line]:
    """One row a line, for ATLAS and Athena, which do not escape the quotes inside a name."""
    mark = re.escape(separator)
    quoted = rf' {{0,9}}"(.*?)(?:" {{0,9}}(?={mark}(?! [^"]))|" {{0,9}}$|$)'
    cell = re.compile(rf"{mark}(?:{quoted}|([^{mark}]*))")
    for number, line in enumerate(lines, first):
        line = line.rstrip("\n")
        if separator == "\t":
            yield number, [re.sub('^"(.*)"$', r"\1", text) for text in line.split("\t")]
        else:
            yield number, [inner or bare for inner, bare in cell.findall(separator + line)]


def _table(source: str, sheet: str | None, header: Header, lines: Iterable[Line]) -> InputTable:
    titles = [title.strip() for title in header.line[1]]
    table = InputTable(source, sheet, titles, [], [], [*header.above])
    for number, cells in lines:
        row = [_unescaped(cell) if cell[:1] == "'" else cell.strip() for cell in cells]
        if number <= header.line[0] or not any(row) or row == titles:
            continue
        if row[0][:1] in "-:=(+`" and _RULE.fullmatch("".join(row)):
            continue
        if row[0].startswith("# ") and not any(row[1:]):
            table.asides.append((number, row))
            continue
        if sheet is None and any(row[len(titles) :]):
            raise InputError(
                f"{source}, line {number}, has {len(row)} cells, but the header has "
                f"{len(titles)}. Put quotes around any cell that holds the separator."
            )
        table.rows.append(row[: len(titles)] + [""] * (len(titles) - len(row)))
        table.lines.append(number)
        if len(table.rows) % 128 == 0:  # As they come: short rows are padded to the header's width.
            check_limit(len(table.rows) * len(titles), MAX_VALUES, "cells", source)
    check_limit(len(table.rows) * len(titles), MAX_VALUES, "cells", source)
    return table


def _unescaped(cell: str) -> str:
    return (cell[1:] if _FORMULA.match(cell) else cell).strip()


def write_csv(rows: Iterable[Sequence[Cell]], quote_all: bool = False) -> bytes:
    """Text that a spreadsheet would run gets a leading apostrophe, which reading removes."""
    buffer = io.StringIO()
    csv.writer(buffer, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL).writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
        for row in rows
    )
    return buffer.getvalue().encode()
