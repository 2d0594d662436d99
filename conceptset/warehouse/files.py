"""Finds the CDM's tables in a folder or zip, and writes the DuckDB views that read them."""

import csv
import glob
import re
import zipfile
import zlib
from collections import defaultdict
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path, PurePath

from fsspec.implementations.local import LocalFileSystem
from fsspec.implementations.zip import ZipFileSystem

from conceptset.errors import WarehouseError
from conceptset.vocabulary.tables import SCHEMAS
from conceptset.warehouse.cdm import AGGREGATES, COLUMNS, EVENT_TABLES
from conceptset.warehouse.line_ends import UnixText
from conceptset.warehouse.templates import identifier

#: Marks the errors that our own SQL raises, whose text holds no value from a table.
BAD_VALUE = "conceptset-bad-value"

_TABLE_FILE = re.compile(r"(.+?)\.(parquet|(?:csv|tsv|txt)(?:\.gz)?)", re.IGNORECASE)
_SEPARATORS = "\t,;|"
_LINES_BEFORE_HEADER = 20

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


class _Zip(ZipFileSystem):
    protocol = "zip"

    def modified(self, path: str) -> datetime:
        """DuckDB asks this of every Parquet file."""
        return datetime(2000, 1, 1, tzinfo=UTC)


class TableFiles:
    """A folder or zip of tables. A zip is read in place: nothing is unpacked to disk."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_zip = not path.is_dir()
        if self._is_zip:
            if not zipfile.is_zipfile(path):
                raise WarehouseError(
                    f"{path} is not a folder or a whole zip file. Give the folder that holds "
                    "CONCEPT.csv and the other tables, or a URL such as duckdb:///cdm.duckdb."
                )
            self.system = _Zip(str(path.resolve()), skip_instance_cache=True)
            files = [PurePath(name) for name in self.system.find("")]
        else:
            self.system = LocalFileSystem()
            root = path.resolve()
            files = [f for depth in ("*", "*/*", "*/*/*") for f in root.glob(depth) if f.is_file()]
        self.unix_text = UnixText(self.system)
        self._tables = _by_table(sorted(files))
        self.files = [file for files in self._tables.values() for file in files]
        self._stamps = self._take_stamps()

    def _take_stamps(self) -> list[tuple[int, int]]:
        paths = [self.path] if self._is_zip else map(Path, self.files)
        return [(s.st_size, s.st_mtime_ns) for s in (p.stat() for p in paths if p.exists())]

    def check_unchanged(self) -> None:
        if self._take_stamps() != self._stamps:
            raise WarehouseError(
                f"The files of {self.path} changed while they were being read. "
                "Run the refresh again once the export has finished."
            )

    def sources(self, table: str) -> list[list[str]]:
        """The groups of files that make up a table. Athena delivers CPT4 concepts apart."""
        if table not in self._tables:
            return []
        names = [table, "concept_cpt4"] if table == "concept" else [table]
        groups = [self._tables[name] for name in names if name in self._tables]
        for files in groups:
            if len(files) > 1 and {_folder_name(PurePath(file)) for file in files} != {table}:
                raise WarehouseError(
                    f"{self.path} holds {table.upper()} twice: {files[0]} and {files[1]}. "
                    f"Keep one of them or, if they are parts, put them in a folder named {table}."
                )
        return groups

    def scan(self, files: list[str], wanted: list[str]) -> str:
        """A FROM clause for the files, with every column of a text file read as text."""
        prefix, file = "zip://" if self._is_zip else "", files[0]
        locations = ", ".join(_literal(prefix + glob.escape(part)) for part in files)
        if file.lower().endswith(".parquet"):
            return f"read_parquet([{locations}], union_by_name = true)"
        compression = "gzip" if file.lower().endswith(".gz") else None
        (skipped, line, separator), *others = {self._header(f, compression, wanted) for f in files}
        if others:
            raise WarehouseError(
                f"The parts beside {file} have different headers. Export the table again."
            )
        if any(part in self.unix_text.served for part in files):
            locations, compression = ", ".join(_literal(f"unix://{f}") for f in files), None
        names = _names(line, separator)
        # Columns that we do not read get a number: their names may be blank or repeated.
        columns = (
            f"{_literal(name if name in wanted and names.index(name) == at else str(at))}: 'TEXT'"
            for at, name in enumerate(names)
        )
        # Athena separates by tabs and quotes nothing: a quotation mark in a name is data.
        quote = _literal("" if separator == "\t" and '"' not in line else '"')
        return (
            f"read_csv([{locations}], columns = {{{', '.join(columns)}}}, auto_detect = false, "
            f"header = true, skip = {skipped}, delim = {_literal(separator)}, quote = {quote}, "
            f"escape = {quote}, compression = '{compression or 'none'}')"
        )

    def _header(
        self, file: str, compression: str | None, wanted: list[str]
    ) -> tuple[int, str, str]:
        """The line that names the columns: how many lie above it, its text, its separator."""
        try:
            with self.system.open(
                file, "rt", compression=compression, encoding="utf-8-sig", errors="replace"
            ) as text:
                lines = list(islice(iter(lambda: text.readline(1 << 16), ""), _LINES_BEFORE_HEADER))
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError) as error:
            raise WarehouseError(
                f"Could not read {file} ({getattr(error, 'strerror', None) or 'damaged or locked'})"
                ". Check the rights to it, or export it again."
            ) from None
        for skipped, line in enumerate(lines):
            for separator in _SEPARATORS:
                if len(set(_names(line, separator)) & set(wanted)) >= min(len(wanted), 2):
                    return skipped, line, separator
        raise WarehouseError(
            f"{file} has no header that names {', '.join(wanted)}. Save it as UTF-8 text with the "
            "CDM's column names in its first line."
        )


def _named(file: PurePath) -> str | None:
    """The table that a file is named after, perhaps with an exporter's number or time."""
    match = _TABLE_FILE.fullmatch(file.name)
    name = re.sub(r"[-_. ][-_\d]+$", "", match[1].lower()) if match else None
    return name if name in (*COLUMNS, "concept_cpt4") else None


