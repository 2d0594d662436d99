"""Tables and columns, as sites really name and fill them."""

from datetime import date

import pyarrow as pa
import pytest
import sqlalchemy

from conceptset.errors import WarehouseError
from conceptset.vocabulary.tables import SCHEMAS
from conceptset.warehouse import open_warehouse
from conceptset.warehouse.cdm import COLUMNS
from tests.warehouse.sites import SMALL_SITE, brute_force, count

EXPECTED = brute_force(SMALL_SITE)


def test_a_foreign_table_is_read(admin, postgres_url, tmp_path):
    url = sqlalchemy.make_url(postgres_url)
    admin.execute("CREATE SCHEMA far; ALTER TABLE measurement SET SCHEMA far")
    admin.execute(f"""
        CREATE EXTENSION postgres_fdw;
        CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw
            OPTIONS (host '{url.host}', port '{url.port or 5432}', dbname '{url.database}');
        CREATE USER MAPPING FOR CURRENT_USER SERVER far
            OPTIONS (user '{url.username}', password '{url.password}');
        IMPORT FOREIGN SCHEMA far FROM SERVER far INTO public""")
    assert count(postgres_url, tmp_path) == EXPECTED


def test_names_in_any_letter_case_are_read_but_not_in_two(admin, postgres_url, tmp_path):
    for table, spell in {"concept": str.upper, "measurement": str.title}.items():
        for column in COLUMNS[table]:
            admin.execute(f'ALTER TABLE {table} RENAME {column} TO "{spell(column)}"')
    for way in ("memory", "warehouse"):
        assert count(postgres_url, tmp_path / way, 1, way) == EXPECTED

    admin.execute("ALTER TABLE measurement ADD person_id bigint")
    with pytest.raises(WarehouseError, match='both "Person_Id" and "person_id"'):
        count(postgres_url, tmp_path)
    admin.execute('CREATE TABLE "DRUG_EXPOSURE" (LIKE drug_exposure)')
    with pytest.raises(WarehouseError, match='both "DRUG_EXPOSURE" and "drug_exposure"'):
        count(postgres_url, tmp_path)


def test_an_infinite_date_is_no_date(admin, postgres_url, tmp_path):
    admin.execute("""
        UPDATE measurement SET measurement_date = 'infinity' WHERE measurement_date IS NULL;
        UPDATE observation SET observation_date = '-infinity' WHERE observation_date IS NULL;
        UPDATE concept SET valid_end_date = 'infinity', valid_start_date = '0044-03-15 BC'""")
    for way in ("memory", "warehouse"):
        assert count(postgres_url, tmp_path / way, 1, way) == EXPECTED

    admin.execute("UPDATE concept SET valid_start_date = '1970-01-01'")
    for table in ("concept", "measurement", "observation"):
        (tmp_path / "cdm" / f"{table}.parquet").unlink()
        with admin.cursor().copy(f"COPY {table} TO STDOUT (FORMAT csv, HEADER)") as copy:
            (tmp_path / "cdm" / f"{table}.csv").write_bytes(b"".join(copy))
    assert count(tmp_path / "cdm", tmp_path / "export") == EXPECTED
    with open_warehouse(tmp_path / "cdm") as warehouse:
        concepts = pa.Table.from_batches(warehouse.read_table("concept"), SCHEMAS["concept"])
    [row] = concepts[:1].to_pylist()
    assert (row["valid_start_date"], row["valid_end_date"]) == (date(1970, 1, 1), None)
