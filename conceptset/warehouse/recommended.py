"""PHOEBE's `concept_recommended` table, as CSV or in a schema. We write nothing else to one."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import duckdb
import psycopg
import pyarrow as pa
import pyarrow.csv
from sqlalchemy import URL

from conceptset.arrays import Rows
from conceptset.errors import ConflictError, InputError, WarehouseError
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.warehouse.connection import connect
from conceptset.warehouse.engines.database import parse_url, safe_name
from conceptset.warehouse.templates import qualified

TABLE = "concept_recommended"
COLUMNS = pa.schema(
    {"concept_id_1": pa.int64(), "concept_id_2": pa.int64(), "relationship_id": pa.string()}
)

Batches = Iterable[pa.RecordBatch]


def with_ids(
    vocabulary: Vocabulary, batches: Iterable[tuple[Rows, Rows, Sequence[str]]]
) -> Iterator[pa.RecordBatch]:
    for seeds, rows, labels in batches:
        yield pa.record_batch([vocabulary.ids[seeds], vocabulary.ids[rows], labels], COLUMNS)


def write_csv(batches: Batches, file: IO[bytes]) -> int:
    # OHDSI's loader turns quoting off, and would take the marks for part of a label.
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    count = 0
    file.write(",".join(COLUMNS.names).encode() + b"\n")
    for batch in batches:
        pyarrow.csv.write_csv(batch, file, options)
        count += len(batch)
    return count


def save(batches: Batches, path: Path, *, replace: bool) -> int:
    """The file appears only once it is whole."""
    if path.exists() and not replace:
        raise ConflictError(f"{path} exists. Name another file, or add --replace.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Create it, or name another file.")
    with TemporaryDirectory(dir=path.parent) as folder:
        with (draft := Path(folder, path.name)).open("wb") as file:
            count = write_csv(batches, file)
        draft.replace(path)
    return count


def load(batches: Batches, database: str, schema: str, *, replace: bool) -> int:
    """In one transaction. A replaced table keeps its grants, so that WebAPI can still read it."""
    url = parse_url(database, None)
    fill = {"postgresql": _fill_postgres, "duckdb": _fill_duckdb}.get(url.get_backend_name())
    if fill is None:
        raise InputError("Only PostgreSQL and DuckDB can be loaded. Use --out, then load the CSV.")
    with closing(connect(database, None, timeout=60, memory_gib=1)) as engine:
        exists = TABLE in engine.relations(schema, [TABLE])
    if exists and not replace:
        raise ConflictError(f"{schema}.{TABLE} exists. Name another schema, or add --replace.")

    table = qualified(schema, TABLE)
    create = f"""CREATE TABLE {table} (concept_id_1 BIGINT NOT NULL, concept_id_2 BIGINT NOT NULL,
        relationship_id VARCHAR(20) NOT NULL)"""
    index = f"CREATE INDEX {TABLE}_seed ON {table} (concept_id_1)"
    before, after = (f"TRUNCATE {table}", []) if exists else (create, [index])
    # The rows are worked out first, so that readers wait only for the copy.
    with TemporaryDirectory() as folder:
        count = save(batches, rows := Path(folder, "rows.csv"), replace=False)
        try:
            fill(url, table, rows, before, [*after, f"ANALYZE {table}"])
        except (psycopg.Error, duckdb.Error) as error:
            raise WarehouseError(
                f"Could not load {schema}.{TABLE} in {safe_name(url)}, so nothing was changed "
                f"({str(error).splitlines()[0]}). Check that the schema exists, and that this "
                "account may write to it."
            ) from None
    return count


def _fill_postgres(url: URL, table: str, rows: Path, before: str, after: list[str]) -> None:
    address = url.set(drivername="postgresql").render_as_string(hide_password=False)
    with psycopg.connect(address) as connection, connection.cursor() as cursor:
        cursor.execute(before)
        statement = f"COPY {table} ({', '.join(COLUMNS.names)}) FROM STDIN (FORMAT csv, HEADER)"
        with cursor.copy(statement) as copy, rows.open("rb") as file:
            shutil.copyfileobj(file, copy)
        cursor.execute(";".join(after))


def _fill_duckdb(url: URL, table: str, rows: Path, before: str, after: list[str]) -> None:
    with duckdb.connect(url.database or "") as connection:
        connection.execute(";".join(["BEGIN", before]))
        connection.execute(f"INSERT INTO {table} BY NAME FROM read_csv(?)", [str(rows)])
        connection.execute(";".join([*after, "COMMIT"]))
