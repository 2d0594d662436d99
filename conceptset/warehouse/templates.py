"""Renders the templates in sql/. They take only numbers and the names of tables and columns."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from conceptset.counts import DAY_WINDOWS, WINDOWS
from conceptset.vocabulary.tables import SCHEMAS
from conceptset.warehouse import cdm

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
_templates.globals.update(windows=WINDOWS, day_windows=DAY_WINDOWS, no_day=cdm.NO_DAY)


def render(
    template: str, dialect: str, relations: dict[str, str] | None = None, **values: Any
) -> str:
    """A query, yet to be put through `translate`. `relations` names the tables that exist."""
    present = {name: table for name, table in cdm.EVENT_TABLES.items() if name in (relations or {})}
    sql = _templates.get_template(f"{template}.sql")
    return sql.render(dialect=dialect, relations=relations, event_tables=present, **values).strip()


def vocabulary_rows(name: str, relation: str, dialect: str) -> str:
    is_link = name in ("concept_relationship", "concept_ancestor")
    return render(
        "vocabulary_rows",
        dialect,
        relation=relation,
        columns=cdm.sql_types(SCHEMAS[name]),
        keys=SCHEMAS[name].names[: 2 if is_link else 1],
        valid_only=name in cdm.VALID_ONLY,
    )


def event_rows(name: str, relation: str, dialect: str) -> str:
    return render("event_rows", dialect, relation=relation, table=cdm.EVENT_TABLES[name])


def translate(sql: str, dialect: str) -> str:
    if dialect in NATIVE_DIALECTS:
        return sql
    import sqlglot

    query = sqlglot.parse_one(sql, "duckdb")
    if dialect == "tsql":  # Its VARCHAR has only the letters of one code page.
        for cast in query.find_all(sqlglot.exp.Cast):
            if cast.to.is_type("text"):
                cast.set("to", sqlglot.exp.DataType.build("NVARCHAR(MAX)", dialect="tsql"))
    return query.sql(dialect, pretty=True, unsupported_level=sqlglot.ErrorLevel.RAISE)


def identifier(name: str) -> str:
    """Plain names stay unquoted, since some warehouses fold those to upper case."""
    return name if re.fullmatch("[a-z_][a-z0-9_]*", name) else quoted(name)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def qualified(schema: str | None, table: str) -> str:
    """A table's full name. The schema may name its database too: `database.schema`."""
    return prefix(schema) + identifier(table)


def prefix(schema: str | None) -> str:
    return "".join(f"{identifier(part)}." for part in schema.split(".")) if schema else ""
