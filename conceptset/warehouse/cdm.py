"""The tables and columns that we read. They are the same in CDM 5.3 and 5.4."""

from typing import NamedTuple

import pyarrow as pa

from conceptset.counts import CONCEPT_COUNTS, WINDOWS
from conceptset.vocabulary.tables import SCHEMAS


class EventTable(NamedTuple):
    prefix: str
    date_column: str

    @property
    def concept_column(self) -> str:
        return f"{self.prefix}_concept_id"

    @property
    def source_column(self) -> str:
        return f"{self.prefix}_source_concept_id"


EVENT_TABLES = {
    "condition_occurrence": EventTable("condition", "condition_start_date"),
    "drug_exposure": EventTable("drug", "drug_exposure_start_date"),
    "procedure_occurrence": EventTable("procedure", "procedure_date"),
    "measurement": EventTable("measurement", "measurement_date"),
    "observation": EventTable("observation", "observation_date"),
    "device_exposure": EventTable("device", "device_exposure_start_date"),
}

REQUIRED_TABLES = ("concept", "concept_relationship")

#: Tables of which only the rows with no `invalid_reason` are read.
VALID_ONLY = ("concept_relationship", "source_to_concept_map")

#: Columns that are read as null where a table lacks them.
OPTIONAL_COLUMNS = ("language_concept_id",)

#: Stands for a missing date: further from every real day than the longest window.
NO_DAY = -1_000_000

#: What event_rows.sql gives.
EVENT_ROWS = pa.schema(
    pa.field(name, pa.int32() if name == "day_number" else pa.int64(), nullable=False)
    for name in ("person_id", "day_number", "visit_id", "concept_id", "source_concept_id")
)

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


#: For each table, the SQL type of each column that we read.
COLUMNS = {name: sql_types(schema) for name, schema in SCHEMAS.items()}
for _name in VALID_ONLY:
    COLUMNS[_name]["invalid_reason"] = "text"
for _name, _schema in AGGREGATES.items():
    COLUMNS[_name] = sql_types(_schema) | {"total_rows": "bigint"}
for _name, _table in EVENT_TABLES.items():
    _ids = ("person_id", _table.concept_column, _table.source_column, "visit_occurrence_id")
    COLUMNS[_name] = dict.fromkeys(_ids, "bigint") | {_table.date_column: "date"}
