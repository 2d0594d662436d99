import socket
import traceback
import uuid

import duckdb
import pyarrow as pa
import pytest
import sqlalchemy

from conceptset.errors import ConceptsetError, WarehouseError
from conceptset.vocabulary.tables import SCHEMAS
from conceptset.warehouse import open_warehouse
from conceptset.warehouse.cdm import EVENT_TABLES
from conceptset.warehouse.engines import postgres
from conceptset.warehouse.engines.database import DatabaseEngine
from tests.postgres import connect, load_cdm
from tests.warehouse.sites import SMALL_SITE as SITE
from tests.warehouse.sites import brute_force, count, count_open

EXPECTED = brute_force(SITE)
SECRET = "s3cret-word"

DROP_US = """
SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
WHERE application_name = 'conceptset' AND datname = current_database()
"""


def refusal(*arguments, **options):
    """All that a user or a log could see of the error."""
    with pytest.raises(ConceptsetError) as caught:
        count(*arguments, **options)
    return "".join(traceback.format_exception(caught.value))


def test_a_read_only_account_and_two_schemas(postgres_url, tmp_path):
    cdm, reader = SITE.to_parquet(tmp_path / "cdm"), f"reader_{uuid.uuid4().hex}"
    load_cdm(cdm, postgres_url, "terms", list(SCHEMAS))
    load_cdm(cdm, postgres_url, '"Our CDM"', list(EVENT_TABLES))
    url = sqlalchemy.make_url(postgres_url)._replace(
        drivername="postgresql", username=reader, password=None
    )
    options = {"schema": "Our CDM", "vocabulary_schema": "TERMS", "password": SECRET}
    with connect(postgres_url) as admin:
        admin.execute(f"""
            ALTER TABLE terms.concept RENAME TO "CONCEPT";
            CREATE ROLE {reader} LOGIN PASSWORD '{SECRET}';
            GRANT USAGE ON SCHEMA terms, "Our CDM" TO {reader};
            GRANT SELECT ON ALL TABLES IN SCHEMA terms, "Our CDM" TO {reader}""")
        try:
            for way in ("memory", "warehouse"):
                assert count(str(url), tmp_path / way, 1, way, **options) == EXPECTED
            admin.execute(f'REVOKE SELECT ON "Our CDM".measurement FROM {reader}')
            assert "may not read MEASUREMENT" in refusal(str(url), tmp_path, **options)
        finally:
            admin.execute(f"DROP OWNED BY {reader}; DROP ROLE {reader}")


def test_one_view_that_cannot_write(admin, postgres_url, tmp_path):
    with open_warehouse(postgres_url) as warehouse:
        admin.execute("DELETE FROM measurement")
        with pytest.raises(Exception, match="could not obtain lock"), admin.transaction():
            admin.execute("LOCK observation NOWAIT")  # As TRUNCATE would.
        assert count_open(warehouse, tmp_path) == EXPECTED
        delete = "DELETE FROM observation RETURNING person_id"
        with pytest.raises(WarehouseError, match="25006"):
            warehouse.engine.table(delete, pa.schema({"person_id": pa.int64()}), "rows")


def test_a_dropped_connection_starts_the_count_again(admin, postgres_url, tmp_path, monkeypatch):
    parse, drops = postgres._parse_binary, [1]

    def drop_once(chunk, schema):
        if drops and drops.pop():
            admin.execute(DROP_US)
            admin.execute("DELETE FROM condition_occurrence")
        return parse(chunk, schema)

    monkeypatch.setattr(postgres, "_parse_binary", drop_once)
    # The rows that were read before the drop are not mixed with the new view.
    left = [event for event in SITE.events if event.table != "condition_occurrence"]
    assert count(postgres_url, tmp_path) == brute_force(SITE._replace(events=left))


def test_retries_are_bounded_and_need_the_same_vocabulary(admin, postgres_url):
    with open_warehouse(postgres_url) as warehouse:
        attempts = []

        def drop_and_read():
            attempts.append(admin.execute(DROP_US))
            list(warehouse.read_table("concept"))

        warehouse.vocabulary_fingerprint()
        with pytest.raises(WarehouseError, match="was lost while reading CONCEPT"):
            warehouse.retrying(drop_and_read)
        assert len(attempts) == 3
        admin.execute("DELETE FROM concept WHERE concept_id = 5")
        with pytest.raises(WarehouseError, match=r"vocabulary .* changed"):
            warehouse.retrying(warehouse.event_sizes)


