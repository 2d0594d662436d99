"""Opens a CDM from what the user names, and checks that it has the tables that we read."""

import hashlib
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from conceptset.errors import InputError, WarehouseError
from conceptset.settings import RefreshSettings, shown_location
from conceptset.vocabulary.tables import SCHEMAS
from conceptset.warehouse import cdm
from conceptset.warehouse.engines.engine import Engine, ViewLostError
from conceptset.warehouse.tables import find_tables
from conceptset.warehouse.templates import DIALECTS, event_rows, render, vocabulary_rows

Result = TypeVar("Result")

#: Seconds to wait before each new attempt, after the view of the data is lost.
RETRY_PAUSES = (1, 4, 15)

log = logging.getLogger(__name__)


class Warehouse:
    """One consistent, read-only view of a CDM and its vocabulary."""

    def __init__(
        self,
        connect: Callable[[], Engine],
        connect_vocabulary: Callable[[], Engine] | None,
        schema: str | None,
        vocabulary_schema: str | None,
        memory_gib: float,
    ) -> None:
        self.memory_bytes = int(memory_gib * 2**30)
        self._connect, self._connect_vocabulary = connect, connect_vocabulary
        self._schema, self._vocabulary_schema = schema, vocabulary_schema
        self._fingerprint: str | None = None
        self._open()

    def _open(self) -> None:
        terms = self._vocabulary_schema, list(SCHEMAS)
        events = self._schema, list(cdm.EVENT_TABLES)
        with ExitStack() as engines:
            self.engine = self.vocabulary_engine = engines.enter_context(closing(self._connect()))
            self.name = self.engine.name
            if self._connect_vocabulary:
                self.vocabulary_engine = engines.enter_context(closing(self._connect_vocabulary()))
                found = find_tables(self.vocabulary_engine, [terms])
                found |= find_tables(self.engine, [events])
            else:
                found = find_tables(self.engine, [terms, events])
            #: Each table that exists, as SQL to select from.
            self.relations = found
            self.event_tables = [name for name in cdm.EVENT_TABLES if name in found]
            self._check_tables()
            self._engines = engines.pop_all()

    def _check_tables(self) -> None:
        if missing := [name.upper() for name in cdm.REQUIRED_TABLES if name not in self.relations]:
            raise WarehouseError(
                f"{self.vocabulary_engine.place(self._vocabulary_schema)} has no table "
                f"{' or '.join(missing)}. Add it, or say where it is with --cdm-schema, "
                "--vocabulary-schema or --vocabulary."
            )
        lie_apart = self._connect_vocabulary or self._schema != self._vocabulary_schema
        if lie_apart and not self.event_tables:
            raise WarehouseError(
                f"{self.engine.place(self._schema)} has no event table, such as "
                "CONDITION_OCCURRENCE. Check --cdm and --cdm-schema; for a vocabulary with no "
                "patients, name only the vocabulary there."
            )

    def close(self) -> None:
        self._engines.close()

    def render(self, template: str, **values: Any) -> str:
        """A template about events, for this CDM's tables."""
        return render(template, self.engine.dialect, self.relations, **values)

    def read_table(self, name: str) -> Iterator[pa.RecordBatch]:
        """The rows of a vocabulary table; none if it is optional and absent."""
        if name in self.relations:
            yield from self.vocabulary_engine.query(self.rows(name), SCHEMAS[name], name.upper())

    def rows(self, name: str) -> str:
        return vocabulary_rows(name, self.relations[name], self.vocabulary_engine.dialect)

    def event_rows(self, name: str) -> str:
        return event_rows(name, self.relations[name], self.engine.dialect)

    def event_sizes(self) -> dict[str, int]:
        """How many rows `event_rows` gives of each table."""
        return {
            name: self.engine.size(self.relations[name], "person_id", name.upper())
            for name in self.event_tables
        }

    def vocabulary_fingerprint(self) -> str:
        """Changes with any value that `read_table` gives. The warehouse sums; no row travels."""
        if self._fingerprint is None:
            self._fingerprint = self.retrying(self._sum_vocabulary)
        return self._fingerprint

    def _sum_vocabulary(self) -> str:
        sums = [
            (name, self.vocabulary_engine.checksum(self.rows(name), schema, name.upper()))
            for name, schema in SCHEMAS.items()
            if name in self.relations
        ]
        return hashlib.sha256(repr(sums).encode()).hexdigest()

    def retrying(self, work: Callable[[], Result]) -> Result:
        """Run `work`, and run it again from its start if the connection drops or a load breaks in.

        A new connection is a new view of the data, so nothing half read is kept, and the
        vocabulary must still be the one whose fingerprint was taken.
        """
        pauses = iter(RETRY_PAUSES)
        first_loss: ViewLostError | None = None
        while True:
            try:
                if first_loss:
                    self._reopen()
                return work()
            except ViewLostError as loss:
                first_loss = first_loss or ViewLostError(str(loss))
            if (pause := next(pauses, None)) is None:
                raise WarehouseError(f"{first_loss} ({len(RETRY_PAUSES)} more attempts failed.)")
            log.warning("Lost the view of %s; trying again in %g s", self.name, pause)
            time.sleep(pause)

    def _reopen(self) -> None:
        self.close()
        self._open()
        if self._fingerprint and self._fingerprint != self._sum_vocabulary():
            raise WarehouseError(
                f"The vocabulary of {self.name} changed during the refresh. "
                "Run the refresh again once its load has finished."
            )


