"""Writes a simulated CDM: one Parquet file a table, a batch of rows at a time."""

from datetime import date
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from conceptset.arrays import Ints
from conceptset.errors import InputError

#: The OMOP CDM leaves the ids above two billion to each site's own concepts.
FIRST_LOCAL_ID = 2_000_000_001
#: The concepts of a synonym's language.
ENGLISH, SPANISH = 4180186, 4182511

_RELATIONSHIPS = {
    "Is a": "Subsumes",
    "Maps to": "Mapped from",
    "Maps to value": "Value mapped from",
    "RxNorm has dose form": "RxNorm dose form of",
    "Concept replaced by": "Concept replaces",
}


def claim_folder(folder: Path) -> None:
    """Mark a folder as simulated and clear its data, unless it holds someone's own files."""
    notice = folder / "SIMULATED.txt"
    folder.mkdir(parents=True, exist_ok=True)
    if not notice.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} holds other files. Name an empty or a new folder.")
    notice.write_text("The patients here are simulated, and the concept ids local.\n", "utf-8")
    for pattern in ("cdm/*.parquet", "library/set-*.json", "library/CCSR-*.json"):
        for path in folder.glob(pattern):
            path.unlink()


class CdmWriter:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._files: dict[str, pq.ParquetWriter] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for file in self._files.values():
            file.close()

    def add(self, table: str, **columns: Any) -> None:
        """Append rows. The first column sets their number; a single value fills its column."""
        length = len(next(iter(columns.values())))
        rows = pa.table(
            {
                name: values if _is_column(values) else pa.repeat(values, length)
                for name, values in columns.items()
            }
        )
        if table not in self._files:
            self._files[table] = pq.ParquetWriter(self._folder / f"{table}.parquet", rows.schema)
        self._files[table].write_table(rows, row_group_size=250_000)

    def add_concepts(
        self, ids: Ints, *, standard: Any, invalid: Any = None, **columns: Any
    ) -> None:
        no_text = pa.scalar(None, pa.string())
        self.add(
            "concept",
            concept_id=ids,
            concept_name=columns["name"],
            domain_id=columns["domain"],
            vocabulary_id=columns["vocabulary"],
            concept_class_id=columns["concept_class"],
            standard_concept=no_text if standard is None else standard,
            concept_code=columns["code"],
            valid_start_date=date(1970, 1, 1),
            valid_end_date=date(2099, 12, 31),
            invalid_reason=no_text if invalid is None else invalid,
        )

    def add_relationships(self, first: Ints, relationship: str, second: Ints) -> None:
        """Append them in both directions, as the CDM holds them."""
        reverse = _RELATIONSHIPS[relationship]
        for left, name, right in ((first, relationship, second), (second, reverse, first)):
            self.add(
                "concept_relationship",
                concept_id_1=left,
                concept_id_2=right,
                relationship_id=name,
                valid_start_date=date(1970, 1, 1),
                valid_end_date=date(2099, 12, 31),
                invalid_reason=pa.scalar(None, pa.string()),
            )

    def add_ancestry(self, ancestors: Ints, descendants: Ints, levels: Ints) -> None:
        self.add(
            "concept_ancestor",
            ancestor_concept_id=ancestors,
            descendant_concept_id=descendants,
            min_levels_of_separation=levels.astype(np.int32),
            max_levels_of_separation=levels.astype(np.int32),
        )

    def add_synonyms(self, ids: Ints, synonyms: Any, language: int = ENGLISH) -> None:
        self.add(
            "concept_synonym",
            concept_id=ids,
            concept_synonym_name=synonyms,
            language_concept_id=language,
        )

    def add_reference_tables(
        self, version: str, vocabularies: list[str], domains: list[str]
    ) -> None:
        zero = pa.scalar(0, pa.int32())
        self.add(
            "vocabulary",
            vocabulary_id=["None", *vocabularies],
            vocabulary_name=["OMOP Standardized Vocabularies", *vocabularies],
            vocabulary_reference="conceptset",
            vocabulary_version=version,
            vocabulary_concept_id=zero,
        )
        self.add("domain", domain_id=domains, domain_name=domains, domain_concept_id=zero)
        kinds = [*_RELATIONSHIPS, *_RELATIONSHIPS.values()]
        self.add(
            "relationship",
            relationship_id=kinds,
            relationship_name=kinds,
            is_hierarchical=[str(int(kind in ("Is a", "Subsumes"))) for kind in kinds],
            defines_ancestry=[str(int(kind == "Subsumes")) for kind in kinds],
            reverse_relationship_id=[*_RELATIONSHIPS.values(), *_RELATIONSHIPS],
            relationship_concept_id=zero,
        )


def _is_column(values: Any) -> bool:
    return isinstance(values, list | np.ndarray | pa.Array)
