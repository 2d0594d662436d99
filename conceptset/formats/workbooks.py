"""Excel workbooks, as rows of cells."""

import io
import re
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

import orjson

from conceptset.allowance import allowance
from conceptset.errors import InputError, LimitError
from conceptset.formats.files import MAX_ROWS, MAX_VALUES, check_limit

Cell = str | int | float | bool | None

_IS_LONG = re.compile("name|description", re.IGNORECASE)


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
            sheet = workbook.add_worksheet(title)
            sheet.freeze_panes(1, 0)
            sheet.set_row(0, None, workbook.add_format({"bold": True}))
            for number, row in enumerate(rows):
                check_limit(number + 1, MAX_ROWS, "rows", f'The sheet "{title}"')
                for column, cell in enumerate(row):
                    if number == 0:
                        sheet.set_column(column, column, 48 if _IS_LONG.search(str(cell)) else 18)
                    if isinstance(cell, str):
                        sheet.write_string(number, column, cell)
                    else:
                        sheet.write(number, column, cell)
    return buffer.getvalue()
