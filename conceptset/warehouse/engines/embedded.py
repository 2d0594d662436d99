"""Embedded DuckDB, over a database file or a folder of tables. It never spills to disk."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import duckdb
import pyarrow as pa

from conceptset.errors import WarehouseError
from conceptset.warehouse.cdm import COLUMNS
from conceptset.warehouse.engines.engine import BATCH_ROWS, Engine
from conceptset.warehouse.engines.files import TableFiles
from conceptset.warehouse.engines.text import BAD_VALUE, TextTable, typed
from conceptset.warehouse.templates import identifier, qualified


class DuckDbEngine(Engine):
    dialect = "duckdb"

    def __init__(self, database: Path | None, timeout: float, memory_gib: float) -> None:
        super().__init__(str(database), timeout)
        self._connection = duckdb.connect(
            config={
                "temp_directory": "",
                "memory_limit": f"{memory_gib * 1024:.0f}MiB",
                "preserve_insertion_order": False,
                "autoinstall_known_extensions": False,
            }
        )
        self._connection.execute("SET enable_progress_bar = false")
        self._connection.execute("SET enable_external_file_cache = false")
        if database:
            self._attach(database)

    def _attach(self, database: Path) -> None:
        """Read-only, which also locks every writer out until we close."""
        path = str(database).replace("'", "''")
        try:
            self._connection.execute(f"ATTACH '{path}' AS warehouse (READ_ONLY, TYPE duckdb)")
            self._connection.execute("USE warehouse")
        except duckdb.Error as error:
            raise WarehouseError(
                f"Could not open the DuckDB database {database}: {str(error).splitlines()[0]} "
                "Check the path, and that no other program has it open for writing."
            ) from None

    def relations(self, schema: str | None, tables: list[str]) -> dict[str, str]:
        found = self._connection.execute(
            "SELECT lower(table_name) FROM information_schema.tables "
            "WHERE table_catalog = current_database() AND lower(table_schema) = lower(?)",
            [schema or "main"],
        ).fetchall()
        return {name: qualified(schema, name) for (name,) in found if name in tables}

    def columns(self, relation: str, subject: str) -> list[str]:
        return self._connection.sql(f"FROM {relation}").columns

    def supply(self, table: pa.Table) -> str:
        self._connection.register("supplied", table)
        return "supplied"

    def close(self) -> None:
        self._connection.close()

    def _batches(self, sql: str, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        with self._deadline(self._connection.interrupt):
            for batch in self._connection.sql(sql).to_arrow_reader(BATCH_ROWS):
                yield batch.cast(schema)

    def _explain(self, error: Exception, subject: str) -> WarehouseError | None:
        # An error in mid-stream comes through Arrow, as an OSError with DuckDB's text.
        if not isinstance(error, duckdb.Error | OSError | pa.ArrowException):
            return None
        text = str(error)
        if BAD_VALUE in text:
            return WarehouseError(text.split(BAD_VALUE)[1])
        if text.startswith("Out of Memory"):
            return WarehouseError(
                f"DuckDB ran out of memory reading {subject}, and may not spill patients' rows to "
                "disk. Raise the setting memory_gib, or use --count-in memory."
            )
        return self._withheld(type(error).__name__, subject)


class FolderEngine(DuckDbEngine):
    """Each table is a view of its files, which every query reads afresh."""

    def __init__(self, path: Path, timeout: float, memory_gib: float) -> None:
        super().__init__(None, timeout, memory_gib)
        self.name = str(path)
        self.files = TableFiles(path)
        self._texts = count()
        if path.is_file():
            self._connection.register_filesystem(self.files.system)

    def relations(self, schema: str | None, tables: list[str]) -> dict[str, str]:
        found = [table for table in tables if self.files.sources(table)]
        for table in found:
            with self.reading(table.upper()):
                self.create_view(table, COLUMNS[table])
        return {table: table for table in found}

    def create_view(self, table: str, kinds: dict[str, str]) -> None:
        """A view of those of the wanted columns that the files have, in the given SQL types."""
        rows, *cpt4 = (self._select(files, kinds) for files in self.files.sources(table))
        if cpt4:
            # Athena's CPT4 tool copies the concepts of the second file into the first.
            rows += f" UNION ALL FROM ({cpt4[0]}) ANTI JOIN ({rows}) USING (concept_id)"
        self._connection.execute(f"CREATE OR REPLACE VIEW {table} AS {rows}")

    def _select(self, files: list[str], kinds: dict[str, str]) -> str:
        if files[0].lower().endswith(".parquet"):
            scan = self.files.scan_parquet(files)
        else:
            scan = f"text_{next(self._texts)}"
            self._connection.register(scan, TextTable(self.files.system, files, list(kinds)))
        source = self._connection.sql(f"FROM {scan}")
        stored = {n.lower(): str(t) for n, t in zip(source.columns, source.types, strict=True)}
        columns = [
            f"{_read_as(column, kind, stored[column], files[0])} AS {column}"
            for column, kind in kinds.items()
            if column in stored
        ]
        return f"SELECT {', '.join(columns or ['NULL'])} FROM {scan}"

    def _batches(self, sql: str, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        yield from super()._batches(sql, schema)
        self.files.check_unchanged()

    def _explain(self, error: Exception, subject: str) -> WarehouseError | None:
        named = (file for file in self.files.files if file in str(error))
        return super()._explain(error, max(named, key=len, default=subject))


def _read_as(column: str, kind: str, stored: str, file: str) -> str:
    if stored == "VARCHAR":
        return typed(column, kind, file)
    if kind == "date" and "INT" in stored:  # Athena's 20991231, converted to Parquet as a number.
        return f"CAST(strptime(CAST({column} AS TEXT), '%Y%m%d') AS DATE)"
    return f"CAST({identifier(column)} AS {kind})"
