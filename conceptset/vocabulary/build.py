"""Turns a warehouse's vocabulary tables into the arrays that `Vocabulary` maps."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptset.arrays import ABSENT, Ints, Links, Rows, positions_in, save_arrays, save_table
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.tables import SCHEMAS, TableReader


def build_vocabulary(read: TableReader, folder: Path) -> Vocabulary:
    ids = _write_concepts(_whole(read, "concept"), folder)
    _write_hierarchy(read, ids, folder)
    _write_mappings(read, ids, folder)
    _write_synonyms(_whole(read, "concept_synonym"), ids, folder)
    save_table(folder, "vocabulary", _whole(read, "vocabulary"))
    return Vocabulary(folder)


def _whole(read: TableReader, name: str) -> pa.Table:
    return pa.Table.from_batches(read(name), SCHEMAS[name])


def _write_concepts(table: pa.Table, folder: Path) -> Ints:
    table = table.sort_by("concept_id")
    columns = dict(zip(table.column_names, table.columns, strict=True))
    for name in ("concept_name", "concept_code"):
        columns[name] = columns[name].fill_null("")
    for name in ("domain_id", "vocabulary_id", "concept_class_id"):
        columns[name] = columns[name].fill_null("").dictionary_encode()
    save_table(folder, "concept", pa.table(columns))
    kind = table["standard_concept"].fill_null("")
    save_arrays(
        folder,
        is_valid=table["invalid_reason"].is_null().to_numpy(),
        is_standard=pc.equal(kind, "S").to_numpy(),
        is_classification=pc.equal(kind, "C").to_numpy(),
    )
    return table["concept_id"].to_numpy()


def _rows(ids: Ints, column: pa.Array) -> Rows:
    return positions_in(ids, column.to_numpy()).astype(np.int32)


def _write_hierarchy(read: TableReader, ids: Ints, folder: Path) -> None:
    every_row = np.arange(len(ids), dtype=np.int32)
    parts = [(every_row, every_row, np.zeros(len(ids), np.int16))]
    for batch in read("concept_ancestor"):
        above, below = _rows(ids, batch[0]), _rows(ids, batch[1])
        keep = (above != ABSENT) & (below != ABSENT) & (above != below)
        parts.append((above[keep], below[keep], batch[2].to_numpy()[keep]))
    above, below, levels = map(np.concatenate, zip(*parts, strict=True))
    direct = (levels <= 1) & (above != below)
    for all_name, direct_name, sources, targets in (
        ("ancestors", "parents", below, above),
        ("descendants", "children", above, below),
    ):
        links, order = Links.from_pairs(sources, targets, len(ids))
        links.save(folder, all_name)
        save_arrays(folder, **{f"{all_name}_levels": levels[order]})
        Links.from_pairs(sources[direct], targets[direct], len(ids))[0].save(folder, direct_name)


def _write_mappings(read: TableReader, ids: Ints, folder: Path) -> None:
    table = _whole(read, "concept_relationship").filter(pc.field("relationship_id") == "Maps to")
    sources, targets = _rows(ids, table[0]), _rows(ids, table[1])
    known = (sources != ABSENT) & (targets != ABSENT)
    Links.from_pairs(sources[known], targets[known], len(ids))[0].save(folder, "maps_to")
    Links.from_pairs(targets[known], sources[known], len(ids))[0].save(folder, "mapped_from")


def _write_synonyms(table: pa.Table, ids: Ints, folder: Path) -> None:
    table = table.drop_null().sort_by([(name, "ascending") for name in table.column_names])
    rows = _rows(ids, table["concept_id"])
    known = np.flatnonzero(rows != ABSENT)
    Links.from_pairs(rows[known], known, len(ids))[0].save(folder, "synonyms")
    save_table(folder, "concept_synonym", table.select(["concept_synonym_name"]))
