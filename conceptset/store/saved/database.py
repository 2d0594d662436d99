"""Opens the saved-work database, brings its format up to date, and runs its transactions."""

import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self

from pydantic import SecretStr
from sqlalchemy import URL, Connection, create_engine, func, inspect, make_url, select, text
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError
from sqlalchemy.pool import NullPool, QueuePool

from conceptset.errors import InputError, StoreError
from conceptset.store.permissions import keep_private, keep_private_database
from conceptset.store.saved import FILE_NAME, sqlite

#: The name of each file under versions/ starts with its revision.
MIGRATIONS = Path(__file__).with_name("migrations")
FORMAT_TABLE = "saved_format"
CONNECT_SECONDS = 10
MIGRATION_LOCK = 0x636F6E63  # Any number that no other program takes for an advisory lock.


class SavedWork:
    """A database that is brought to this release's format on first use. Threads may share it."""

    def __init__(self, place: Path | URL, folder: Path, *, is_backup: bool = False) -> None:
        #: Where a restore keeps the work that it replaces.
        self.folder = folder
        self._file = place.absolute() if isinstance(place, Path) else None
        self._is_current = False
        #: By whether it was a write.
        self._failures: dict[bool, str] = {}
        options: dict[str, Any]
        if isinstance(place, Path):
            self.place, url = str(self._file), URL.create("sqlite")
            with_log = not is_backup and sqlite.is_on_local_disk(place)
            options = {"creator": partial(sqlite.connect, place.absolute(), with_log=with_log)}
        else:
            self.place, url = f"{place.host or ''}/{place.database}", place
            options = {"connect_args": {"connect_timeout": CONNECT_SECONDS}, "pool_pre_ping": True}
        # No limit on the pool: the server already bounds the requests that use it.
        self._engine = create_engine(
            url, poolclass=QueuePool, max_overflow=-1, hide_parameters=True, **options
        )
        weakref.finalize(self, self._engine.dispose)  # SQLite then folds its log into the file.

    def reading(self) -> AbstractContextManager[Connection]:
        """A transaction that sees one state of the database, and waits for no writer."""
        return self.opened()._transaction(writes=False)

    def writing(self) -> AbstractContextManager[Connection]:
        """A transaction that is on disk once the block ends, or has changed nothing."""
        return self.opened()._transaction(writes=True)

    def opened(self) -> Self:
        """Raises StoreError for as long as the database cannot be used."""
        if not self._is_current:
            self._migrate()
            self._is_current = True
        return self

    @property
    def problem(self) -> str | None:
        """Why the last read or the last write failed. Asking never waits for the database."""
        return self._failures.get(False) or self._failures.get(True)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, *, writes: bool) -> Iterator[Connection]:
        if self._file:
            opening = "BEGIN IMMEDIATE" if writes else "BEGIN"
        else:
            level = "READ COMMITTED" if writes else "REPEATABLE READ"
            opening = f"SET TRANSACTION ISOLATION LEVEL {level}"
        try:
            with self._connect(writes) as connection, connection.begin():
                connection.exec_driver_sql(opening)
                yield connection
            self._failures.pop(writes, None)
        except DBAPIError as error:
            cause = str(error.orig).partition("\n")[0]
            message = self._failures[writes] = (
                f"The saved work in {self.place} cannot be {'written' if writes else 'read'}: "
                f"{cause}. Check the database, this account's rights to it and the free disk "
                "space, then try again."
            )
            raise StoreError(message) from None

    def _connect(self, writes: bool) -> Connection:
        try:
            return self._engine.connect()
        except OperationalError:
            if writes or not (self._file and sqlite.is_at_rest(self._file)):
                raise
            creator = partial(sqlite.connect_at_rest, self._file)
            return create_engine("sqlite://", creator=creator, poolclass=NullPool).connect()

    def _migrate(self) -> None:
        formats = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/*.py"))
        with self._transaction(writes=False) as connection:
            found = None
            if inspect(connection).has_table(FORMAT_TABLE):
                found = connection.scalar(text(f"SELECT version_num FROM {FORMAT_TABLE}"))
        if found == formats[-1]:
            return
        if found and found not in formats:
            message = self._failures[False] = (
                f"The saved work in {self.place} has format {found}, from a newer release "
                f"(this one reads up to {formats[-1]}). Upgrade conceptset."
            )
            raise StoreError(message)
        # Imported only now, which spares every other command a fifth of a second.
        from alembic import command
        from alembic.config import Config

        with self._transaction(writes=True) as connection:
            if not self._file:
                connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            config = Config(attributes={"connection": connection, "version_table": FORMAT_TABLE})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")


def open_saved_work(store: Path, url: SecretStr | None = None) -> SavedWork:
    """The database at `url`, or else the SQLite file in the store. It is made on first use."""
    saved = saved_work_at(store, url).opened()
    keep_private(store)
    return saved


def saved_work_at(store: Path, url: SecretStr | None = None) -> SavedWork:
    """Like `open_saved_work`, but a database that is out of reach fails only when it is used."""
    if url is None:
        if not store.is_dir():
            raise StoreError(f"There is no store at {store}. Name yours with --store.")
        return open_file(store / FILE_NAME)
    try:
        parsed = make_url(url.get_secret_value())
    except (ArgumentError, ValueError):
        parsed = None
    if parsed and parsed.get_backend_name() in ("postgresql", "postgres"):
        return SavedWork(parsed.set(drivername="postgresql+psycopg"), store)
    if parsed and parsed.get_backend_name() == "sqlite" and parsed.database:
        return open_file(Path(parsed.database))
    raise InputError(
        "The setting `database` must be a URL such as postgresql://user@host/name "
        "or sqlite:///saved.sqlite."
    )


def open_file(path: Path) -> SavedWork:
    keep_private_database(path)
    return SavedWork(path, path.parent)
