"""Renders the templates in sql/. They take only numbers and the names of tables and columns."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from conceptset.counts import DAY_WINDOWS, WINDOWS

#: The templates run as written in these. Other dialects are translated from DuckDB's.
NATIVE_DIALECTS = ("duckdb", "postgres")

#: sqlglot's name for each warehouse, by the name in its SQLAlchemy URL.
DIALECTS = {
    "postgresql": "postgres",
    "duckdb": "duckdb",
    "spark": "spark",
    "mssql": "tsql",
    "redshift": "redshift",
    "snowflake": "snowflake",
    "bigquery": "bigquery",
    "databricks": "databricks",
}

_templates = Environment(
    loader=PackageLoader("conceptset.sql", "."),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(windows=WINDOWS, day_windows=DAY_WINDOWS)


def render(template: str, dialect: str, **values: Any) -> str:
    """A query, yet to be put through `translate`."""
    return _templates.get_template(f"{template}.sql").render(dialect=dialect, **values).strip()


def translate(sql: str, dialect: str) -> str:
    if dialect in NATIVE_DIALECTS:
        return sql
    import sqlglot

    return sqlglot.transpile(
        sql, read="duckdb", write=dialect, pretty=True, unsupported_level=sqlglot.ErrorLevel.RAISE
    )[0]


def identifier(name: str) -> str:
    """Plain names stay unquoted, since some warehouses fold those to upper case."""
    return name if re.fullmatch("[a-z_][a-z0-9_]*", name) else '"' + name.replace('"', '""') + '"'


def qualified(schema: str | None, table: str) -> str:
    """A table's full name. The schema may name its database too: `database.schema`."""
    return ".".join(map(identifier, [*(schema.split(".") if schema else []), table]))
