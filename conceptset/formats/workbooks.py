"""Excel workbooks, as rows of cells."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from string import ascii_uppercase
from typing import Any

from defusedxml import DefusedXmlException

from conceptset.errors import ConceptsetError, InputError, LimitError
from conceptset.formats.files import MAX_ROWS, MAX_VALUES, check_limit, unzip, write_zip

Cell = str | int | float | bool | None

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PADDED_FORMAT = re.compile(r"(0+)(?:\.(0+))?")

# These say that a style or a drop-down list would be lost on saving, which we never do.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")


def read_sheets(data: bytes, filename: str) -> dict[str, list[list[str]]]:
    """The visible sheets, each cell as the text that Excel shows."""
    import openpyxl  # Slow to import, and most commands read no workbook.

    parts = unzip(data, filename).values()
    elements = sum(part.count(b"<") - part.count(b"</") for part in parts)
    check_limit(elements, MAX_VALUES, "XML elements", filename)
    try:
        workbook = openpyxl.load_workbook(
            io.BytesIO(data), read_only=True, data_only=True, keep_links=False
        )
        return dict(_sheets(workbook, filename))
    except ConceptsetError:
        raise
    except Exception as error:  # openpyxl raises a dozen kinds for a damaged file.
        if isinstance(error.__cause__ or error, DefusedXmlException):
            raise LimitError(f"{filename} declares XML entities. Save it from Excel.") from None
        raise InputError(f"{filename} is not a readable workbook. Save it as .xlsx.") from None


def _sheets(workbook: Any, filename: str) -> Iterator[tuple[str, list[list[str]]]]:
    cells = lines = 0
    for sheet in workbook.worksheets:
        if sheet.sheet_state != "visible":
            continue
        sheet.reset_dimensions()  # Some programs declare a wrong size.
        rows = []
        for row in sheet.iter_rows():
            cells, lines = cells + len(row), lines + 1
            check_limit(cells, MAX_VALUES, "cells", filename)
            check_limit(lines, MAX_ROWS, "rows", filename)
            rows.append(["" if cell.value is None else _shown(cell) for cell in row])
        yield sheet.title, rows


def _shown(cell: Any) -> str:
    # The code 008.40, once taken for a number, keeps its zeros only in the cell's format.
    if cell.data_type == "n" and (padded := _PADDED_FORMAT.fullmatch(cell.number_format)):
        shown = f"{cell.value:0{len(padded[0])}.{len(padded[2] or '')}f}"
        if float(shown) == cell.value:
            return shown
    return str(cell.value)


def write_xlsx(sheets: Mapping[str, Iterable[Sequence[Cell]]]) -> bytes:
    """The same rows give the same bytes, and no text becomes a formula."""
    import openpyxl
    from openpyxl.writer.excel import ExcelWriter

    workbook = openpyxl.Workbook(write_only=True)
    workbook.properties.creator = "conceptset"
    workbook.properties.created = workbook.properties.modified = datetime(1980, 1, 1)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        sheet.freeze_panes = "A2"
        for number, row in enumerate(rows):
            check_limit(number + 1, MAX_ROWS, "rows", f'The sheet "{title}"')
            if number == 0:
                _set_widths(sheet, row)
            sheet.append([_text(sheet, cell) if isinstance(cell, str) else cell for cell in row])
    # Workbook.save would stamp the time on the workbook and on each of its parts.
    buffer = io.BytesIO()
    ExcelWriter(workbook, zipfile.ZipFile(buffer, "w")).save()
    archive = zipfile.ZipFile(buffer)
    return write_zip({name: archive.read(name) for name in archive.namelist()})


def _set_widths(sheet: Any, header: Sequence[Cell]) -> None:
    for letter, title in zip(ascii_uppercase, header, strict=False):
        is_long = re.search("name|description", str(title), re.IGNORECASE)
        sheet.column_dimensions[letter].width = 48 if is_long else 18


def _text(sheet: Any, value: str) -> Any:
    value = _NOT_IN_XML.sub(" ", value)
    if not value.startswith(("=", "#")):
        return value
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(sheet, value)
    cell.data_type, cell.quotePrefix = "s", True
    return cell