def test_errors_name_the_cause_and_no_patient(admin, postgres_url, tmp_path):
    assert "Schema cdm of postgresql://" in refusal(postgres_url, tmp_path, schema="cdm")
    admin.execute("ALTER TABLE measurement ALTER measurement_date TYPE text USING 'seen 7770001'")
    seen = refusal(postgres_url, tmp_path)
    assert "Could not read MEASUREMENT" in seen
    assert "7770001" not in seen
    admin.execute("ALTER TABLE measurement DROP measurement_date")
    assert "has no column measurement_date" in refusal(postgres_url, tmp_path)


def test_a_wrong_password_is_not_shown(postgres_url, tmp_path):
    url = sqlalchemy.make_url(postgres_url).set(username="nobody", password=SECRET)
    seen = refusal(url.render_as_string(hide_password=False), tmp_path)
    assert "Check the user name and password" in seen
    assert SECRET not in seen


@pytest.mark.parametrize(
    ("location", "message"),
    [
        ("postgresql://me:{secret}@{address}/cdm", "Could not connect"),
        ("postgres://me@{address}/cdm?password={secret}", "Could not connect"),
        ("postgresql://me:a@{secret}@{address}/cdm", "as %40"),
        ("postgresql:/me:{secret}@{address}/cdm", "no folder or zip"),
        ("oracle://me:{secret}@{address}/cdm", "not supported"),
        ("redshift+absent://me:{secret}@{address}/cdm", "driver .* is not installed"),
        ("duckdb:///{folder}/absent.duckdb", "Could not open"),
    ],
)
def test_a_bad_location_is_explained(tmp_path, location, message):
    with socket.socket() as closed:  # Ours, and not listening.
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(ConceptsetError, match=message) as caught:
            count(location.format(secret=SECRET, address=address, folder=tmp_path), tmp_path)
    assert SECRET not in "".join(traceback.format_exception(caught.value))
    assert not list(tmp_path.iterdir())


def test_a_slow_statement_is_stopped(admin, postgres_url, tmp_path):
    slow = {
        postgres_url: "SELECT COUNT(pg_sleep(600)) AS n",
        tmp_path / "cdm": "SELECT COUNT(*) AS n FROM range(10_000_000_000) WHERE hash(range) = 8",
    }
    for cdm, sql in slow.items():
        with (
            pytest.raises(WarehouseError, match=r"took over 0\.5 seconds"),
            open_warehouse(cdm, statement_timeout=0.5) as warehouse,
        ):
            warehouse.engine.table(sql, pa.schema({"n": pa.int64()}), "a slow table")


def test_fingerprints_follow_values_and_not_their_order(admin, postgres_url, tmp_path):
    def in_duckdb(sql):
        with duckdb.connect(tmp_path / "cdm.duckdb") as database:
            database.execute(sql)

    def fingerprint(url):
        with open_warehouse(url) as warehouse:
            return warehouse.vocabulary_fingerprint()

    changes = {
        "CREATE TABLE c AS SELECT * FROM concept ORDER BY concept_id DESC; DROP TABLE concept; "
        "ALTER TABLE c RENAME TO concept": False,
        "UPDATE concept SET concept_name = 'Renamed' WHERE concept_id = 5": True,
        "UPDATE concept_ancestor SET ancestor_concept_id = descendant_concept_id, "
        "descendant_concept_id = ancestor_concept_id": True,
        "UPDATE measurement SET measurement_date = measurement_date + 1": False,
    }
    sides = {postgres_url: admin.execute, SITE.to_duckdb(tmp_path / "cdm.duckdb"): in_duckdb}
    for url, execute in sides.items():
        after = fingerprint(url)
        for sql, expected in changes.items():
            execute(sql)
            before, after = after, fingerprint(url)
            assert (before != after) == expected


@pytest.mark.parametrize("way", ["memory", "warehouse"])
def test_the_plain_sqlalchemy_engine_of_other_warehouses(
    admin, postgres_url, tmp_path, monkeypatch, way
):
    monkeypatch.setattr(postgres, "PostgresEngine", DatabaseEngine)
    assert count(postgres_url, tmp_path, 1, way) == EXPECTED
