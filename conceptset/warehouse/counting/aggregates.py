"""Counts that the warehouse makes itself, so that only rounded aggregates leave it."""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa

from conceptset.arrays import ABSENT, Ints
from conceptset.counts import CONCEPT_COUNTS, WINDOWS
from conceptset.errors import InputError, LimitError
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.warehouse.cdm import AGGREGATES
from conceptset.warehouse.connection import Warehouse
from conceptset.warehouse.counting.histories import lineage
from conceptset.warehouse.counting.tally import ALL_TABLES, Tally

#: The most ancestor links that are sent to a server along with a query.
MOST_SUPPLIED_LINKS = 5_000_000


def count_in_warehouse(warehouse: Warehouse, vocabulary: Vocabulary, threshold: int) -> Tally:
    supplied = None if _has_hierarchy(warehouse) else _supply_lineage(warehouse, vocabulary)

    def read(name: str) -> Iterable[pa.RecordBatch]:
        sql = warehouse.render(name, threshold=threshold, supplied_lineage=supplied)
        return warehouse.engine.query(sql, AGGREGATES[name], "the event tables")

    return gather(read, vocabulary, threshold)


def _has_hierarchy(warehouse: Warehouse) -> bool:
    relation = warehouse.relations.get("concept_ancestor")
    if relation is None or warehouse.engine is not warehouse.vocabulary_engine:
        return False
    is_link = "ancestor_concept_id <> descendant_concept_id"
    sql = f"SELECT 1 AS found FROM {relation} AS link WHERE {is_link}"
    schema = pa.schema({"found": pa.int64()})
    return len(warehouse.engine.table(f"{sql} LIMIT 1", schema, "CONCEPT_ANCESTOR")) > 0


def _supply_lineage(warehouse: Warehouse, vocabulary: Vocabulary) -> str:
    """Our hierarchy, for a warehouse that lacks the vocabulary or has it with no ancestors."""
    if len(vocabulary.ancestors.targets) > MOST_SUPPLIED_LINKS:
        raise LimitError(
            f"{warehouse.name} has no filled CONCEPT_ANCESTOR, and this hierarchy is too large to "
            f"send there (over {MOST_SUPPLIED_LINKS:,} links). Load it, or use --count-in memory."
        )
    rows = np.flatnonzero(vocabulary.ids != 0)
    owners, above, paired = lineage(vocabulary, rows)
    links = {
        "concept_id": vocabulary.ids[rows[owners]],
        "ancestor_id": vocabulary.ids[above],
        "is_paired": paired.astype(np.int64),
    }
    return warehouse.engine.supply(pa.table(links))


def gather(
    read: Callable[[str], Iterable[pa.RecordBatch]], vocabulary: Vocabulary, threshold: int
) -> Tally:
    """The answers to the three templates of AGGREGATES, by the vocabulary's rows.

    The pairs are read as they are taken from the tally.
    """
    tally = Tally.empty(len(vocabulary), [])
    totals = [total for batch in read("totals") for total in batch.to_pylist()]
    if ALL_TABLES not in [total["table_name"] for total in totals]:
        raise InputError("The totals have no row 'all'. Export every row that totals.sql gives.")
    for total in totals:
        # Rounding twice to different steps could let a count under the threshold through.
        if total["threshold"] != threshold:
            raise InputError(
                f"The aggregates were made with threshold {total['threshold']}, not {threshold}. "
                "Give `conceptset sql` and `conceptset refresh` the same threshold."
            )
        tally.totals[total["table_name"]] = np.array([total["records"], total["persons"]])

    for batch in read("concept_counts"):
        rows = vocabulary.rows(batch["concept_id"].to_numpy())
        for name in CONCEPT_COUNTS:
            tally.concepts[name][rows[rows != ABSENT]] = batch[name].to_numpy()[rows != ABSENT]

    tally.pairs = (_by_rows(batch, vocabulary) for batch in read("pair_counts"))
    return tally


def _by_rows(pairs: pa.RecordBatch, vocabulary: Vocabulary) -> Ints:
    left, right = (vocabulary.rows(pairs[side].to_numpy()).astype(np.int32) for side in (0, 1))
    table = np.column_stack([left, right, *(pairs[window].to_numpy() for window in WINDOWS)])
    return table[(left != ABSENT) & (right != ABSENT)]
