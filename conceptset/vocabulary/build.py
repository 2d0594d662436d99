"""Turns a warehouse's vocabulary tables into the arrays that `Vocabulary` maps.

The result depends on the rows alone: neither on their order, nor on how often one is repeated.
"""

from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptset.arrays import ABSENT, Ints, Rows, positions_in, save_arrays, save_table
from conceptset.errors import LimitError, WarehouseError
from conceptset.vocabulary import packing
from conceptset.vocabulary.ancestry import derive_ancestry
from conceptset.vocabulary.codes import write_code_index
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.flaws import Loops
from conceptset.vocabulary.tables import SCHEMAS, TableReader

_IF_NULL = {
    "concept_code": "",
    "domain_id": "",
    "vocabulary_id": "",
    "concept_class_id": "",
    "valid_start_date": date(1970, 1, 1),
    "valid_end_date": date(2099, 12, 31),
}
#: The language of a synonym: English, or not given.
_ENGLISH = pa.array([4180186, 0, None], pa.int64())


def build_vocabulary(read: TableReader, folder: Path) -> Vocabulary:
    concepts = _one_row_each(_whole(read, "concept"))
    ids = concepts["concept_id"].to_numpy()
    synonyms = _write_synonyms(_whole(read, "concept_synonym"), ids, folder)
    _write_concepts(concepts, synonyms, folder)
    del synonyms
    write_code_index(concepts["concept_code"], folder)
    concepts = concepts.select(["concept_id", "standard_concept", "concept_class_id"])
    definitions = _tidy(read, "relationship")

    ancestry = _read_ancestry(read, ids)
    if not any(map(len, ancestry)):
        ancestry.extend(derive_ancestry(concepts, read("concept_relationship"), definitions))
        if any(map(len, ancestry)):
            save_arrays(folder, derived=np.ones(1, bool))
    _write_hierarchy(ancestry, len(ids), folder)
    _write_relations(read, definitions, ids, folder)
    local_codes = _tidy(read, "source_to_concept_map")
    _write_by_concept(local_codes, "local_codes", "target_concept_id", ids, folder)
    for name in ("vocabulary", "domain"):
        save_table(folder, name, _tidy(read, name))
    return Vocabulary(folder)


def _whole(read: TableReader, name: str) -> pa.Table:
    return pa.Table.from_batches(read(name), SCHEMAS[name])


def _tidy(read: TableReader, name: str) -> pa.Table:
    """The table's distinct rows, sorted."""
    columns = SCHEMAS[name].names
    rows = _whole(read, name).group_by(columns).aggregate([])
    return rows.sort_by([(column, "ascending") for column in columns])


def _one_row_each(concepts: pa.Table) -> pa.Table:
    """CONCEPT in order of id. Where rows share an id, the one that is valid longest stays."""
    if concepts["concept_id"].null_count:
        concepts = concepts.filter(pc.field("concept_id").is_valid())
    if not len(concepts):
        raise WarehouseError("The CONCEPT table has no rows. Load the vocabulary, then refresh.")
    if len(concepts) > packing.MAX_ROWS // 2:
        raise LimitError(f"CONCEPT has more than {packing.MAX_ROWS // 2:,} rows. Load fewer.")
    concepts = concepts.combine_chunks()
    keys = dict.fromkeys(["concept_id", "valid_end_date", *concepts.column_names], "descending")
    order = pc.sort_indices(concepts, list((keys | {"concept_id": "ascending"}).items())).to_numpy()
    ids = concepts["concept_id"].to_numpy()[order]
    return concepts.take(order[np.append(True, ids[1:] != ids[:-1])])


def _write_synonyms(table: pa.Table, ids: Ints, folder: Path) -> pa.Table:
    """Each concept's best first: English, then short. The model reads only the first few."""
    text = "concept_synonym_name"
    table = table.append_column("english", pc.is_in(table["language_concept_id"], _ENGLISH))
    table = table.filter(table[text].is_valid().to_numpy() & (_rows(ids, table[0]) != ABSENT))
    table = table.group_by(["concept_id", text]).aggregate([("english", "any")])
    table = table.append_column("foreign", pc.invert(table["english_any"]))
    table = table.append_column("length", pc.utf8_length(table[text]))
    table = table.sort_by([(key, "ascending") for key in ("concept_id", "foreign", "length", text)])
    save_arrays(folder, foreign_synonyms=np.flatnonzero(table["foreign"].to_numpy()))
    table = table.select(["concept_id", text])
    _write_by_concept(table, "synonyms", "concept_id", ids, folder)
    return table


def _write_concepts(table: pa.Table, synonyms: pa.Table, folder: Path) -> None:
    columns = dict(zip(table.column_names, table.columns, strict=True))
    for name, default in _IF_NULL.items():
        columns[name] = columns[name].fill_null(default)
    is_nameless = table["concept_name"].is_null().combine_chunks()
    if is_nameless.true_count:
        ids, vocabularies, codes = (
            columns[name].filter(is_nameless)
            for name in ("concept_id", "vocabulary_id", "concept_code")
        )
        best = synonyms["concept_synonym_name"].take(pc.index_in(ids, synonyms["concept_id"]))
        names = pc.coalesce(best, pc.binary_join_element_wise(vocabularies, codes, " "))
        columns["concept_name"] = pc.replace_with_mask(
            table["concept_name"], is_nameless, names.combine_chunks()
        )
    for name in ("domain_id", "vocabulary_id", "concept_class_id"):
        columns[name] = columns[name].dictionary_encode()
    save_table(folder, "concept", pa.table(columns))
    kind = table["standard_concept"].fill_null("")
    save_arrays(
        folder,
        nameless=pc.indices_nonzero(is_nameless).to_numpy().astype(np.int32),
        is_valid=table["invalid_reason"].is_null().to_numpy(),
        is_standard=pc.equal(kind, "S").to_numpy(),
        is_classification=pc.equal(kind, "C").to_numpy(),
        first_alike=_first_alike(
            table.drop_columns(["concept_id", "concept_name", "concept_code"])
        ),
    )


