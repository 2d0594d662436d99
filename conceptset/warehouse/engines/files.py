"""Finds the CDM's tables in a folder or zip."""

import glob
import re
import zipfile
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path, PurePath

from fsspec.implementations.local import LocalFileSystem
from fsspec.implementations.zip import ZipFileSystem

from conceptset.errors import WarehouseError
from conceptset.vocabulary.tables import SCHEMAS
from conceptset.warehouse.cdm import AGGREGATES, COLUMNS, EVENT_TABLES
from conceptset.warehouse.templates import literal

_TABLE_FILE = re.compile(r"(.+?)\.(parquet|(?:csv|tsv|txt)(?:\.gz)?)", re.IGNORECASE)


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

    def scan_parquet(self, files: list[str]) -> str:
        """A FROM clause for the files."""
        prefix = "zip://" if self._is_zip else ""
        locations = ", ".join(literal(prefix + glob.escape(part)) for part in files)
        return f"read_parquet([{locations}], union_by_name = true)"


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
