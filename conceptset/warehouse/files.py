"""Finds the CDM's tables in a folder or zip, and writes the DuckDB views that read them."""

import csv
import re
import zipfile
import zlib
from collections import defaultdict
from itertools import islice
from pathlib import Path, PurePosixPath

from fsspec.implementations.local import LocalFileSystem
from fsspec.implementations.zip import ZipFileSystem

from conceptset.errors import WarehouseError
from conceptset.warehouse.cdm import COLUMNS
from conceptset.warehouse.templates import identifier

#: Marks the errors that our own SQL raises, whose text holds no value from a table.
BAD_VALUE = "conceptset-bad-value"

_TABLE_FILE = re.compile(r"(.+?)\.(parquet|(?:csv|tsv|txt)(?:\.gz)?)", re.IGNORECASE)
_SEPARATORS = "\t,;|"
_LINES_BEFORE_HEADER = 20

#: How R, SQL Server and PostgreSQL export a null. In a name or a code these are real values.
_NULLS = r"('', 'NA', 'NULL', 'null', '\N')"
_FLAGS = ("standard_concept", "invalid_reason")

#: Beside ISO dates, the spellings that can mean only one day.
_DATE_FORMATS = ["%Y%m%d", "%d-%b-%Y", "%d%b%Y", "%d %b %Y", "%d %B %Y", "%B %d, %Y", "%b %d, %Y"]
_DATE_FORMATS += ["%d.%m.%Y"]


class TableFiles:
    """A folder or zip of tables. A zip is read in place: nothing is unpacked to disk."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.is_dir():
            self.system = LocalFileSystem()
            self._prefix = ""
            root = path.resolve()
            names = [str(file) for depth in ("*", "*/*", "*/*/*") for file in root.glob(depth)]
            self._root = str(root)
        else:
            try:
                self.system = ZipFileSystem(path.open("rb"), skip_instance_cache=True)
            except zipfile.BadZipFile:
                raise WarehouseError(
                    f"{path} is not a folder or a whole zip file. Give the folder that holds "
                    "CONCEPT.csv and the other tables, or a URL such as duckdb:///cdm.duckdb."
                ) from None
            self._prefix, self._root = "zip://", ""
            names = self.system.find("")
        self._tables = self._group(sorted(names))
        self._stamps = self.stamps()

    def _group(self, names: list[str]) -> dict[str, list[str]]:
        """Files by table, from the folder nearest the top that holds a table."""
        found: dict[PurePosixPath, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for name in names:
            file = PurePosixPath(Path(name).as_posix())
            match = _TABLE_FILE.fullmatch(file.name)
            if not match or file.name.startswith(".") or not self.system.isfile(name):
                continue
            found[file.parent][match[1].lower()].append(name)
            if match[2].lower() == "parquet" and match[1].lower() not in COLUMNS:
                found[file.parent.parent][file.parent.name.lower().split(".")[0]].append(name)
        top = len(Path(self._root).parts)
        holders = [
            folder
            for folder, tables in found.items()
            if len(folder.parts) >= top and tables.keys() & COLUMNS.keys()
        ]
        depth = min((len(folder.parts) for folder in holders), default=0)
        nearest = [folder for folder in holders if len(folder.parts) == depth]
        tables: dict[str, list[str]] = defaultdict(list)
        for folder in nearest:
            for table, files in found[folder].items():
                tables[table] += files
        return dict(tables)

    def stamps(self) -> list[tuple[int, int]]:
        paths = [self.path] if self._prefix else [Path(f) for t in self._tables.values() for f in t]
        return [(s.st_size, s.st_mtime_ns) for s in (p.stat() for p in paths if p.exists())]

    def check_unchanged(self) -> None:
        if self.stamps() != self._stamps:
            raise WarehouseError(
                f"The files of {self.path} changed while they were being read. "
                "Run the refresh again once the export has finished."
            )

    def sources(self, table: str) -> list[list[str]]:
        """The groups of files that make up a table. Athena delivers CPT4 concepts apart."""
        groups = []
        for name in (table, "concept_cpt4") if table == "concept" else (table,):
            if files := self._tables.get(name):
                parts = {Path(file).parent.name.lower().split(".")[0] for file in files} == {name}
                if len(files) > 1 and not parts:
                    raise WarehouseError(
                        f"{self.path} holds {name.upper()} twice: {files[0]} and {files[1]}. "
                        "Keep one of them."
                    )
                groups.append(files)
        return groups if table in self._tables else []

    def scan(self, files: list[str], wanted: list[str]) -> str:
        """A FROM clause for the files, with every column of a text file read as text."""
        locations = [_literal(self._prefix + re.sub(r"[*?\[]", r"[\g<0>]", file)) for file in files]
        if files[0].lower().endswith(".parquet"):
            return f"read_parquet([{', '.join(locations)}], union_by_name = true)"
        compression = "gzip" if files[0].lower().endswith(".gz") else None
        skipped, line, separator = self._header(files[0], compression, wanted)
        names = _names(line, separator)
        # Columns that we do not read get a number: their names may be blank or repeated.
        columns = (
            f"{_literal(name if name in wanted and names.index(name) == at else str(at))}: 'TEXT'"
            for at, name in enumerate(names)
        )
        # Athena separates by tabs and quotes nothing: a quotation mark in a name is data.
        quote = _literal("" if separator == "\t" and '"' not in line else '"')
        return (
            f"read_csv({locations[0]}, columns = {{{', '.join(columns)}}}, auto_detect = false, "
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
                if len(set(_names(line, separator)) & set(wanted)) > 1:
                    return skipped, line, separator
        raise WarehouseError(
            f"{file} has no header that names {', '.join(wanted)}. Save it as UTF-8 text with the "
            "CDM's column names in its first line."
        )


def typed(column: str, kind: str, file: str) -> str:
    """SQL that reads a column of text as its CDM type, or fails without quoting the value."""
    name = identifier(column)
    if kind == "text":
        if column in _FLAGS:
            return f"CASE WHEN trim({name}) NOT IN {_NULLS} THEN upper({name}) END"
        return name
    if kind == "date":
        # DuckDB would read 02-01-24 as a day of the year 2.
        iso = f"CASE WHEN substr({name}, 3, 1) >= '0' AND substr({name}, 2, 1) >= '0' THEN "
        iso += f"TRY_CAST({name} AS DATE) END"
        value = f"{iso}, CAST(try_strptime(trim({name}), {_DATE_FORMATS}) AS DATE)"
        problem = "a date that is unreadable or ambiguous. Write dates as YYYY-MM-DD or YYYYMMDD"
    else:
        # A spreadsheet shortens a long id to 1.23457E+11, which would merge different ids.
        value = f"CASE WHEN NOT contains({name}, 'E') THEN TRY_CAST({name} AS {kind}) END"
        problem = "a value that is not a whole number in plain digits. Export the table again"
    message = _literal(f"{BAD_VALUE}Column {column} of {file} holds {problem}.{BAD_VALUE}")
    return f"coalesce({value}, CASE WHEN trim({name}) NOT IN {_NULLS} THEN error({message}) END)"


def _names(line: str, separator: str) -> list[str]:
    fields = next(csv.reader([line.replace("\0", "?")], delimiter=separator), [])
    return [re.sub(r"[ -]", "_", field.strip().lower()) for field in fields]


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
