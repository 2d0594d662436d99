"""PostgreSQL, read by COPY inside one read-only, repeatable-read transaction.

Its snapshot does not hide TRUNCATE, a rename or a new partition. So the tables are locked before
the snapshot is taken, and after each query the catalog is asked whether any of that got through.
"""

import logging
import math
import time
from collections.abc import Iterator
from itertools import islice

import numpy as np
import psycopg
import pyarrow as pa
import pyarrow.csv
import sqlalchemy

from conceptset.errors import WarehouseError
from conceptset.warehouse.engines.database import DatabaseEngine
from conceptset.warehouse.engines.engine import BATCH_ROWS, Places, ViewLostError, spellings
from conceptset.warehouse.templates import quoted, render

#: Notice a server that vanished without a word within two minutes. The URL may override these.
_CONNECTION_OPTIONS = {
    "application_name": "conceptset",
    "connect_timeout": "20",
    "keepalives_idle": "60",
    "keepalives_interval": "10",
    "keepalives_count": "6",
}
_BINARY_HEADER_BYTES = 19
_BEGIN = """
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY;
SET LOCAL statement_timeout = {milliseconds};
-- The transaction stays open while the vocabulary is being indexed.
SET LOCAL idle_in_transaction_session_timeout = 0;
SET LOCAL DateStyle = ISO
"""
#: We let go of all locks well within the second after which the server would look for a deadlock,
#: and might end the load to break it.
_LOCK_SECONDS = 0.2

log = logging.getLogger(__name__)


