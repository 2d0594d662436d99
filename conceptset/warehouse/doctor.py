"""Checks, before the first night, what a refresh will need. No patient's row is fetched."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from conceptset.errors import WarehouseError
from conceptset.settings import RefreshSettings
from conceptset.vocabulary.tables import SCHEMAS
from conceptset.warehouse.cdm import EVENT_ROWS, EVENT_TABLES
from conceptset.warehouse.connection import Warehouse

#: About what one snapshot takes on disk, for each concept of the vocabulary.
SNAPSHOT_BYTES_PER_CONCEPT = 1000

_SAMPLE_ROWS = 1000


class Finding(NamedTuple):
    level: Literal["ok", "warning", "failed"]
    message: str


def examine(warehouse: Warehouse, settings: RefreshSettings) -> Iterator[Finding]:
    """Opening the warehouse has already checked the login, the columns and the right to read."""
    yield Finding("ok", f"Connected to {warehouse.name}; the account may read every table found.")
    for name in [*SCHEMAS, *EVENT_TABLES]:
        try:
            yield _table(warehouse, name)
        except WarehouseError as error:
            yield Finding("failed", str(error))
            return  # A failed query may have ended the transaction.
    yield from _files(settings)
    yield _disk(
        settings.store, warehouse.size("concept") * SNAPSHOT_BYTES_PER_CONCEPT, settings.keep
    )


def _table(warehouse: Warehouse, name: str) -> Finding:
    if name not in warehouse.relations:
        return _without(name, "is absent")
    if name in EVENT_TABLES:
        engine, sql, schema = warehouse.engine, warehouse.event_rows(name), EVENT_ROWS
    else:
        engine, sql, schema = warehouse.vocabulary_engine, warehouse.rows(name), SCHEMAS[name]
    # Summing some rows makes the warehouse convert every column, and shows us none.
    rows, _ = engine.checksum(f"{sql}\nLIMIT {_SAMPLE_ROWS}", schema, name.upper())
    if not rows:
        return _without(name, "is empty")
    return Finding("ok", f"{name.upper()} has rows, and its first ones have the CDM's types.")


def _without(name: str, state: str) -> Finding:
    said = f"{name.upper()} {state}"
    if name == "concept":
        return Finding("failed", f"{said}. Load the vocabulary from Athena.")
    if name == "concept_ancestor":
        return Finding("warning", f"{said}: the hierarchy will be derived from the relationships.")
    if name == "concept_relationship":
        return Finding("warning", f"{said}: source codes cannot be mapped.")
    if name in EVENT_TABLES:
        return Finding("warning", f"{said}: its concepts will have no counts.")
    return Finding("ok", f"{said}; it is optional.")


def _files(settings: RefreshSettings) -> Iterator[Finding]:
    paths = {"network_counts": settings.network_counts, "aggregates": settings.aggregates}
    if settings.library and "://" not in (library := settings.library.get_secret_value()):
        paths["library"] = Path(library).expanduser()
    for setting, path in paths.items():
        if path and not os.access(path, os.R_OK):
            yield Finding("failed", f"{path} is absent or unreadable. Check the setting {setting}.")


def _disk(store: Path, snapshot_bytes: int, snapshots_kept: int) -> Finding:
    folder = next(path for path in (store.resolve(), *store.resolve().parents) if path.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
        return Finding(
            "failed", f"{folder} is no folder that we may write. Choose another --store."
        )
    free = shutil.disk_usage(folder).free
    sizes = f"{folder} has {free / 2**30:.1f} GiB free; a snapshot takes about "
    sizes += f"{snapshot_bytes / 2**20:,.0f} MiB"
    if free < snapshot_bytes:
        return Finding("failed", f"{sizes}. Free some space, or choose another --store.")
    if free < snapshot_bytes * (snapshots_kept + 1):
        return Finding("warning", f"{sizes}, and {snapshots_kept} are kept beside a new one.")
    return Finding("ok", f"{sizes}.")
