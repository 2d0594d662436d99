"""What every kind of warehouse can do: list its tables and answer a query in Arrow batches."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager

import pyarrow as pa

from conceptset.errors import InputError, WarehouseError
from conceptset.warehouse.templates import render, translate

BATCH_ROWS = 1 << 19

_CHECKSUM = pa.schema({"row_count": pa.string(), "hash_sum": pa.string()})


#: Schemas, each with the tables that are sought in it.
Places = list[tuple[str | None, list[str]]]


class ViewLostError(WarehouseError):
    """The server went away, or a load broke in. Starting again with a new view may succeed."""


class Engine(ABC):
    """One connection, with one view of the data. Its errors quote no value from a table."""

    #: sqlglot's name for the dialect.
    dialect: str
    #: Whether a load either leaves our view as it is, or is noticed by the query that it spoils.
    is_isolated = True

    def __init__(self, name: str, timeout: float) -> None:
        #: For messages: it holds no password.
        self.name = name
        self.timeout = timeout
        self._expired = False

    @abstractmethod
    def relations(self, schema: str | None, tables: list[str]) -> dict[str, str]:
        """The name in SQL of each of these tables that exists."""

    @abstractmethod
    def columns(self, relation: str, subject: str) -> list[str]:
        """As they are spelled."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _batches(self, sql: str, schema: pa.Schema) -> Iterator[pa.RecordBatch]: ...

    @abstractmethod
    def _explain(self, error: Exception, subject: str) -> WarehouseError | None:
        """Our own words for an error of the driver; None if it is not the driver's."""

    def open_view(self, places: Places) -> dict[str, str]:
        """Find the tables of all places, and begin the one view in which they are read."""
        return {
            name: relation for place in places for name, relation in self.relations(*place).items()
        }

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

    def size(self, relation: str, column: str, subject: str) -> int:
        """How many rows have a value in the column."""
        sql = render("row_count", self.dialect, relation=relation, column=column)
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

    def place(self, schema: str | None) -> str:
        return f"Schema {schema} of {self.name}" if schema else self.name

    def changed(self, subject: str) -> ViewLostError:
        return ViewLostError(
            f"A load was changing {subject} in {self.name}. "
            "Run the refresh again once it has finished."
        )

    def _withheld(self, kind: str, subject: str) -> WarehouseError:
        return WarehouseError(
            f"Could not read {subject} from {self.name} ({kind}; the full message is withheld, as "
            "it may quote a patient's row). Check that the data is whole and has the CDM's types."
        )


def spellings(names: Iterable[str], wanted: Collection[str], place: str) -> dict[str, str]:
    """How each of the wanted tables or columns is spelled there, whatever its letter case."""
    found: dict[str, str] = {}
    for name in sorted(names):
        if name.lower() in wanted and found.setdefault(name.lower(), name) != name:
            raise WarehouseError(
                f'{place} has both "{found[name.lower()]}" and "{name}", and either could be '
                "meant. Drop or rename one of them."
            )
    return found
