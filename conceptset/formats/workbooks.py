"""Excel workbooks, as rows of cells."""

import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from defusedxml import DefusedXmlException

from conceptset.errors import ConceptsetError, InputError, LimitError
from conceptset.formats.files import MAX_BYTES, MAX_ROWS, MAX_VALUES, check_limit, unzip

Cell = str | int | float | bool | None
IsMain = Callable[[str], bool]

_IS_LONG = re.compile("name|description", re.IGNORECASE)
_PADDED_FORMAT = re.compile(r"(0+)(?:\.(0+))?")

# These say that a style or a drop-down list would be lost on saving, which we never do.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")


def read_sheets(data: bytes, filename: str, is_main: IsMain) -> dict[str, list[list[str]]]:
    """The main sheet or else all visible ones, each cell as the text that Excel shows."""
    import openpyxl  # Slow to import, and most commands read no workbook.

    parts = unzip(data, filename).values()
    elements = sum(part.count(b"<") - part.count(b"</") for part in parts)
    check_limit(elements, MAX_VALUES, "XML elements", filename)
    try:
        workbook = openpyxl.load_workbook(
            io.BytesIO(data), read_only=True, data_only=True, keep_links=False
        )
        return dict(_sheets(workbook, filename, is_main))
    except ConceptsetError:
        raise
    except Exception as error:  # openpyxl raises a dozen kinds for a damaged file.
        if isinstance(error.__cause__ or error, DefusedXmlException):
            raise LimitError(f"{filename} declares XML entities. Save it from Excel.") from None
        raise InputError(f"{filename} is not a readable workbook. Save it as .xlsx.") from None


def _sheets(workbook: Any, filename: str, is_main: IsMain) -> Iterator[tuple[str, list[list[str]]]]:
    cells = lines = letters = 0
    visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    for sheet in [sheet for sheet in visible if is_main(sheet.title)] or visible:
        sheet.reset_dimensions()  # Some programs declare a wrong size.
        rows = []
        for row in sheet.iter_rows():
            cells, lines = cells + len(row), lines + 1
            check_limit(cells, MAX_VALUES, "cells", filename)
            check_limit(lines, MAX_ROWS, "rows", filename)
            rows.append(["" if cell.value is None else _shown(cell) for cell in row])
            letters += sum(map(len, rows[-1]))  # Many cells can share one long text.
            check_limit(letters, MAX_BYTES, "letters", filename)
        yield sheet.title, rows


def _shown(cell: Any) -> str:
    # The code 008.40, once taken for a number, keeps its zeros only in the cell's format.
    if cell.data_type == "n" and (padded := _PADDED_FORMAT.fullmatch(cell.number_format)):
        shown = f"{cell.value:0{len(padded[0])}.{len(padded[2] or '')}f}"
        if float(shown) == cell.value:
            return shown
    return str(cell.value).replace("_x000D_", "")  # A pasted carriage return.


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