class PostgresEngine(DatabaseEngine):
    def __init__(self, url: sqlalchemy.URL, timeout: float) -> None:
        options = {**_CONNECTION_OPTIONS, **url.query, "client_encoding": "utf8"}
        super().__init__(url.set(drivername="postgresql+psycopg", query=options), timeout)
        self._lockable: set[str] = set()

    def _begin(self) -> None:
        self._connection.rollback()
        settings = _BEGIN.format(milliseconds=math.ceil(self.timeout * 1000))
        self._ask(settings, "the session's settings")

    def relations(self, schema: str | None, tables: list[str]) -> dict[str, str]:
        # PostgreSQL reads only one database, so its name before the schema's says nothing.
        name = schema and schema.removeprefix(f"{self._url.database}.")
        sql = sqlalchemy.text(render("postgres_tables", self.dialect)).bindparams(schema=name)
        listed = {row.table_name: row for row in self._ask(sql, "the list of tables")}
        found = {}
        for table, spelled in spellings(listed, tables, self.place(schema)).items():
            found[table] = f"{quoted(listed[spelled].schema_name)}.{quoted(spelled)}"
            if listed[spelled].is_lockable:
                self._lockable.add(found[table])
        return found

    def open_view(self, places: Places) -> dict[str, str]:
        """Waits for a load that is under way, for as long as a statement may take."""
        deadline, has_said = time.monotonic() + self.timeout, False
        while True:
            try:
                self._lock(found := super().open_view(places))
                if super().open_view(places) == found:
                    return found
            except ViewLostError:
                if self._connection.invalidated or time.monotonic() > deadline:
                    raise
            self._begin()
            if not has_said:
                log.info("Waiting for a load of %s to end", self.name)
            has_said = True
            time.sleep(_LOCK_SECONDS)

    def _lock(self, relations: dict[str, str]) -> None:
        """In a new transaction, whose snapshot is taken only by its first query."""
        self._begin()
        self._ask(f"SET LOCAL lock_timeout = '{_LOCK_SECONDS}s'", "the session's settings")
        for table, relation in relations.items():
            if relation in self._lockable:
                self._ask(f"LOCK {relation} IN ACCESS SHARE MODE", table.upper())
        # Planning locks the rest, such as materialized views.
        for table, relation in relations.items():
            self._ask(f"SELECT * FROM {relation} LIMIT 0", table.upper())
        self._check_view()
        self._ask("SET LOCAL lock_timeout TO DEFAULT", "the session's settings")

    def _check_view(self) -> None:
        read = self._ask(render("postgres_read_tables", self.dialect), "the catalog").all()
        if changed := [row.table_name for row in read if row.is_changed]:
            raise self.changed(changed[0])
        self.is_isolated = not any(row.is_foreign for row in read)

    def supply(self, table: pa.Table) -> str:
        arrays = (f"'{{{str(column.to_pylist())[1:-1]}}}'::bigint[]" for column in table.columns)
        return f"unnest({', '.join(arrays)}) AS supplied ({', '.join(table.column_names)})"

    def _batches(self, sql: str, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        # Whole numbers with no nulls make rows of one width, which numpy reads in place.
        if any(field.nullable for field in schema):
            for chunk in self._copy(sql, "csv"):
                yield from _parse_csv(chunk, schema)
        else:
            for number, chunk in enumerate(self._copy(sql, "binary")):
                yield _parse_binary(chunk[0 if number else _BINARY_HEADER_BYTES :], schema)
        self._check_view()

    def _copy(self, sql: str, form: str) -> Iterator[memoryview]:
        """Runs of whole rows: the server sends each row as one message."""
        driver = self._connection.connection.driver_connection
        assert isinstance(driver, psycopg.Connection)
        with (
            driver.cursor() as cursor,
            cursor.copy(f"COPY (\n{sql}\n) TO STDOUT (FORMAT {form})") as copy,
        ):
            rows = iter(copy)
            while True:
                chunk = bytearray()
                for row in islice(rows, BATCH_ROWS):
                    chunk += row
                if not chunk:
                    return
                yield memoryview(chunk)

    def _explain(self, error: Exception, subject: str) -> WarehouseError | None:
        cause = getattr(error, "orig", error)
        if not isinstance(cause, psycopg.Error):
            return super()._explain(error, subject)
        return self._diagnose(error, subject) or self._withheld(
            f"SQLSTATE {cause.sqlstate}", subject
        )

    def _diagnose(self, error: Exception, subject: str) -> WarehouseError | None:
        cause = getattr(error, "orig", error)
        if not isinstance(cause, psycopg.Error):
            return None
        state = cause.sqlstate or ""
        # A lock that was not granted, a deadlock, or a table that was dropped since we found it.
        is_locking = str(getattr(error, "statement", "")).startswith("LOCK")
        if state in ("55P03", "40P01") or (is_locking and state in ("42P01", "3F000")):
            return self.changed(subject)
        if state == "57014":
            return self._timed_out(subject)
        # 40001 is a standby that cancelled the query to catch up with its primary.
        if state.startswith(("08", "57P", "40001")) or (
            not state and isinstance(cause, psycopg.OperationalError)
        ):
            return self._lost(subject)
        if state == "42501":
            return WarehouseError(
                f"The account may not read {subject} in {self.name}. "
                "Grant it USAGE on the schemas of the vocabulary and the events, and SELECT on "
                "their tables."
            )
        if state.startswith(("42", "53")):  # These speak of the query and the server, not of rows.
            return WarehouseError(
                f"Could not read {subject} from {self.name}: {cause.diag.message_primary}. Check "
                "that its columns have the CDM's types, and that the server has disk and memory."
            )
        return None


def _parse_csv(chunk: memoryview, schema: pa.Schema) -> list[pa.RecordBatch]:
    table = pyarrow.csv.read_csv(
        pa.BufferReader(chunk),
        pyarrow.csv.ReadOptions(column_names=schema.names),
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=schema, null_values=[""], strings_can_be_null=True),
    )
    return table.combine_chunks().to_batches()


def _parse_binary(chunk: memoryview, schema: pa.Schema) -> pa.RecordBatch:
    """A row is its number of fields, then each field's length and value, all big-endian."""
    layout = [("fields", ">i2")]
    for field in schema:
        layout += [(f"{field.name} length", ">i4"), (field.name, f">i{field.type.byte_width}")]
    row = np.dtype(layout)
    rows = np.frombuffer(chunk, row, count=len(chunk) // row.itemsize)
    columns = [rows[field.name].astype(f"i{field.type.byte_width}") for field in schema]
    return pa.record_batch(columns, schema=schema)
