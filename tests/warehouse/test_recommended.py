from contextlib import closing

import duckdb
import pyarrow as pa
import pytest

from conceptset.errors import ConflictError, WarehouseError
from conceptset.model.related import LABELS
from conceptset.warehouse.recommended import COLUMNS, load, save
from tests.postgres import connect

OLD, NEW = (1, 2, "Ontology-parent"), (3, 2**40, "Lexical via standard")


def batches(*rows):
    return [pa.record_batch([[value] for value in row], COLUMNS) for row in rows]


@pytest.fixture(params=["duckdb", "postgresql"])
def database(request, tmp_path):
    """The URL of a database with a schema `omop`, and a function that runs SQL there."""
    path = tmp_path / "site.duckdb"
    is_embedded = request.param == "duckdb"
    url = f"duckdb:///{path}" if is_embedded else request.getfixturevalue("postgres_url")

    def run(sql):
        with closing(duckdb.connect(path) if is_embedded else connect(url)) as connection:
            result = connection.execute(sql)
            return result.description and result.fetchall()

    run("CREATE SCHEMA omop")
    return url, run


def test_replaces_a_table_only_when_told(database):
    url, run = database
    assert load(batches(OLD), url, "omop", replace=False) == 1
    with pytest.raises(ConflictError, match="--replace"):
        load(batches(NEW), url, "omop", replace=False)
    assert run("SELECT * FROM omop.concept_recommended") == [OLD]
    load(batches(NEW), url, "omop", replace=True)
    assert run("SELECT * FROM omop.concept_recommended") == [NEW]


def test_a_failed_load_keeps_the_old_rows(database):
    url, run = database
    run("""CREATE TABLE omop.concept_recommended AS
        SELECT 1 AS concept_id_1, 2 AS concept_id_2, 'Ontology-parent' AS relationship_id""")
    with pytest.raises(WarehouseError, match="nothing was changed"):
        load(batches(NEW), url, "omop", replace=True)
    assert run("SELECT * FROM omop.concept_recommended") == [OLD]


@pytest.mark.parametrize("schema", ["missing", 'x"; CREATE SCHEMA y; --'])
def test_names_a_missing_schema(database, schema):
    with pytest.raises(WarehouseError, match="Check that the schema exists"):
        load(batches(OLD), database[0], schema, replace=False)


def test_replaces_a_file_only_when_told_and_only_by_a_whole_one(tmp_path):
    def interrupted():
        yield from batches(NEW)
        raise KeyboardInterrupt

    save(batches(OLD), path := tmp_path / "table.csv", replace=False)
    with pytest.raises(ConflictError, match="--replace"):
        save(batches(NEW), path, replace=False)
    with pytest.raises(KeyboardInterrupt):
        save(interrupted(), path, replace=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == [
        "concept_id_1,concept_id_2,relationship_id\n1,2,Ontology-parent\n"
    ]


def test_the_file_loads_with_quoting_turned_off_as_broadsea_loads_it(postgres_url, tmp_path):
    rows = [(1, number, label) for number, label in enumerate(LABELS)]
    save(batches(*rows), path := tmp_path / "table.csv", replace=False)
    with connect(postgres_url) as database:
        database.execute("CREATE TABLE t (a bigint, b bigint, relationship_id varchar(20))")
        with database.cursor().copy("COPY t FROM STDIN (FORMAT csv, HEADER, QUOTE E'\\b')") as copy:
            copy.write(path.read_bytes())
        assert database.execute("SELECT * FROM t").fetchall() == rows
