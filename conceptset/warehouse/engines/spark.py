"""Spark: a cluster by its Spark Connect URL, or a local one over a folder of Parquet tables."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from conceptset.errors import InputError, WarehouseError
from conceptset.warehouse.engines.engine import BATCH_ROWS, Engine, ViewLostError
from conceptset.warehouse.engines.files import TableFiles
from conceptset.warehouse.templates import qualified, translate

try:
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession
    from pyspark.sql.connect.session import SparkSession as ConnectSession
except ImportError:
    raise InputError('A Spark URL needs pyspark. In the checkout: pip install ".[spark]"') from None

_LOCAL_SETTINGS = {
    # The key lives only in memory, so a shuffle file that a kill leaves behind is unreadable.
    "spark.io.encryption.enabled": "true",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.maxResultSize": "0",
    "spark.log.level": "OFF",
    "spark.sql.session.timeZone": "UTC",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}

# pyspark logs a failed query's message, with the value that it failed on.
logging.getLogger("SQLQueryContextLogger").disabled = True


class SparkEngine(Engine):
    dialect = "spark"
    session: Any

    def columns(self, relation: str, subject: str) -> list[str]:
        return self.session.sql(translate(f"SELECT * FROM {relation}", self.dialect)).columns

    def supply(self, table: pa.Table) -> str:
        with self.reading("the hierarchy"):
            self.session.createDataFrame(table).createOrReplaceTempView("supplied")
        return "supplied"

    def close(self) -> None:
        with suppress(PySparkException):  # The server may be gone.
            self.session.stop()

    def _batches(self, sql: str, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        with self._deadline(self._cancel):
            table = self.session.sql(sql).toArrow()
        yield from table.cast(schema).to_batches(BATCH_ROWS)

    def _cancel(self) -> None:
        self.session.interruptAll()

    def _explain(self, error: Exception, subject: str) -> WarehouseError | None:
        if not type(error).__module__.startswith(("pyspark", "py4j", "grpc")):
            return None
        if "UNAVAILABLE" in str(error) or "RETRIES_EXCEEDED" in str(error):
            return ViewLostError(
                f"{self.name} did not answer while reading {subject}. "
                "Check the host and port, and that Spark Connect is running."
            )
        condition = error.getCondition() if isinstance(error, PySparkException) else None
        if condition == "SCHEMA_NOT_FOUND":
            return WarehouseError(f"{self.name} has no such schema. Check --cdm-schema.")
        return self._withheld(condition or type(error).__name__, subject)


class ConnectEngine(SparkEngine):
    """sc://host:port, with the CDM's tables in its catalog."""

    is_isolated = False

    def __init__(self, url: str, timeout: float) -> None:
        super().__init__(url.partition(";")[0].rstrip("/"), timeout)  # Options may hold a token.
        try:
            builder = ConnectSession.builder.remote(url)
            self.session = builder.create()
        except (PySparkException, ValueError):
            raise InputError("Write a Spark Connect URL as sc://host:port/;option=value.") from None
        # Spark would retry for ten minutes; we have retries of our own.
        self.session.client.set_retry_policies([])

    def relations(self, schema: str | None, tables: list[str]) -> dict[str, str]:
        place = f" IN `{schema.replace('`', '``').replace('.', '`.`')}`" if schema else ""
        with self.reading("the list of tables"):
            names = {row.tableName for row in self.session.sql(f"SHOW TABLES{place}").collect()}
        return {name.lower(): qualified(schema, name) for name in names if name.lower() in tables}


class LocalSparkEngine(SparkEngine):
    """spark:///path/to/folder, on every core of this machine."""

    def __init__(self, folder: Path, timeout: float, memory_gib: float) -> None:
        super().__init__(f"spark://{folder}", timeout)
        if not folder.is_dir():
            raise InputError(
                "Give Spark as sc://host:port for Spark Connect, or as spark:///path/to/folder "
                "to run it here on a folder of Parquet tables."
            )
        self._files = TableFiles(folder)
        memory = {"spark.driver.memory": f"{memory_gib * 1024:.0f}m"}
        try:
            builder = SparkSession.builder.master("local[*]").appName("conceptset")
            self.session = builder.config(map={**_LOCAL_SETTINGS, **memory}).getOrCreate()
        except PySparkException:
            raise WarehouseError("Spark did not start. Install Java 17 or later.") from None

    def relations(self, schema: str | None, tables: list[str]) -> dict[str, str]:
        found = {}
        for table in tables:
            files = [file for group in self._files.sources(table) for file in group]
            if not all(file.lower().endswith(".parquet") for file in files):
                raise InputError(
                    f"Local Spark reads only Parquet, which {files[0]} is not. "
                    "Give the folder without spark://."
                )
            if files:
                with self.reading(table.upper()):
                    self.session.read.parquet(*files).createOrReplaceTempView(table)
                found[table] = table
        return found

    def _batches(self, sql: str, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        yield from super()._batches(sql, schema)
        self._files.check_unchanged()

    def _cancel(self) -> None:
        self.session.sparkContext.cancelAllJobs()
