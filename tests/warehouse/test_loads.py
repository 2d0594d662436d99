"""Counts come from one committed state, whatever an ETL does meanwhile."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from conceptset.errors import WarehouseError
from conceptset.warehouse import open_warehouse
from conceptset.warehouse.engines import postgres
from conceptset.warehouse.engines.database import DatabaseEngine
from tests.postgres import connect
from tests.servers import wait_for
from tests.warehouse.sites import SMALL_SITE, brute_force, count, count_open

EXPECTED = brute_force(SMALL_SITE)
WITHOUT_MEASUREMENTS = brute_force(
    SMALL_SITE._replace(events=[e for e in SMALL_SITE.events if e.table != "measurement"])
)

KEEP_ROWS = "ALTER TABLE measurement RENAME TO source;"
PARTITIONS = """
CREATE TABLE {0} (LIKE source) PARTITION BY RANGE (person_id);
CREATE TABLE low PARTITION OF {0} FOR VALUES FROM (MINVALUE) TO (0);
CREATE TABLE part PARTITION OF {0} FOR VALUES FROM (0) TO (MAXVALUE);
INSERT INTO {0} SELECT * FROM source;
"""
RELOAD = "TRUNCATE part; INSERT INTO part SELECT * FROM source WHERE person_id >= 0"
#: How the table is made, and how an ETL loads the same rows again.
LAYOUTS = {
    "partitions": (PARTITIONS.format("measurement"), RELOAD),
    "a view": (PARTITIONS.format("m") + "CREATE VIEW measurement AS SELECT * FROM m", RELOAD),
    "a materialized view": (
        "CREATE MATERIALIZED VIEW measurement AS SELECT * FROM source",
        "REFRESH MATERIALIZED VIEW measurement",
    ),
}
IS_WAITING = """
SELECT 1 FROM pg_locks JOIN pg_database ON database = oid
WHERE NOT granted AND datname = current_database()
"""


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_load_waits_for_the_count_and_the_count_for_an_open_load(
    admin, postgres_url, tmp_path, layout
):
    create, reload = LAYOUTS[layout]
    admin.execute(KEEP_ROWS + create + "; SET lock_timeout = 50")
    with open_warehouse(postgres_url), pytest.raises(psycopg.errors.LockNotAvailable):
        admin.execute(reload)

    with ThreadPoolExecutor() as pool, connect(postgres_url) as etl:
        with etl.transaction():
            etl.execute(reload)
            counted = pool.submit(count, postgres_url, tmp_path)
            wait_for(lambda: admin.execute(IS_WAITING).fetchone())
            # We have locked this one already. To hold on to it would be a deadlock.
            etl.execute("""CREATE TABLE copy AS SELECT * FROM drug_exposure;
                TRUNCATE drug_exposure; INSERT INTO drug_exposure SELECT * FROM copy""")
        assert counted.result() == EXPECTED


def test_a_load_that_stays_open_is_named(admin, postgres_url, tmp_path):
    with admin.transaction(), pytest.raises(WarehouseError, match=r"(?s)load .* MEASUREMENT"):
        admin.execute("TRUNCATE measurement")
        count(postgres_url, tmp_path, statement_timeout=0.5)


#: Loads that no lock of a reader holds off: what stands beforehand, and the load.
UNHINDERED = {
    "a swap of schemas": (
        "CREATE SCHEMA staging",
        """DO $$ DECLARE name text; BEGIN
        FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP
            EXECUTE format('CREATE TABLE staging.%1$I AS SELECT * FROM public.%1$I', name);
        END LOOP; END $$;
        ALTER SCHEMA public RENAME TO yesterday; ALTER SCHEMA staging RENAME TO public""",
    ),
    "an attached partition": (
        KEEP_ROWS + PARTITIONS.format("measurement") + "ALTER TABLE measurement DETACH PARTITION "
        "part; TRUNCATE part",
        RELOAD
        + "; ALTER TABLE measurement ATTACH PARTITION part FOR VALUES FROM (0) TO (MAXVALUE)",
    ),
    "a table behind a function": (
        KEEP_ROWS
        + PARTITIONS.format("m")
        + """CREATE FUNCTION m() RETURNS SETOF m LANGUAGE plpgsql STABLE
        AS 'BEGIN RETURN QUERY SELECT * FROM m; END';
        CREATE VIEW measurement AS SELECT * FROM m()""",
        RELOAD,
    ),
}


@pytest.mark.parametrize("load", UNHINDERED)
def test_a_load_that_breaks_into_the_view_starts_the_count_again(
    admin, postgres_url, tmp_path, load
):
    before, change = UNHINDERED[load]
    admin.execute(before)
    with open_warehouse(postgres_url, schema="public") as warehouse:
        read = {name: list(warehouse.read_table(name)) for name in SMALL_SITE.vocabulary}
        admin.execute(change)
        warehouse.read_table = read.get
        assert count_open(warehouse, tmp_path) == EXPECTED


@pytest.mark.parametrize("way", ["memory", "warehouse"])
def test_without_a_snapshot_the_tables_sizes_must_hold_still(
    admin, postgres_url, tmp_path, monkeypatch, way
):
    loads = ["DELETE FROM measurement"]

    class Unisolated(DatabaseEngine):
        def _batches(self, sql, schema):
            yield from super()._batches(sql, schema)
            if "measurement_date" in sql and "day_number" in sql and loads:
                admin.execute(loads.pop())

    monkeypatch.setattr(postgres, "PostgresEngine", Unisolated)
    assert count(postgres_url, tmp_path, 1, way) == WITHOUT_MEASUREMENTS
