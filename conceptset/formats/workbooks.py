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
_WIDEST, _WIDEST_OF_FEW = 70, 110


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


def write_xlsx(sheets: Mapping[str, Iterable[Sequence[Cell]]]) -> bytes:
    """The same rows give the same bytes, and no text becomes a formula."""
    import xlsxwriter

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as workbook:
        workbook.set_properties({"author": "conceptset", "created": datetime(1980, 1, 1)})
        for title, rows in sheets.items():
            listed = list(rows)
            check_limit(len(listed), MAX_ROWS, "rows", f'The sheet "{title}"')
            sheet = workbook.add_worksheet(title)
            _lay_out(workbook, sheet, listed)
            for number, row in enumerate(listed):
                for column, cell in enumerate(row):
                    if isinstance(cell, str):
                        sheet.write_string(number, column, cell)
                    else:
                        sheet.write(number, column, cell)
    return buffer.getvalue()


def is_count(title: str) -> bool:
    return title.startswith(("Records", "Persons", "Concepts", "Items"))


def _lay_out(workbook: Any, sheet: Any, rows: Sequence[Sequence[Cell]]) -> None:
    """For reading and for printing. Counts stand right, whether a number or "<11"."""
    titles = rows[0] if rows else ()
    sheet.freeze_panes(1, 0)
    sheet.set_row(0, None, workbook.add_format({"bold": True, "bottom": 1}))
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)
    sheet.set_footer("&L&A&R&P / &N")
    if len(titles) > 2:
        sheet.autofilter(0, 0, len(rows) - 1, len(titles) - 1)
    widest = _WIDEST if len(titles) > 2 else _WIDEST_OF_FEW
    for at, (title, *cells) in enumerate(zip_longest(*rows)):
        longest = max(map(len, map(str, filter(None, cells))), default=0)
        style: dict[str, object] = {"valign": "top", "align": "left", "text_wrap": longest > widest}
        if is_count(str(title)):
            style |= {"align": "right", "num_format": "#,##0"}
        # A filter's button stands beside the title.
        width = min(max(longest + 3, len(str(title)) + 5), widest + 3)
        sheet.set_column(at, at, width, workbook.add_format(style))