@contextmanager
def open_warehouse(
    cdm: str | Path,
    *,
    schema: str | None = None,
    vocabulary_schema: str | None = None,
    vocabulary: str | Path | None = None,
    password: str | None = None,
    statement_timeout: float = 3600,
    memory_gib: float = 5,
) -> Iterator[Warehouse]:
    """Open a folder, zip or URL. `vocabulary` names another one that holds the vocabulary."""
    warehouse = Warehouse(
        lambda: connect(str(cdm), password, statement_timeout, memory_gib),
        # The CDM's password is not sent to another server.
        (lambda: connect(str(vocabulary), None, statement_timeout, memory_gib))
        if vocabulary
        else None,
        schema,
        vocabulary_schema or (None if vocabulary else schema),
        memory_gib,
    )
    try:
        yield warehouse
    finally:
        warehouse.close()


def open_configured(settings: RefreshSettings) -> AbstractContextManager[Warehouse]:
    return open_warehouse(
        settings.cdm.get_secret_value(),
        schema=settings.cdm_schema,
        vocabulary=settings.vocabulary.get_secret_value() if settings.vocabulary else None,
        vocabulary_schema=settings.vocabulary_schema,
        password=settings.cdm_password.get_secret_value() if settings.cdm_password else None,
        statement_timeout=settings.statement_timeout,
        memory_gib=settings.memory_gib,
    )


def connect(location: str, password: str | None, timeout: float, memory_gib: float) -> Engine:
    from conceptset.warehouse.engines.embedded import DuckDbEngine, FolderEngine

    if "://" not in location:
        path = Path(location).expanduser()
        if not location or not path.exists():
            raise InputError(
                f"There is no folder or zip at {shown_location(location)}. Give one that holds "
                "the CDM's tables, or a URL such as postgresql://user@host/database."
            )
        if path.suffix in (".duckdb", ".db", ".ddb") and path.is_file():
            return DuckDbEngine(path, timeout, memory_gib)
        return FolderEngine(path, timeout, memory_gib)
    if location.startswith(("sc://", "spark://")):
        from conceptset.warehouse.engines.spark import ConnectEngine, LocalSparkEngine

        if location.startswith("sc://"):
            return ConnectEngine(location, timeout)
        return LocalSparkEngine(Path(location.removeprefix("spark://")), timeout, memory_gib)

    from conceptset.warehouse.engines.database import DatabaseEngine, parse_url
    from conceptset.warehouse.engines.postgres import PostgresEngine

    url = parse_url(location, password)
    match DIALECTS[url.get_backend_name()]:
        case "duckdb":
            return DuckDbEngine(Path(url.database or ""), timeout, memory_gib)
        case "postgres":
            return PostgresEngine(url, timeout)
        case _:
            return DatabaseEngine(url, timeout)
