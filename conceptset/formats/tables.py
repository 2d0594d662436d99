"""Users' tables, from CSV, TSV or xlsx, as people really save them."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from conceptset.errors import InputError
from conceptset.formats.files import MAX_BYTES, MAX_ROWS, MAX_VALUES, check_limit, decode, is_zip
from conceptset.formats.workbooks import Cell, read_sheets

IsHeader = Callable[[list[str]], bool]
#: A row, with the number of the line on which it starts.
Line = tuple[int, list[str]]

MAX_TITLE_ROWS = 50
MAX_COLUMNS = 16_384
#: How R, ATLAS, databases and spreadsheets write an empty cell, in lower case.
EMPTY = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-"})
NO_ID = EMPTY | {"total", "sum", "grand total"}

_SEPARATORS = ",;\t|"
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
class Table:
    source: str
    sheet: str | None
    header: list[str]
    #: Stripped, and as wide as the header. Empty rows are left out.
    rows: list[list[str]]
    lines: list[int]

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

    def place(self, row: int) -> str:
        return f"{self.source}, line {self.lines[row]}"


def read_table(data: bytes, filename: str, names: Collection[str]) -> Table:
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
    data: bytes,
    filename: str,
    is_header: IsHeader,
    main_sheet: str | None = None,
) -> list[Table]:
    """A table for each sheet that has a header, or only for `main_sheet` if there is one."""
    check_limit(len(data), MAX_BYTES, "bytes", filename)
    if not is_zip(data):
        return _text_tables(decode(data, filename), filename, is_header)
    sheets = read_sheets(data, filename, main_sheet)
    return [
        _table(f'{filename}, sheet "{title}"', title, header, enumerate(rows, 1))
        for title, rows in sheets.items()
        if (header := _find_header(enumerate(rows, 1), is_header))
    ]


def _find_header(lines: Iterable[Line], is_header: IsHeader) -> Line | None:
    filled = (line for line in lines if any(line[1]) and len(line[1]) <= MAX_COLUMNS)
    headers = [
        line for line in islice(filled, MAX_TITLE_ROWS) if is_header(list(map(key, line[1])))
    ]
    # A title such as "Codes" can pass for a header, but it is a lone cell.
    return next((line for line in headers if _filled(line) > 1), headers[0] if headers else None)


def _filled(line: Line) -> int:
    return sum(map(bool, line[1]))


def _text_tables(text: str, filename: str, is_header: IsHeader) -> list[Table]:
    check_limit(max(text.count("\n"), text.count("\r")), MAX_ROWS, "rows", filename)
    check_limit(max(map(text.count, _SEPARATORS)), MAX_VALUES, "cells", filename)
    top = re.split("\r\n|\r|\n", text[: 1 << 18])
    headers = {
        separator: header
        for separator in _SEPARATORS
        if (header := _find_header(_loose_lines(top, separator), is_header))
    }
    if not headers:
        return []
    separator = max(headers, key=lambda separator: len(headers[separator][1]))
    header = headers[separator]
    body = io.StringIO(text, newline=None).readlines()[header[0] - 1 :]
    try:
        lines = list(_quoted_lines(body, separator, header[0]))
    except csv.Error:
        lines = list(_loose_lines(body, separator, header[0]))
        for number, cells in lines:
            if any(cells) and len(cells) != len(header[1]):
                raise InputError(
                    f"{filename}, line {number}, has an unmatched quote or is cut short. "
                    "Correct it, or export the file again."
                ) from None
    return [_table(filename, None, lines[0], lines)]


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


def _table(source: str, sheet: str | None, header: Line, lines: Iterable[Line]) -> Table:
    titles = [title.strip() for title in header[1]]
    table = Table(source, sheet, titles, [], [])
    for number, cells in lines:
        row = [_unescaped(cell) if cell[:1] == "'" else cell.strip() for cell in cells]
        is_comment = row and row[0].startswith("# ") and not any(row[1:])
        if number <= header[0] or not any(row) or row == titles or is_comment:
            continue
        if sheet is None and any(row[len(titles) :]):
            raise InputError(
                f"{source}, line {number}, has {len(row)} cells, but the header has "
                f"{len(titles)}. Put quotes around any cell that holds the separator."
            )
        table.rows.append(row[: len(titles)] + [""] * (len(titles) - len(row)))
        table.lines.append(number)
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
