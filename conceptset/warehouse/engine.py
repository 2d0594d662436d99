"""What every kind of warehouse can do: list its tables and answer a query in Arrow batches."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pyarrow as pa

from conceptset.errors import InputError, WarehouseError
from conceptset.warehouse.templates import render, translate

BATCH_ROWS = 1 << 19

_CHECKSUM = pa.schema({"row_count": pa.string(), "hash_sum": pa.string()})


class ConnectionLostError(WarehouseError):
    """The server went away. Starting again on a new connection may succeed."""


class Engine(ABC):
    """One connection, with one view of the data. Its errors quote no value from a table."""

    #: sqlglot's name for the dialect.
    dialect: str

    def __init__(self, name: str, timeout: float) -> None:
        #: For messages: it holds no password.
        self.name = name
        self.timeout = timeout
        self._expired = False

    @abstractmethod
    def relations(self, schema: str | None, tables: list[str]) -> dict[str, str]:
        """The name in SQL of each of these tables that exists."""

    @abstractmethod
    def columns(self, relation: str) -> list[str]: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _batches(self, sql: str, schema: pa.Schema) -> Iterator[pa.RecordBatch]: ...

    @abstractmethod
    def _explain(self, error: Exception, subject: str) -> WarehouseError | None:
        """Our own words for an error of the driver; None if it is not the driver's."""

    def supply(self, table: pa.Table) -> str:
        """A name in SQL for a table of whole numbers of ours. Nothing is written."""
        raise InputError(
            f"To count in {self.name}, it needs its own CONCEPT and a filled CONCEPT_ANCESTOR. "
            "Load them there, or use --count-in memory."
        )

    def query(self, sql: str, schema: pa.Schema, subject: str) -> Iterator[pa.RecordBatch]:
        """The rows of a rendered template. `subject` says in errors what was being read."""
        with self.reading(subject):
            yield from self._batches(translate(sql, self.dialect), schema)

    def table(self, sql: str, schema: pa.Schema, subject: str) -> pa.Table:
        return pa.Table.from_batches(list(self.query(sql, schema, subject)), schema)

    def size(self, relation: str, subject: str) -> int:
        sql = render("row_count", self.dialect, relation=relation)
        return self.table(sql, pa.schema({"row_count": pa.int64()}), subject)[0][0].as_py()

    def checksum(self, sql: str, schema: pa.Schema, subject: str) -> tuple[int, str]:
        """A query's number of rows, and a sum that changes with any value but not with order."""
        summed = render("checksum", self.dialect, rows=sql, columns=schema.names)
        (sums,) = self.table(summed, _CHECKSUM, subject).to_pylist()
        return int(sums["row_count"]), sums["hash_sum"]

    @contextmanager
    def reading(self, subject: str) -> Iterator[None]:
        """Replaces errors of drivers and parsers, because they quote the rows that they refuse."""
        try:
            yield
        except Exception as error:
            explained = self._timed_out(subject) if self._expired else self._explain(error, subject)
            if explained is None and isinstance(error, pa.ArrowException):
                explained = self._withheld(type(error).__name__, subject)
            if explained is None:
                raise
            raise explained from None

    @contextmanager
    def _deadline(self, cancel: Callable[[], object]) -> Iterator[None]:
        """A statement time-out, for engines that have none of their own."""

        def expire() -> None:
            self._expired = True
            cancel()

        self._expired = False
        timer = threading.Timer(self.timeout, expire)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def _timed_out(self, subject: str) -> WarehouseError:
        return WarehouseError(
            f"Reading {subject} from {self.name} was cancelled or took over {self.timeout:g} "
            "seconds. Raise the setting statement_timeout."
        )

    def _withheld(self, kind: str, subject: str) -> WarehouseError:
        return WarehouseError(
            f"Could not read {subject} from {self.name} ({kind}; the full message is withheld, as "
            "it may quote a patient's row). Check that the data is whole and has the CDM's types."
        )
