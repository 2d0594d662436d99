"""Opens the saved-work database, brings its format up to date, and runs its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from pydantic import SecretStr
from sqlalchemy import URL, Connection, create_engine, event, func, inspect, make_url, select, text
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.pool import QueuePool

from conceptset.errors import InputError, StoreError
from conceptset.store.saved import FILE_NAME

#: The name of each file under versions/ starts with its revision.
MIGRATIONS = Path(__file__).with_name("migrations")
FORMAT_TABLE = "saved_format"
WAIT_SECONDS = 30
MIGRATION_LOCK = 0x636F6E63  # Any number that no other program takes for an advisory lock.


class SavedWork:
    """A database in this release's format. Safe to share between threads."""

    def __init__(self, url: URL) -> None:
        self._is_sqlite = url.get_backend_name() == "sqlite"
        self.place = url.database if self._is_sqlite else f"{url.host or ''}/{url.database}"
        self._engine = create_engine(
            url,
            connect_args={"timeout" if self._is_sqlite else "connect_timeout": WAIT_SECONDS},
            poolclass=QueuePool,
            max_overflow=-1,  # The server's thread pool already bounds the connections.
            pool_pre_ping=not self._is_sqlite,
            hide_parameters=True,
        )
        if self._is_sqlite:
            event.listen(self._engine, "connect", _make_durable)
        self._migrate()

    def reading(self) -> AbstractContextManager[Connection]:
        """A transaction that sees one state of the database."""
        if self._is_sqlite:
            return self._transaction("read", "BEGIN")
        return self._transaction("read", "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")

    def writing(self) -> AbstractContextManager[Connection]:
        """A transaction that is on disk once the block ends, or has changed nothing."""
        if self._is_sqlite:
            return self._transaction("written", "BEGIN IMMEDIATE")
        return self._transaction("written", "SET TRANSACTION ISOLATION LEVEL READ COMMITTED")

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, verb: str, opening: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(opening)
                yield connection
        except DBAPIError as error:
            cause = str(error.orig).partition("\n")[0]
            raise StoreError(
                f"The saved work in {self.place} cannot be {verb}: {cause}. "
                "Check the database and its free disk space, then try again."
            ) from None

    def _migrate(self) -> None:
        formats = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/*.py"))
        with self.reading() as connection:
            found = None
            if inspect(connection).has_table(FORMAT_TABLE):
                found = connection.scalar(text(f"SELECT version_num FROM {FORMAT_TABLE}"))
        if found == formats[-1]:
            return
        if found and found not in formats:
            raise StoreError(
                f"The saved work in {self.place} has format {found}, from a newer release "
                f"(this one reads up to {formats[-1]}). Upgrade conceptset."
            )
        # Imported only now, which spares every other command a fifth of a second.
        from alembic import command
        from alembic.config import Config

        with self.writing() as connection:
            if not self._is_sqlite:
                connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            config = Config(attributes={"connection": connection, "version_table": FORMAT_TABLE})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")


def open_saved_work(store: Path, url: SecretStr | None = None) -> SavedWork:
    """The database at `url`, or else the SQLite file in the store. It is made on first use."""
    if url is None:
        if not store.is_dir():
            raise StoreError(f"There is no store at {store}. Name yours with --store.")
        return open_file(store / FILE_NAME)
    try:
        parsed = make_url(url.get_secret_value())
    except (ArgumentError, ValueError):
        parsed = None
    if parsed and parsed.get_backend_name() in ("postgresql", "postgres"):
        return SavedWork(parsed.set(drivername="postgresql+psycopg"))
    if parsed and parsed.get_backend_name() == "sqlite" and parsed.database:
        return open_file(Path(parsed.database))
    raise InputError(
        "The setting `database` must be a URL such as postgresql://user@host/name "
        "or sqlite:///saved.sqlite."
    )


def open_file(path: Path) -> SavedWork:
    return SavedWork(URL.create("sqlite", database=str(path.absolute())))


def _make_durable(connection: sqlite3.Connection, _record: object) -> None:
    # The rollback journal stays: unlike a write-ahead log it can be read on a full disk.
    connection.isolation_level = None
    connection.execute("PRAGMA synchronous = EXTRA")
    connection.execute("PRAGMA foreign_keys = ON")