def _folder_name(file: PurePath) -> str:
    return file.parent.name.lower().split(".")[0]


def _by_table(paths: list[PurePath]) -> dict[str, list[str]]:
    """Each table's files. Tables of one kind are taken from the highest folders that hold any."""
    files = [f for f in paths if _TABLE_FILE.fullmatch(f.name) and f.name[0] not in "._"]
    # Spark and the cloud warehouses export a table as a folder of parts. But a folder named
    # "vocabulary" that holds CONCEPT.csv is only a folder.
    plain_folders = {f.parent for f in files if _named(f) not in (None, _folder_name(f))}
    found = []
    for file in files:
        if _folder_name(file) in COLUMNS and file.parent not in plain_folders:
            found.append((_folder_name(file), len(file.parts) - 1, file))
        elif name := _named(file):
            found.append((name, len(file.parts), file))

    tables = defaultdict(list)
    for kind in ({*SCHEMAS, "concept_cpt4"}, EVENT_TABLES, AGGREGATES):
        highest = min((depth for name, depth, _ in found if name in kind), default=0)
        for name, depth, file in found:
            if name in kind and depth == highest:
                tables[name].append(file.as_posix())
    return dict(tables)


def typed(column: str, kind: str, file: str) -> str:
    """SQL that reads a column of text as its CDM type, or fails without quoting the value."""
    name = identifier(column)
    if kind == "text":
        if column in _FLAGS:
            return f"CASE WHEN trim({name}) NOT IN {_NULLS} THEN upper({name}) END"
        # pandas and spreadsheets quote a tab-separated field that holds a quotation mark.
        unquoted = f"replace({name}[2:-2], {_literal(_QUOTE * 2)}, {_literal(_QUOTE)})"
        return f"CASE WHEN regexp_matches({name}, '{_REQUOTED}') THEN {unquoted} ELSE {name} END"
    if kind == "date":
        # DuckDB would read 02-01-24 as a day of the year 2, and 31-JAN-24 as one of the year 24.
        iso = f"CASE WHEN regexp_matches({name}, '^ *[0-9]{{4}}') THEN TRY_CAST({name} AS DATE) END"
        spelled = f"CAST(try_strptime(trim({name}), {_DATE_FORMATS}) AS DATE)"
        value = f"{iso}, CASE WHEN regexp_matches({name}, '[0-9]{{4}}') THEN {spelled} END"
        problem = "a date that is unreadable or ambiguous. Write dates as YYYY-MM-DD or YYYYMMDD"
    else:
        # DuckDB would round 201.826 and a spreadsheet's 1.23457E+11, and so merge different ids.
        is_whole = f"NOT contains({name}, '.') OR regexp_matches({name}, '{_WHOLE_WITH_POINT}')"
        is_exact = f"NOT contains({name}, 'E') AND ({is_whole})"
        value = f"CASE WHEN {is_exact} THEN TRY_CAST({name} AS {kind}) END"
        problem = "a value that is not a whole number in plain digits. Export the table again"
    message = _literal(f"{BAD_VALUE}Column {column} of {file} holds {problem}.{BAD_VALUE}")
    return f"coalesce({value}, CASE WHEN trim({name}) NOT IN {_NULLS} THEN error({message}) END)"


def _names(line: str, separator: str) -> list[str]:
    fields = next(csv.reader([line.replace("\0", "?")], delimiter=separator), [])
    return [re.sub(r"[ -]", "_", field.strip().lower()) for field in fields]


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
