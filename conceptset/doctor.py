"""Checks, before the first night, what a refresh will need. No patient's row is fetched."""

import importlib
import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from conceptset.catalogue.entries import read_entries
from conceptset.errors import WarehouseError
from conceptset.formats.imported import counted
from conceptset.search.encoder import look_for_encoder
from conceptset.settings import RefreshSettings
from conceptset.vocabulary import flaws
from conceptset.vocabulary.tables import SCHEMAS
from conceptset.warehouse.cdm import EVENT_ROWS, EVENT_TABLES
from conceptset.warehouse.connection import Warehouse, open_configured
from conceptset.warehouse.templates import render

#: About what one snapshot takes on disk, for each concept of the vocabulary.
SNAPSHOT_BYTES_PER_CONCEPT = 1000

_SAMPLE_ROWS = 1000
_NAMELESS = pa.schema({"vocabulary_id": pa.string(), "concepts": pa.int64()})
_LINKS = pa.schema({"parent_id": pa.int64(), "child_id": pa.int64()})


class Diagnosis(NamedTuple):
    level: Literal["ok", "warning", "failed"]
    message: str


_OPTIONAL = Diagnosis("ok", "A refresh does without.")
_IF_LACKING = {
    "concept": Diagnosis("failed", "Load the vocabulary from Athena."),
    "concept_ancestor": Diagnosis(
        "warning", "The hierarchy will be derived from the relationships."
    ),
    "concept_relationship": Diagnosis("warning", "Source codes cannot be mapped."),
    **dict.fromkeys(EVENT_TABLES, Diagnosis("warning", "Such concepts will have no counts.")),
}


def examine(settings: RefreshSettings) -> Iterator[Diagnosis]:
    """Opening the warehouse checks its columns and the account's rights."""
    settings.check_paths()
    yield from _openmp()
    if settings.catalogue:
        entries = counted(len(read_entries(settings.catalogue)), "well-formed line")
        yield Diagnosis("ok", f"The site's catalogue has {entries}.")
    with open_configured(settings) as warehouse:
        yield from _examine(warehouse, settings)


def _openmp() -> Iterator[Diagnosis]:
    try:
        importlib.import_module("lightgbm")
    except OSError:
        yield Diagnosis(
            "failed",
            "LightGBM cannot load the OpenMP runtime. On macOS, run `brew install libomp`; "
            "on Debian or Ubuntu, `apt-get install libgomp1`.",
        )


def _examine(warehouse: Warehouse, settings: RefreshSettings) -> Iterator[Diagnosis]:
    yield Diagnosis("ok", f"Connected to {warehouse.name}; the account may read every table found.")
    filled, lacking = [], defaultdict(list)
    for name in [*SCHEMAS, *EVENT_TABLES]:
        try:
            if name in warehouse.relations and _has_rows(warehouse, name):
                filled.append(name.upper())
            else:
                lacking[_IF_LACKING.get(name, _OPTIONAL)].append(name.upper())
        except WarehouseError as error:
            yield Diagnosis("failed", str(error))
            return  # A failed query may have ended the transaction.
    if filled:
        yield Diagnosis("ok", f"The first rows have the CDM's types: {', '.join(filled)}.")
    for (level, effect), names in lacking.items():
        yield Diagnosis(level, f"Absent or empty: {', '.join(names)}. {effect}")
    yield from (Diagnosis("warning", flaw) for flaw in _flaws(warehouse))
    yield _encoder(settings.encoder)
    concepts = warehouse.vocabulary_engine.size(
        warehouse.relations["concept"], "concept_id", "CONCEPT"
    )
    snapshot_bytes = concepts * SNAPSHOT_BYTES_PER_CONCEPT
    yield _disk(settings.store, snapshot_bytes, settings.keep)


def _has_rows(warehouse: Warehouse, name: str) -> bool:
    if name in EVENT_TABLES:
        engine, sql, schema = warehouse.engine, warehouse.event_rows(name), EVENT_ROWS
    else:
        engine, sql, schema = warehouse.vocabulary_engine, warehouse.rows(name), SCHEMAS[name]
    # Summing some rows makes the warehouse convert every column, and shows us none.
    rows, _ = engine.checksum(f"{sql}\nLIMIT {_SAMPLE_ROWS}", schema, name.upper())
    return rows > 0


def _flaws(warehouse: Warehouse) -> Iterator[str]:
    engine = warehouse.vocabulary_engine
    sql = render("nameless_concepts", engine.dialect, rows=warehouse.rows("concept"))
    if nameless := engine.table(sql, _NAMELESS, "CONCEPT").to_pylist():
        yield flaws.of_nameless({row["vocabulary_id"] or "": row["concepts"] for row in nameless})
    if ancestry := warehouse.relations.get("concept_ancestor"):
        sql = render("hierarchy_loops", engine.dialect, relation=ancestry)
        if len(links := engine.table(sql, _LINKS, "CONCEPT_ANCESTOR")):
            yield flaws.of_loops(np.unique(links.columns).tolist())


def _encoder(source: str) -> Diagnosis:
    folder, why_not = look_for_encoder(source)
    if folder:
        return Diagnosis("ok", f"The sentence encoder is in {folder}.")
    return Diagnosis("ok" if source.lower() == "none" else "warning", str(why_not))


def _disk(store: Path, snapshot_bytes: int, snapshots_kept: int) -> Diagnosis:
    folder = next(path for path in (store.resolve(), *store.resolve().parents) if path.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
        return Diagnosis(
            "failed", f"{folder} is no folder that we may write. Choose another --store."
        )
    free = shutil.disk_usage(folder).free
    sizes = f"{folder} has {free / 2**30:.1f} GiB free; a snapshot takes about "
    sizes += f"{snapshot_bytes / 2**20:,.0f} MiB"
    if free < snapshot_bytes:
        return Diagnosis("failed", f"{sizes}. Free some space, or choose another --store.")
    if free < snapshot_bytes * (snapshots_kept + 1):
        return Diagnosis("warning", f"{sizes}, and {snapshots_kept} are kept beside a new one.")
    return Diagnosis("ok", f"{sizes}.")
