"""Warehouses that cannot be run here: their drivers' answers, played over SQLite."""

import sqlite3
from contextlib import closing

import pyarrow as pa
import pytest
import sqlalchemy

from conceptset.errors import WarehouseError
from conceptset.warehouse.engines import database
from conceptset.warehouse.engines.database import DatabaseEngine
from conceptset.warehouse.scripts import Scripts

NUMBERS = pa.schema({"n": pa.int64()})


def played(monkeypatch, dialect, answer, most_rows=None):
    """An engine of some dialect, whose statements `answer` turns into SQLite's or refuses."""

    class Cursor(sqlite3.Cursor):
        def execute(self, sql, *_):
            return super().execute(sql if sql.startswith("PRAGMA") else answer(sql))

        def fetchmany(self, size):
            if most_rows and size > most_rows:
                raise sqlite3.InternalError(
                    f"Fetch size {size} exceeds the limit of 1000 for a single node configuration."
                )
            return super().fetchmany(size)

    class Connection(sqlite3.Connection):
        def cursor(self):
            return super().cursor(Cursor)

    engine = sqlalchemy.create_engine("sqlite://", connect_args={"factory": Connection})
    monkeypatch.setattr(database.sqlalchemy, "create_engine", lambda *_, **__: engine)
    return DatabaseEngine(sqlalchemy.make_url(f"{dialect}://me:s3cret@site/db"), 60)


#: For each warehouse: a schema as users give it, its one table, and its words for any other.
SITES = {
    "bigquery": ("my-project.cdm", "`my-project`.cdm.`CONCEPT`", "404 Not found: Table p:cdm.x"),
    "databricks": ("main.cdm", "main.cdm.`concept`", "[TABLE_OR_VIEW_NOT_FOUND] The table"),
    "redshift": ("cdm", 'cdm."concept"', 'relation "cdm.x" does not exist'),
    "mssql": ("omop.dbo", "omop.dbo.[CONCEPT]", "[42S02] Invalid object name 'x'. (208)"),
    "snowflake": (
        "OMOP.CDM",
        '"OMOP"."CDM"."CONCEPT"',
        "002003 (42S02): SQL compilation error:\nObject 'X' does not exist or not authorized.",
    ),
}


@pytest.mark.parametrize("dialect", SITES)
def test_tables_are_found_with_no_list_and_a_refusal_is_no_absence(monkeypatch, dialect):
    schema, concept, absent = SITES[dialect]
    refusal = "403 Access Denied: me:s3cret may not query it, or perhaps it does not exist."

    def answer(sql):
        if concept in sql or "timeout" in sql.lower():
            return "SELECT 1 AS concept_id"
        raise sqlite3.OperationalError(refusal if "measurement" in sql else absent)

    with closing(played(monkeypatch, dialect, answer)) as engine:
        found = engine.relations(schema, ["domain", "concept"])
        assert list(found) == ["concept"]
        assert engine.columns(found["concept"], "CONCEPT") == ["concept_id"]
        with pytest.raises(WarehouseError, match=r"MEASUREMENT .* Access Denied: me:\*\*\* may"):
            engine.relations(schema, ["measurement"])


def test_sql_servers_driver_is_given_the_time_limit(monkeypatch):
    with closing(played(monkeypatch, "mssql+pyodbc", str)) as engine:
        assert engine._connection.connection.driver_connection.timeout == 60


def test_a_redshift_of_one_node_sends_a_thousand_rows_at_a_time(monkeypatch):
    def answer(_):
        return "WITH t(n) AS (SELECT 0 UNION SELECT n + 1 FROM t WHERE n < 2499) SELECT n FROM t"

    with closing(played(monkeypatch, "redshift", answer, most_rows=1000)) as engine:
        [batch] = engine.query("SELECT n FROM t", NUMBERS, "numbers")
    assert batch["n"].to_pylist() == list(range(2500))


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("Statement reached its statement or warehouse timeout of 60", "took over 60 seconds"),
        ("Numeric value 'MRN7770001' is not recognized", "withheld"),
    ],
)
def test_an_error_about_rows_shows_a_time_out_and_no_value(monkeypatch, said, shown):
    def answer(sql):
        if "ALTER" in sql:
            return "SELECT 1"
        raise sqlite3.OperationalError(said)

    engine = played(monkeypatch, "snowflake", answer)
    with closing(engine), pytest.raises(WarehouseError, match=shown) as refusal:
        engine.table("SELECT n FROM t", NUMBERS, "numbers")
    assert said not in str(refusal.value)


def test_sql_server_gets_no_trim_and_keeps_every_letter():
    sql = "".join(Scripts("mssql", "cdm", None, []).streamed().values())
    assert "LTRIM(RTRIM(CAST(concept_name AS NVARCHAR(MAX))))" in sql
    assert " VARCHAR" not in sql
    assert "TRIM(" not in sql.replace("LTRIM(", "").replace("RTRIM(", "")