def _first_alike(table: pa.Table) -> Rows:
    """For each row, the first that has the same values."""
    groups = np.zeros(len(table), np.int64)
    for column in table.columns:
        values = column.combine_chunks().dictionary_encode(null_encoding="encode").indices
        pairs = pa.array(groups << 32 | values.to_numpy())
        groups = pairs.dictionary_encode().indices.to_numpy().astype(np.int64)
    return np.unique(groups, return_index=True)[1].astype(np.int32)[groups]


def _rows(ids: Ints, column: pa.Array) -> Rows:
    # Sorted values are found several times faster, as they stay in the processor's cache.
    values = column.fill_null(np.iinfo(np.int64).min).to_numpy()
    order = np.argsort(values)
    rows = np.empty(len(values), np.int32)
    rows[order] = positions_in(ids, values[order])
    return rows


def _read_ancestry(read: TableReader, ids: Ints) -> list[Ints]:
    parts = []
    for batch in read("concept_ancestor"):
        above, below = _rows(ids, batch[0]), _rows(ids, batch[1])
        levels = batch[2].fill_null(1).to_numpy().clip(0, packing.MAX_VALUE)
        keep = (above != ABSENT) & (below != ABSENT) & (above != below)
        parts.append(packing.pack(below[keep], above[keep], levels[keep]))
    return parts


def _write_hierarchy(ancestry: list[Ints], size: int, folder: Path) -> None:
    ancestry.append(packing.pack(np.arange(size), np.arange(size)))
    keys = packing.lowest_of_each_pair(packing.merge(ancestry))
    ancestors, levels = packing.to_links(keys, size), packing.values_of(keys)
    loops = Loops(ancestors, levels)
    ancestors.save(folder, "ancestors")
    save_arrays(folder, ancestors_levels=levels, looped=loops.rows)

    direct = keys[levels <= 1]
    del ancestors, levels
    direct = direct[loops.lead_up(packing.sources_of(direct), packing.targets_of(direct))]
    packing.to_links(direct, size).save(folder, "parents")
    packing.to_links(packing.reverse(direct), size).save(folder, "children")

    keys = packing.reverse(keys)
    packing.to_links(keys, size).save(folder, "descendants")
    save_arrays(folder, descendants_levels=packing.values_of(keys))


def _write_relations(read: TableReader, definitions: pa.Table, ids: Ints, folder: Path) -> None:
    numbers = {"Maps to": 0}
    parts = []
    for batch in map(pa.RecordBatch.drop_null, read("concept_relationship")):
        encoded = batch[2].dictionary_encode()
        seen = [numbers.setdefault(kind, len(numbers)) for kind in encoded.dictionary.to_pylist()]
        kinds = np.array(seen, np.int64)[encoded.indices.to_numpy()]
        sources, targets = _rows(ids, batch[0]), _rows(ids, batch[1])
        known = (sources != ABSENT) & (targets != ABSENT)
        parts.append(packing.pack(sources[known], targets[known], kinds[known]))
    if len(numbers) > packing.MAX_VALUE:
        raise LimitError(
            f"CONCEPT_RELATIONSHIP has more than {packing.MAX_VALUE:,} values of relationship_id."
            " Check that its columns are in their places."
        )

    ordered = sorted(numbers)
    renumbered = np.argsort([numbers[kind] for kind in ordered])
    for part in parts:
        part += renumbered[packing.values_of(part)] - packing.values_of(part)
    keys = packing.merge(parts)
    packing.to_links(keys, len(ids)).save(folder, "relations")
    save_arrays(folder, relation_kinds=packing.values_of(keys))
    titles = {row["relationship_id"]: row["relationship_name"] for row in definitions.to_pylist()}
    names = [titles.get(kind) or kind for kind in ordered]
    save_table(folder, "relationship", pa.table({"id": ordered, "name": names}))

    maps = keys[packing.values_of(keys) == ordered.index("Maps to")]
    packing.to_links(maps, len(ids)).save(folder, "maps_to")
    packing.to_links(packing.reverse(maps), len(ids)).save(folder, "mapped_from")


def _write_by_concept(table: pa.Table, name: str, column: str, ids: Ints, folder: Path) -> None:
    """Save the rows about known concepts in order of concept, with links to their positions."""
    rows = _rows(ids, table[column])
    order = np.argsort(rows, kind="stable")[np.count_nonzero(rows == ABSENT) :]
    keys = packing.pack(rows[order], np.arange(len(order)))
    packing.to_links(keys, len(ids)).save(folder, name)
    save_table(folder, name, table.drop_columns(column).take(order))
