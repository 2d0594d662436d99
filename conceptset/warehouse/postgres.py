"""PostgreSQL, read by COPY inside one read-only, repeatable-read transaction."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import psycopg
import pyarrow as pa
import pyarrow.csv
import sqlalchemy

from conceptset.errors import WarehouseError
from conceptset.warehouse.database import DatabaseEngine
from conceptset.warehouse.engine import BATCH_ROWS

#: Notice a server that vanished without a word within two minutes. The URL may override these.
_CONNECTION_OPTIONS = {
    "application_name": "conceptset",
    "connect_timeout": "20",
    "keepalives_idle": "60",
    "keepalives_interval": "10",
    "keepalives_count": "6",
}
_BINARY_HEADER_BYTES = 19


class PostgresEngine(DatabaseEngine):
    def __init__(self, url: sqlalchemy.URL, timeout: float) -> None:
        options = {**_CONNECTION_OPTIONS, **url.query, "client_encoding": "utf8"}
        super().__init__(url.set(drivername="postgresql+psycopg", query=options), timeout)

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
        state = cause.sqlstate or ""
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
        return self._withheld(f"SQLSTATE {state}", subject)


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
