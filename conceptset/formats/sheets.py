"""Prints the cells of the workbook on standard input as JSON, for `workbooks.read_sheets`.

calamine allocates a sheet's whole grid, and ends its process if it cannot. A small file with
one far cell is enough, so it runs in a process of its own, with its memory capped.
"""

import io
import os
import posixpath
import re
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element

import orjson
from defusedxml import ElementTree
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from conceptset.allowance import allowing
from conceptset.errors import InputError, LimitError
from conceptset.formats.files import MAX_BYTES, MAX_ROWS, MAX_VALUES, check_limit, unzip, write_zip

MAX_MEMORY = 2 << 30

_INDEX = ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
_PADDED_FORMAT = re.compile(r"(0+)(?:\.(0+))?")
_BUILT_IN_FORMATS = {"2": "0.00"}
_STYLED_NUMBER = re.compile(rb'<c (r="\w+") s="(\d+)"(?: t="n")?><v>([\d.]+)</v>')
_STYLED_CELL = re.compile(rb'<c r="\w+" s="(\d+)"[^<>/]*+>(?:[^<]++|<(?!/?c\b))*+</c>')


def _sheets(data: bytes, filename: str, main: str | None) -> Iterator[tuple[str, list[list[str]]]]:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    titles = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    cells = lines = letters = 0
    for title in [each for each in titles if _is_main(each, main)] or titles:
        sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
        last_row, last_column = sheet.end or (0, 0)
        cells, lines = cells + (last_row + 1) * (last_column + 1), lines + last_row + 1
        check_limit(lines, MAX_ROWS, "rows", filename)
        check_limit(cells, MAX_VALUES, "cells", filename)
        rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
        letters += sum(len(cell) for row in rows for cell in row)  # Cells can share one long text.
        check_limit(letters, MAX_BYTES, "letters", filename)
        yield title, rows


def _text(cell: object) -> str:
    return str(cell).removesuffix(".0") if type(cell) is float else str(cell)


def _is_main(title: str, main: str | None) -> bool:
    return re.sub(r"[\W_]", "", title.lower()) == main


def _other_sheets(data: bytes, filename: str, main: str | None) -> set[str]:
    """The parts that are not needed if there is a main sheet. They may be far larger than it."""
    index = unzip(data, filename, lambda names: [name for name in names if name in _INDEX])
    if len(index) < len(_INDEX) or any(b"<!ENTITY" in part for part in index.values()):
        return set()
    book, links = (ElementTree.fromstring(index[name]) for name in _INDEX)
    paths = {link.get("Id"): posixpath.join("/xl", link.get("Target", ""))[1:] for link in links}
    sheets = book.findall(".//{*}sheet")
    others = [
        sheet
        for sheet in sheets
        if not _is_main(sheet.get("name", ""), main) or sheet.get("state", "visible") != "visible"
    ]
    if len(others) == len(sheets):
        return set()
    return {
        paths.get(link, "")
        for sheet in others
        for name, link in sheet.items()
        if name.endswith("}id")
    }


def _as_shown(data: bytes, filename: str, main: str | None) -> bytes:
    """Two things show only in a cell's format: the zeros of 008.40, and that it is struck out."""
    unneeded = _other_sheets(data, filename, main)
    parts = unzip(data, filename, lambda names: [name for name in names if name not in unneeded])
    if any(b"<!ENTITY" in part for name, part in parts.items() if name.endswith(".xml")):
        raise LimitError(f"{filename} declares XML entities. Save it from Excel.")
    styles = ElementTree.fromstring(parts.get("xl/styles.xml", b"<none/>"))
    padded, struck = _padded_styles(styles), _struck_styles(styles)

    def shown(cell: re.Match[bytes]) -> bytes:
        text = format(float(cell[3]), padded.get(cell[2], ""))
        is_padded = cell[2] in padded and float(text) == float(cell[3])
        return b'<c %s t="str"><v>%s</v>' % (cell[1], text.encode()) if is_padded else cell[0]

    def unless_struck(cell: re.Match[bytes]) -> bytes:
        return b"" if cell[1] in struck else cell[0]

    if struck:
        parts = {name: _STYLED_CELL.sub(unless_struck, part) for name, part in parts.items()}
    # Packed anew in any case, so that calamine meets only what the limits have passed.
    return write_zip(
        {name: _STYLED_NUMBER.sub(shown, part) if padded else part for name, part in parts.items()},
        compressed=False,
    )


def _padded_styles(root: Element) -> dict[bytes, str]:
    """For each style such as 000.00, by its number, the format that Python has for it."""
    own = {each.get("numFmtId"): each.get("formatCode") for each in root.iterfind(".//{*}numFmt")}
    formats = _BUILT_IN_FORMATS | own
    return {
        b"%d" % number: f"0{len(match[0])}.{len(match[2] or '')}f"
        for number, style in enumerate(root.iterfind("{*}cellXfs/{*}xf"))
        if (match := _PADDED_FORMAT.fullmatch(formats.get(style.get("numFmtId")) or ""))
    }


def _struck_styles(root: Element) -> set[bytes]:
    """The numbers of the styles whose font has a line through it."""
    fonts = {
        str(number)
        for number, font in enumerate(root.iterfind("{*}fonts/{*}font"))
        if any(line.get("val", "1") in ("1", "true") for line in font.iterfind("{*}strike"))
    }
    styles = enumerate(root.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % number for number, style in styles if style.get("fontId") in fonts}


def _answer(data: bytes, filename: str, main: str | None) -> dict[str, object]:
    try:
        return {"sheets": dict(_sheets(_as_shown(data, filename, main), filename, main))}
    except InputError as error:
        return {"past_limit" if isinstance(error, LimitError) else "unreadable": str(error)}
    except BaseException as error:  # Damage raises a dozen kinds; Rust's panic is no Exception.
        if isinstance(error, MemoryError) or "Cell limit" in str(error):
            os.abort()  # As calamine does when it runs out of memory.
        return {"unreadable": f"{filename} is not a readable workbook. Save it as .xlsx."}


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    filename, main, amounts = orjson.loads(sys.argv[1])
    memory = amounts.get("bytes to read a workbook", MAX_MEMORY)
    with suppress(ValueError):  # The cap is lower already, or the system has none.
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    with allowing(amounts):
        sys.stdout.buffer.write(orjson.dumps(_answer(sys.stdin.buffer.read(), filename, main)))
