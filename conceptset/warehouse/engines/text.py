"""Tables in text files. pyarrow splits their rows, and DuckDB gives each column its type."""

import csv
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from fsspec import AbstractFileSystem

from conceptset.errors import WarehouseError
from conceptset.warehouse.templates import identifier, literal

#: Marks our own messages on their way through DuckDB. They hold no value from a table.
BAD_VALUE = "conceptset-bad-value"

_SEPARATORS = "\t,;|"
_LINES_BEFORE_HEADER = 20
_BLOCK_BYTES = 2**21
_UNREADABLE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError)
_STRAY_QUOTE = "has a stray quotation mark. Export it again."

#: How R, SQL Server and PostgreSQL export a null. In a name or a code these are real values.
_NULLS = r"('', 'NA', 'NULL', 'null', '\N')"
_QUOTE = '"'
_REQUOTED = '^"[^"]*(""[^"]*)+"$'
#: As pandas writes 12.0, and R writes 1.2e+07.
_WHOLE_WITH_POINT = r"\.0* *$|e\+"
_FLAGS = ("standard_concept", "invalid_reason")

#: Beside ISO dates, the spellings that can mean only one day.
_DATE_FORMATS = ["%Y%m%d", "%d-%b-%Y", "%d%b%Y", "%d %b %Y", "%d %B %Y", "%B %d, %Y", "%b %d, %Y"]
_DATE_FORMATS += ["%d.%m.%Y", "%Y%m%d.0"]


class FileHeader(NamedTuple):
    lines_above: int
    names: tuple[str, ...]
    separator: str
    #: Athena separates by tabs and quotes nothing: a quotation mark in a name is data.
    is_quoted: bool


