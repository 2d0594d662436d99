"""A warehouse reached through SQLAlchemy, with whichever driver its URL names."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa
import sqlalchemy
from sqlalchemy.exc import ArgumentError, DBAPIError, NoSuchModuleError, SQLAlchemyError

from conceptset.errors import InputError, WarehouseError
from conceptset.warehouse.engine import BATCH_ROWS, ConnectionLostError, Engine
from conceptset.warehouse.templates import DIALECTS, qualified, translate

#: What each session starts with, where the warehouse has a statement for it.
_SESSION_STATEMENTS = {
    "postgres": (
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY",
        "SET LOCAL statement_timeout = {milliseconds}",
        # The transaction stays open while the vocabulary is being indexed.
        "SET LOCAL idle_in_transaction_session_timeout = 0",
        "SET LOCAL DateStyle = ISO",
    ),
    "redshift": ("SET statement_timeout TO {milliseconds}",),
    "snowflake": ("ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = {seconds}",),
    "databricks": ("SET STATEMENT_TIMEOUT = {seconds}",),
}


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
    def __init__(self, url: sqlalchemy.URL, timeout: float) -> None:
        super().__init__(safe_name(url), timeout)
        self.dialect = DIALECTS[url.get_backend_name()]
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
            raise self._refused(getattr(error, "orig", error), url) from None
        with self.reading("the session's settings"):
            for statement in _SESSION_STATEMENTS.get(self.dialect, ()):
                self._connection.exec_driver_sql(
                    statement.format(
                        seconds=math.ceil(timeout), milliseconds=math.ceil(timeout * 1000)
                    )
                )

    def _refused(self, error: Any, url: sqlalchemy.URL) -> WarehouseError:
        reason = (str(error).splitlines() or [type(error).__name__])[0]
        options = url.normalized_query.items()
        secrets = [v for key, values in options for v in values if _is_secret(key)]
        for secret in filter(None, [url.password, *secrets]):
            reason = reason.replace(secret, "***")
        # Trying a wrong password again could lock the account.
        if any(word in reason.lower() for word in ("password", "authenticat", "login", "pg_hba")):
            return WarehouseError(
                f"{self.name} refused the login ({reason}). Check the user name and password."
            )
        kind = WarehouseError if "does not exist" in reason else ConnectionLostError
        return kind(
            f"Could not connect to {self.name} ({reason}). "
            "Check the host, port and database name, and that the server is running."
        )

    def relations(self, schema: str | None, tables: list[str]) -> dict[str, str]:
        with self.reading("the list of tables"):
            catalog = sqlalchemy.inspect(self._connection)
            # Unless a schema is spelled exactly so, CDM means cdm, as it would in a query.
            if schema and self.dialect == "postgres" and not catalog.has_schema(schema):
                schema = schema.lower()
            names = catalog.get_table_names(schema) + catalog.get_view_names(schema)
            with suppress(NotImplementedError):
                names += catalog.get_materialized_view_names(schema)
        return {name.lower(): qualified(schema, name) for name in names if name.lower() in tables}

    def columns(self, relation: str) -> list[str]:
        # This also takes PostgreSQL's lock against TRUNCATE, which a snapshot alone would not hide.
        sql = translate(f"SELECT * FROM {relation} WHERE 1 = 0", self.dialect)
        return list(self._connection.exec_driver_sql(sql).keys())

    def close(self) -> None:
        with suppress(SQLAlchemyError):  # The server may be gone.
            self._connection.invalidate()
            self._connection.close()

    def _batches(self, sql: str, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        with self._connection.exec_driver_sql(
            sql, execution_options={"stream_results": True}
        ) as result:
            for rows in result.partitions(BATCH_ROWS):
                columns = [pa.array(column) for column in zip(*rows, strict=True)]
                yield pa.record_batch(columns, names=schema.names).cast(schema)

    def _explain(self, error: Exception, subject: str) -> WarehouseError | None:
        if isinstance(error, DBAPIError) and error.connection_invalidated:
            return self._lost(subject)
        if isinstance(error, SQLAlchemyError):
            return self._withheld(type(error).__name__, subject)
        return None

    def _lost(self, subject: str) -> WarehouseError:
        return ConnectionLostError(
            f"The connection to {self.name} was lost while reading {subject}. "
            "Check that the server is running, then run the refresh again."
        )


def _is_secret(option: str) -> bool:
    return any(word in option.lower() for word in ("pass", "pwd", "token", "secret", "key", "odbc"))
