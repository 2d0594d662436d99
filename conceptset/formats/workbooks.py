"""Excel workbooks, as rows of cells."""

import io
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import zip_longest
from typing import Any

import orjson

from conceptset.allowance import allowance
from conceptset.errors import InputError, LimitError
from conceptset.formats.files import MAX_ROWS, MAX_VALUES, check_limit

Cell = str | int | float | bool | None

#: In letters. Longer text wraps. A sheet of few columns has room for wider ones.
_WIDEST, _WIDEST_OF_FEW = 60, 110
_LINE_POINTS, _TALLEST = 15, 409
_HEADING = {"bold": True, "bottom": 1}


def read_sheets(data: bytes, filename: str, main: str | None) -> dict[str, list[list[str]]]:
    """The sheet whose title's letters are `main`, or else all visible ones, as Excel shows them."""
    arguments = orjson.dumps([filename.encode(errors="replace").decode(), main, allowance()])
    command = [sys.executable, "-P", "-m", "conceptset.formats.sheets", arguments.decode()]
    reader = subprocess.run(command, input=data, capture_output=True)
    if reader.returncode < 0:
        raise LimitError(
            f"{filename} is too large, or spans more than {MAX_VALUES:,} cells. Delete any stray "
            "cell far from its table, or save it as CSV."
        )
    if reader.returncode:
        raise RuntimeError(reader.stderr.decode(errors="replace"))
    [(outcome, content)] = orjson.loads(reader.stdout).items()
    if outcome != "sheets":
        raise (LimitError if outcome == "past_limit" else InputError)(content)
    return content


def write_xlsx(
    sheets: Mapping[str, Iterable[Sequence[Cell]]],
    blanks: Mapping[str, Sequence[str]] | None = None,
) -> bytes:
    """The same rows give the same bytes, and no text becomes a formula.

    `blanks` are the titles of columns that a person fills in, each with any choices to offer.
    """
    import xlsxwriter

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as workbook:
        workbook.set_properties({"author": "conceptset", "created": datetime(1980, 1, 1)})
        for title, rows in sheets.items():
            listed = list(rows)
            check_limit(len(listed), MAX_ROWS, "rows", f'The sheet "{title}"')
            sheet = workbook.add_worksheet(title)
            _lay_out(workbook, sheet, listed)
            for at, heading in enumerate(listed[0] if listed else ()):
                if blanks and heading in blanks:
                    _leave_blank(workbook, sheet, at, len(listed), blanks[str(heading)])
            for number, row in enumerate(listed[1:], 1):
                for column, cell in enumerate(row):
                    if isinstance(cell, str):
                        sheet.write_string(number, column, cell)
                    else:
                        sheet.write(number, column, cell)
    return buffer.getvalue()


def _leave_blank(workbook: Any, sheet: Any, at: int, rows: int, choices: Sequence[str]) -> None:
    # As text, so that a comment which starts with "-" or "=" is no formula.
    style = {"valign": "top", "text_wrap": True, "bg_color": "#FFF6D9", "num_format": "@"}
    sheet.set_column(at, at, max(map(len, choices), default=36) + 2, workbook.add_format(style))
    if choices:
        sheet.data_validation(1, at, rows + 1_000, at, {"validate": "list", "source": [*choices]})


def is_count(title: str) -> bool:
    return title.startswith(("Records", "Persons", "Concepts", "Items"))


def _lay_out(workbook: Any, sheet: Any, rows: Sequence[Sequence[Cell]]) -> None:
    """Writes the titles, and lays the sheet out. Counts stand right, whether a number or "<11"."""
    titles = rows[0] if rows else ()
    sheet.freeze_panes(1, 0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)
    sheet.set_footer("&L&A&R&P / &N")
    if len(titles) > 2:
        sheet.autofilter(0, 0, len(rows) - 1, len(titles) - 1)
    widest = _WIDEST if len(titles) > 2 else _WIDEST_OF_FEW
    lines: dict[int, int] = {}
    for at, (title, *cells) in enumerate(zip_longest(*rows)):
        longest = max(map(len, map(str, filter(None, cells))), default=0)
        style: dict[str, object] = {"valign": "top", "align": "left"}
        if is_count(str(title)):
            style |= {"align": "right", "indent": 2, "num_format": "#,##0"}
        elif cells and isinstance(cells[0], bool):  # LibreOffice would show 1 and 0.
            style["num_format"] = '"TRUE";"TRUE";"FALSE"'
        if title is not None:
            sheet.write_string(0, at, str(title), workbook.add_format(style | _HEADING))
        # A filter's button stands beside the title.
        width = min(max(longest, len(str(title))) + 4, widest + 4)
        wrapped = {n: count for n, it in enumerate(cells, 1) if (count := _lines(it, widest)) > 1}
        lines |= {number: max(count, lines.get(number, 1)) for number, count in wrapped.items()}
        sheet.set_column(at, at, width, workbook.add_format(style | {"text_wrap": bool(wrapped)}))
    # Excel would fit these rows by itself, but other programs would cut their text off.
    for number, count in lines.items():
        sheet.set_row(number, min(count * _LINE_POINTS, _TALLEST))


def _lines(cell: Cell, width: int) -> int:
    if not isinstance(cell, str) or (len(cell) <= width and "\n" not in cell):
        return 1
    return sum(-(-len(line) // width) or 1 for line in cell.split("\n"))
