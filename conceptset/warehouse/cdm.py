"""The tables and columns that we read. They are the same in CDM 5.3 and 5.4."""

from typing import NamedTuple

import pyarrow as pa

from conceptset.counts import CONCEPT_COUNTS, WINDOWS
from conceptset.vocabulary.tables import SCHEMAS


class EventTable(NamedTuple):
    name: str
    prefix: str
    date_column: str

    @property
    def concept_column(self) -> str:
        return f"{self.prefix}_concept_id"

    @property
    def source_column(self) -> str:
        return f"{self.prefix}_source_concept_id"


EVENT_TABLES = (
    EventTable("condition_occurrence", "condition", "condition_start_date"),
    EventTable("drug_exposure", "drug", "drug_exposure_start_date"),
    EventTable("procedure_occurrence", "procedure", "procedure_date"),
    EventTable("measurement", "measurement", "measurement_date"),
    EventTable("observation", "observation", "observation_date"),
    EventTable("device_exposure", "device", "device_exposure_start_date"),
)

REQUIRED_TABLES = ("concept", "concept_relationship")

#: Tables of which only the rows with no `invalid_reason` are read.
VALID_ONLY = ("concept_relationship", "source_to_concept_map")

#: Stands for a missing date: further from every real day than the longest window.
NO_DAY = -1_000_000

#: What each template of aggregates gives.
AGGREGATES = {
    "totals": pa.schema(
        {"table_name": pa.string()} | dict.fromkeys(("records", "persons", "threshold"), pa.int64())
    ),
    "concept_counts": pa.schema(dict.fromkeys(("concept_id", *CONCEPT_COUNTS), pa.int64())),
    "pair_counts": pa.schema(
        dict.fromkeys(("concept_id_1", "concept_id_2"), pa.int64())
        | dict.fromkeys(WINDOWS, pa.int32())
    ),
}

_SQL_TYPES = {
    pa.int64(): "bigint",
    pa.int32(): "integer",
    pa.int16(): "smallint",
    pa.string(): "text",
    pa.date32(): "date",
}


def sql_types(schema: pa.Schema) -> dict[str, str]:
    return {field.name: _SQL_TYPES[field.type] for field in schema}


#: For each table, the SQL type of each column that it must have.
COLUMNS: dict[str, dict[str, str]] = {
    name: sql_types(schema) | ({"invalid_reason": "text"} if name in VALID_ONLY else {})
    for name, schema in (SCHEMAS | AGGREGATES).items()
} | {
    table.name: {
        "person_id": "bigint",
        table.concept_column: "bigint",
        table.source_column: "bigint",
        table.date_column: "date",
        "visit_occurrence_id": "bigint",
    }
    for table in EVENT_TABLES
}


def key_columns(table: str) -> list[str]:
    """The columns without which a row of a vocabulary table says nothing."""
    links = table in ("concept_relationship", "concept_ancestor")
    return SCHEMAS[table].names[: 2 if links else 1]
