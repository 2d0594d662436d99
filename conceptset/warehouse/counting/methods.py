"""The three ways to a snapshot's counts. They give the same numbers."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa

from conceptset.counts import Counts
from conceptset.errors import InputError
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.warehouse.cdm import AGGREGATES
from conceptset.warehouse.connection import Warehouse, connect
from conceptset.warehouse.counting.aggregates import count_in_warehouse, gather
from conceptset.warehouse.counting.streaming import count_in_memory
from conceptset.warehouse.counting.tally import Tally
from conceptset.warehouse.tables import find_tables

_IMPORT_GIB = 3


def count_events(
    warehouse: Warehouse,
    vocabulary: Vocabulary,
    folder: Path,
    *,
    threshold: int = 11,
    count_in: Literal["memory", "warehouse"] | None = None,
) -> Counts:
    """Count the CDM, and write the suppressed and rounded counts to `folder`.

    By default Spark counts for itself, and every other warehouse streams its rows to us.
    """
    folder.mkdir(parents=True, exist_ok=True)
    if count_in is None:
        count_in = "warehouse" if warehouse.engine.dialect in ("spark", "databricks") else "memory"

    def count() -> Counts:
        engine = warehouse.engine
        sizes = warehouse.event_sizes() if count_in == "memory" or not engine.is_isolated else {}
        if not warehouse.event_tables:
            tally = Tally.empty(len(vocabulary), [])
        elif count_in == "warehouse":
            tally = count_in_warehouse(warehouse, vocabulary, threshold)
        else:
            tally = count_in_memory(warehouse, vocabulary, threshold, sizes, scratch=folder)
        counts = tally.save(folder, threshold, warehouse.memory_bytes)
        if not engine.is_isolated and warehouse.event_sizes() != sizes:
            raise engine.changed("the event tables")
        return counts

    return warehouse.retrying(count)


def import_counts(
    aggregates: Path, vocabulary: Vocabulary, folder: Path, *, threshold: int = 11
) -> Counts:
    """Take the counts from the exported answers to the queries that `conceptset sql` prints."""
    with closing(connect(str(aggregates), None, timeout=3600, memory_gib=_IMPORT_GIB)) as engine:
        found = find_tables(engine, [(None, list(AGGREGATES))])
        if missing := [f"{name}.csv" for name in AGGREGATES if name not in found]:
            raise InputError(
                f"{aggregates} has no {' or '.join(missing)}. Export the answer to each query "
                "of `conceptset sql` under that query's name, with a header."
            )

        def read(name: str) -> Iterator[pa.RecordBatch]:
            schema = AGGREGATES[name].append(pa.field("total_rows", pa.int64()))
            sql = f"SELECT * FROM {name} WHERE {schema.names[0]} IS NOT NULL"
            rows = expected = 0
            for batch in engine.query(sql, schema, f"{name}.csv"):
                if any(column.null_count for column in batch):
                    raise InputError(f"{name}.csv has an empty cell. Export it again.")
                rows, expected = rows + len(batch), batch["total_rows"][0].as_py()
                yield batch
            if rows != expected:
                raise InputError(
                    f"{name}.csv has {rows:,} rows, but its query gave {expected:,}. "
                    "Export it again, with no limit on rows."
                )

        tally = gather(read, vocabulary, threshold)
        _check_hierarchy(tally, vocabulary)
        return tally.save(folder, threshold, _IMPORT_GIB << 30)


def _check_hierarchy(tally: Tally, vocabulary: Vocabulary) -> None:
    persons = tally.concepts["persons"]
    rows = np.flatnonzero(persons)
    owners, above = vocabulary.ancestors.pairs(rows)
    if (tally.concepts["descendant_persons"][above] < persons[rows[owners]]).any():
        raise InputError(
            "The aggregates were counted on another hierarchy: a concept has more persons than "
            "its ancestor. Run the queries where CONCEPT_ANCESTOR is filled, and of the same "
            "vocabulary release as --cdm."
        )
