"""The vocabulary tables as a warehouse delivers them, under the CDM's own names."""

from collections.abc import Callable, Iterable

import pyarrow as pa

_ID, _TEXT = pa.int64(), pa.string()

#: An empty text is delivered as null. `concept_relationship` and `source_to_concept_map` hold
#: valid rows only. A table that the CDM lacks, if it is optional, is delivered with no rows.
SCHEMAS: dict[str, pa.Schema] = {
    "concept": pa.schema(
        {
            "concept_id": _ID,
            "concept_name": _TEXT,
            "domain_id": _TEXT,
            "vocabulary_id": _TEXT,
            "concept_class_id": _TEXT,
            "standard_concept": _TEXT,
            "concept_code": _TEXT,
            "valid_start_date": pa.date32(),
            "valid_end_date": pa.date32(),
            "invalid_reason": _TEXT,
        }
    ),
    "concept_relationship": pa.schema(
        {"concept_id_1": _ID, "concept_id_2": _ID, "relationship_id": _TEXT}
    ),
    "concept_ancestor": pa.schema(
        {
            "ancestor_concept_id": _ID,
            "descendant_concept_id": _ID,
            "min_levels_of_separation": pa.int16(),
        }
    ),
    "concept_synonym": pa.schema(
        {"concept_id": _ID, "concept_synonym_name": _TEXT, "language_concept_id": _ID}
    ),
    "relationship": pa.schema(
        {"relationship_id": _TEXT, "relationship_name": _TEXT, "defines_ancestry": _TEXT}
    ),
    "vocabulary": pa.schema(
        {
            "vocabulary_id": _TEXT,
            "vocabulary_name": _TEXT,
            "vocabulary_reference": _TEXT,
            "vocabulary_version": _TEXT,
            "vocabulary_concept_id": _ID,
        }
    ),
    "domain": pa.schema({"domain_id": _TEXT, "domain_name": _TEXT, "domain_concept_id": _ID}),
    "source_to_concept_map": pa.schema(
        {
            "source_code": _TEXT,
            "source_vocabulary_id": _TEXT,
            "source_code_description": _TEXT,
            "target_concept_id": _ID,
        }
    ),
}

#: Gives the rows of the named table in batches that have its schema.
TableReader = Callable[[str], Iterable[pa.RecordBatch]]