class TextTable:
    """The wanted columns of a table's files, as text. DuckDB reads it afresh for every query."""

    def __init__(self, system: AbstractFileSystem, files: list[str], wanted: list[str]) -> None:
        self._system = system
        headers = {file: self._read_header(file, wanted) for file in files}
        self._header, *others = {header for header, _ in headers.values()}
        if others:
            raise WarehouseError(
                f"The parts beside {files[0]} have different headers. Export the table again."
            )
        self._files = [file for file, (_, has_rows) in headers.items() if has_rows]
        self._schema = pa.schema((n, pa.string()) for n in wanted if n in self._header.names)

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        batches = (batch for file in self._files for batch in self._read(file))
        return pa.RecordBatchReader.from_batches(self._schema, batches).__arrow_c_stream__()

    def _read_header(self, file: str, wanted: list[str]) -> tuple[FileHeader, bool]:
        """The line that names the columns, and whether anything can follow it."""
        try:
            with self._system.open(
                file, "rt", compression=_compression(file), encoding="utf-8-sig", errors="replace"
            ) as text:
                lines = list(islice(iter(lambda: text.readline(1 << 16), ""), _LINES_BEFORE_HEADER))
        except _UNREADABLE as error:
            raise WarehouseError(f"{file} {_problem(error)}") from None
        for above, line in enumerate(lines):
            for separator in _SEPARATORS:
                fields = next(csv.reader([line.replace("\0", "?")], delimiter=separator), [])
                names = tuple(re.sub(r"[ -]", "_", field.strip().lower()) for field in fields)
                if len(set(names) & set(wanted)) >= min(len(wanted), 2):
                    is_quoted = separator != "\t" or _QUOTE in line
                    return FileHeader(above, names, separator, is_quoted), line.endswith("\n")
        raise WarehouseError(
            f"{file} has no header that names {', '.join(wanted)}. Save it as UTF-8 text with the "
            "CDM's column names in its first line."
        )

    def _read(self, file: str) -> Iterator[pa.RecordBatch]:
        header = self._header
        # Columns go by number, as the names of those that we do not read may be blank or repeated.
        numbers = [str(at) for at in range(len(header.names))]
        wanted = [str(header.names.index(name)) for name in self._schema.names]
        options = (
            pyarrow.csv.ReadOptions(
                use_threads=False,
                block_size=_BLOCK_BYTES,
                skip_rows=header.lines_above + 1,
                column_names=numbers,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=header.separator,
                quote_char=header.is_quoted and _QUOTE,
                newlines_in_values=header.is_quoted,
            ),
            pyarrow.csv.ConvertOptions(
                column_types={n: pa.string() if n in wanted else pa.binary() for n in numbers},
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        try:
            with self._system.open(file, "rb", compression=_compression(file)) as stream:
                for batch in pyarrow.csv.open_csv(stream, *options):
                    if any(_holds_rows(column, header) for column in batch):
                        raise WarehouseError(f"{BAD_VALUE}{file} {_STRAY_QUOTE}{BAD_VALUE}")
                    yield batch.select(wanted).rename_columns(self._schema.names)
        except (pa.ArrowInvalid, *_UNREADABLE) as error:
            line = re.search(r"Row #(\d+)", str(error))
            place = f"Line {line[1]} of {file}" if line else file
            raise WarehouseError(f"{BAD_VALUE}{place} {_problem(error)}{BAD_VALUE}") from None


def _compression(file: str) -> str | None:
    return "gzip" if file.lower().endswith(".gz") else None


def _holds_rows(column: pa.Array, header: FileHeader) -> bool:
    """Whether a stray quotation mark has made whole rows into one value, which no parser sees."""
    data = column.buffers()[2].to_pybytes() if header.is_quoted else b""
    if b"\n" not in data and b"\r" not in data:
        return False
    values = column.filter(pc.match_substring_regex(column, "[\r\n]"))
    separators = pc.count_substring(values, header.separator).to_numpy()
    return bool(((separators > 0) & (separators % (len(header.names) - 1) == 0)).any())


def _problem(error: Exception) -> str:
    """In our own words, as pyarrow's quote the row."""
    if not isinstance(error, pa.ArrowInvalid):
        cause = getattr(error, "strerror", None) or "damaged or locked"
        return f"could not be read ({cause}). Check the rights to it, or export it again."
    if "invalid UTF8" in str(error):
        return "is not UTF-8. Save the file as UTF-8."
    if "straddl" in str(error):
        return _STRAY_QUOTE
    return (
        "does not have the header's columns. Look for a stray separator or quotation mark, or a "
        "file that was cut short."
    )


def typed(column: str, kind: str, file: str) -> str:
    """SQL that reads a column of text as its CDM type, or fails without quoting the value."""
    name = identifier(column)
    if kind == "text":
        if column in _FLAGS:
            return f"CASE WHEN trim({name}) NOT IN {_NULLS} THEN upper({name}) END"
        # pandas and spreadsheets quote a tab-separated field that holds a quotation mark.
        unquoted = f"replace({name}[2:-2], {literal(_QUOTE * 2)}, {literal(_QUOTE)})"
        return f"CASE WHEN regexp_matches({name}, '{_REQUOTED}') THEN {unquoted} ELSE {name} END"
    if kind == "date":
        # DuckDB would read 02-01-24 as a day of the year 2, and 31-JAN-24 as one of the year 24.
        iso = f"CASE WHEN regexp_matches({name}, '^ *[0-9]{{4}}') THEN TRY_CAST({name} AS DATE) END"
        spelled = f"CAST(try_strptime(trim({name}), {_DATE_FORMATS}) AS DATE)"
        endless = f"CASE WHEN contains({name}, 'infinity') THEN TRY_CAST({name} AS DATE) END"
        value = (
            f"{iso}, {endless}, CASE WHEN regexp_matches({name}, '[0-9]{{4}}') THEN {spelled} END"
        )
        problem = "a date that is unreadable or ambiguous. Write dates as YYYY-MM-DD or YYYYMMDD"
    else:
        # DuckDB would round 201.826 and a spreadsheet's 1.23457E+11, and so merge different ids.
        is_whole = f"NOT contains({name}, '.') OR regexp_matches({name}, '{_WHOLE_WITH_POINT}')"
        is_exact = f"NOT contains({name}, 'E') AND ({is_whole})"
        value = f"CASE WHEN {is_exact} THEN TRY_CAST({name} AS {kind}) END"
        problem = "a value that is not a whole number in plain digits. Export the table again"
    message = literal(f"{BAD_VALUE}Column {column} of {file} holds {problem}.{BAD_VALUE}")
    return f"coalesce({value}, CASE WHEN trim({name}) NOT IN {_NULLS} THEN error({message}) END)"
