import shutil
import socket
from importlib.util import find_spec

import pyarrow as pa
import pytest

from conceptset.errors import WarehouseError
from conceptset.warehouse import open_warehouse
from tests.support import require
from tests.warehouse.sites import count, count_open, random_site

TABLES = ("condition_occurrence", "drug_exposure")


def test_spark_counts_equal_duckdbs_locally_and_by_spark_connect(tmp_path, monkeypatch, capfd):
    """One test, because starting Spark costs more than all that it is asked."""
    require(find_spec("pyspark") and shutil.which("java"), "pyspark or Java is not installed")
    site = random_site(5, persons=120)
    cdm = site._replace(tables=TABLES).to_parquet(tmp_path / "cdm")
    expected = count(cdm, tmp_path / "duckdb", 3)

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.sql.warehouse.dir": tmp_path / "catalog",
        "spark.sql.shuffle.partitions": 1,
        "spark.sql.adaptive.enabled": "false",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    }
    options = " ".join(f"--conf {name}={value}" for name, value in settings.items())
    monkeypatch.setenv("PYSPARK_SUBMIT_ARGS", f"{options} pyspark-shell")
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")

    with open_warehouse(f"spark://{cdm}", memory_gib=1) as local:
        assert count_open(local, tmp_path / "local", 3) == expected
        assert len(local.vocabulary_fingerprint()) == 64

        spark = local.engine.session
        spark.sql("CREATE DATABASE site")
        for name in TABLES:
            spark.sql(f"CREATE TABLE site.{name} USING parquet LOCATION '{cdm / name}.parquet'")
        # With the vocabulary elsewhere, our hierarchy is sent along.
        with open_warehouse(f"sc://127.0.0.1:{port}", schema="site", vocabulary=cdm) as remote:
            assert count_open(remote, tmp_path / "remote", 3) == expected
            for engine in (local.engine, remote.engine):
                sql = "SELECT CAST('MRN' || (7770000 + id) AS BIGINT) AS n FROM (VALUES (1)) t(id)"
                with pytest.raises(WarehouseError, match="CAST_INVALID_INPUT") as refusal:
                    engine.table(sql, pa.schema({"n": pa.int64()}), "a bad column")
                assert "MRN777" not in str(refusal.value) + "".join(capfd.readouterr())
