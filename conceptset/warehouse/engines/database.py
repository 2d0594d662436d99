"""A warehouse reached through SQLAlchemy, with whichever driver its URL names."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import pyarrow as pa
import sqlalchemy
from sqlalchemy.exc import ArgumentError, DBAPIError, NoSuchModuleError, SQLAlchemyError

from conceptset.errors import InputError, WarehouseError
from conceptset.warehouse.engines.engine import BATCH_ROWS, Engine, ViewLostError, spellings
from conceptset.warehouse.templates import DIALECTS, prefix, quoted, translate

#: What each session starts with, where the warehouse has a statement for it.
_TIME_LIMITS = {
    "redshift": "SET statement_timeout TO {milliseconds}",
    "snowflake": "ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = {seconds}",
    "databricks": "SET STATEMENT_TIMEOUT = {seconds}",
}
#: How Redshift and Snowflake, BigQuery, Databricks and SQL Server say that a table is not there.
_ABSENT = re.compile(r"(?i)does not exist|not found: |(VIEW|SCHEMA)_NOT_FOUND|Invalid object name")
#: BigQuery adds to this that perhaps the table does not exist.
_DENIED = "Access Denied"
_TIMED_OUT = re.compile(r"(?i)statement (or warehouse )?timeout|timed out|timeout exp")
#: A Redshift cluster of one node refuses to send more rows than this at a time.
_SINGLE_NODE_ROWS = 1000


class _AbsentTableError(WarehouseError):
    pass


def parse_url(text: str, password: str | None) -> sqlalchemy.URL:
    try:
        url = sqlalchemy.make_url(text.replace("postgres://", "postgresql://", 1))
    except (ArgumentError, ValueError):
        url = None
    # An @ left in a password puts the rest of it where messages would show it.
    if url is None or "@" in (url.host or "") or (url.host and "@" in (url.database or "")):
        raise InputError(
            "The CDM's URL cannot be read. Write it as postgresql://user:password@host:port/"
            "database, with any @ in the password as %40 and any / as %2F."
        )
    if url.get_backend_name() not in DIALECTS:
        raise InputError(
            f"A {url.get_backend_name()} database is not supported. Use one of "
            f"{', '.join(DIALECTS)}, or export the tables to a folder."
        )
    return url.set(password=password) if password else url


def safe_name(url: sqlalchemy.URL) -> str:
    """The URL without its password or its options, which may hold a token."""
    shown = url.set(drivername=url.get_backend_name(), query={})
    return shown.render_as_string(hide_password=True)


class DatabaseEngine(Engine):
    is_isolated = False

    def __init__(self, url: sqlalchemy.URL, timeout: float) -> None:
        super().__init__(safe_name(url), timeout)
        self.dialect = DIALECTS[url.get_backend_name()]
        self._url, self._fetched_rows = url, BATCH_ROWS
        try:
            database = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
        except (NoSuchModuleError, ImportError):
            raise InputError(
                f"The driver for {url.drivername} is not installed. "
                "Install its SQLAlchemy package beside conceptset."
            ) from None
        try:
            self._connection = database.connect().execution_options(no_parameters=True)
        except Exception as error:  # Drivers share no base class for a failed login.
            raise self._refused(self._reason(error)) from None
        if url.drivername in ("mssql", "mssql+pyodbc"):  # Its time limit is the client's to keep.
            driver: Any = self._connection.connection.driver_connection
            driver.timeout = math.ceil(timeout)
        self._begin()

    def _begin(self) -> None:
        """Start afresh: after an error, some servers refuse all else in that transaction."""
        self._connection.rollback()
        if statement := _TIME_LIMITS.get(self.dialect):
            limits = {
                "seconds": math.ceil(self.timeout),
                "milliseconds": math.ceil(self.timeout * 1000),
            }
            self._ask(statement.format(**limits), "the session's settings")

    def _reason(self, error: Exception) -> str:
        """The driver's own words, without a password or a token."""
        lines = str(getattr(error, "orig", error)).strip().splitlines() or [type(error).__name__]
        # Snowflake's first line only announces the second.
        reason = " ".join(lines[: 2 if lines[0].endswith(":") else 1])
        options = self._url.normalized_query.items()
        secrets = [v for key, values in options for v in values if _is_secret(key)]
        for secret in filter(None, [self._url.password, *secrets]):
            reason = reason.replace(secret, "***")
        return reason

    def _refused(self, reason: str) -> WarehouseError:
        # Trying a wrong password again could lock the account.
        if any(word in reason.lower() for word in ("password", "authenticat", "login", "pg_hba")):
            return WarehouseError(
                f"{self.name} refused the login ({reason}). Check the user name and password."
            )
        kind = WarehouseError if "does not exist" in reason else ViewLostError
        return kind(
            f"Could not connect to {self.name} ({reason}). "
            "Check the host, port and database name, and that the server is running."
        )

    def relations(self, schema: str | None, tables: list[str]) -> dict[str, str]:
        """By trying each name: the drivers' own lists miss tables, or fail."""
        found = {}
        for table in tables:
            tried = (table, table.upper(), table.title())
            names = [name for name in tried if self._exists(prefix(schema) + quoted(name), table)]
            # Where all three answer, letter case does not matter.
            names = [table] if len(names) == len(tried) else names
            for name in spellings(names, [table], self.place(schema)).values():
                found[table] = prefix(schema) + quoted(name)
        return found

    def _exists(self, relation: str, table: str) -> bool:
        try:
            self.columns(relation, table.upper())
        except _AbsentTableError:
            self._begin()
            return False
        return True

    def columns(self, relation: str, subject: str) -> list[str]:
        sql = translate(f"SELECT * FROM {relation} WHERE 1 = 0", self.dialect)
        with self._ask(sql, subject) as result:
            # SQLAlchemy's own names are in lower case where Snowflake's are in upper.
            return [column[0] for column in result.cursor.description]

    def close(self) -> None:
        with suppress(SQLAlchemyError):  # The server may be gone.
            self._connection.invalidate()
            self._connection.close()

    def _ask(self, sql: str | sqlalchemy.TextClause, subject: str) -> sqlalchemy.CursorResult[Any]:
        """Run a statement that touches no patient's row, so that its error can be shown."""
        try:
            if isinstance(sql, str):
                return self._connection.exec_driver_sql(sql)
            return self._connection.execute(sql)
        except Exception as error:  # BigQuery's client raises some of its own unwrapped.
            reason = self._reason(error)
            is_absent = _ABSENT.search(reason) and _DENIED not in reason
            shown = (_AbsentTableError if is_absent else WarehouseError)(
                f"Could not read {subject} from {self.name}: {reason}"
            )
            raise self._diagnose(error, subject) or shown from None

    def _batches(self, sql: str, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        rows = self._rows(sql)
        while batch := list(islice(rows, BATCH_ROWS)):
            columns = [pa.array(column) for column in zip(*batch, strict=True)]
            yield pa.record_batch(columns, names=schema.names).cast(schema)

    def _rows(self, sql: str) -> Iterator[Any]:
        options = {"stream_results": True}
        try:
            with self._connection.exec_driver_sql(sql, execution_options=options) as result:
                for rows in result.partitions(self._fetched_rows):
                    yield from rows
        except DBAPIError as error:
            if "single node" not in str(error.orig) or self._fetched_rows == _SINGLE_NODE_ROWS:
                raise
            self._fetched_rows = _SINGLE_NODE_ROWS  # It refuses the first fetch, before any row.
            self._begin()
            yield from self._rows(sql)

    def _explain(self, error: Exception, subject: str) -> WarehouseError | None:
        if not isinstance(error, SQLAlchemyError):
            return None
        return self._diagnose(error, subject) or self._withheld(type(error).__name__, subject)

    def _diagnose(self, error: Exception, subject: str) -> WarehouseError | None:
        """Our own words for an error whose cause we know."""
        if isinstance(error, DBAPIError) and error.connection_invalidated:
            return self._lost(subject)
        return self._timed_out(subject) if _TIMED_OUT.search(self._reason(error)) else None

    def _lost(self, subject: str) -> WarehouseError:
        return ViewLostError(
            f"The connection to {self.name} was lost while reading {subject}. "
            "Check that the server is running, then run the refresh again."
        )


def _is_secret(option: str) -> bool:
    return any(word in option.lower() for word in ("pass", "pwd", "token", "secret", "key", "odbc"))
