"""Derives ancestry from relationships, for a CDM whose CONCEPT_ANCESTOR is empty."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptset.arrays import ABSENT, Flags, Ints, Links, Rows, among, distinct, positions_in
from conceptset.vocabulary.packing import MAX_VALUE, merge, pack, sources_of, targets_of, to_links

#: From broader to narrower, with the reverse of each. RELATIONSHIP overrules this where it speaks.
_DOWNWARD = {
    "Subsumes": "Is a",
    "Panel contains": "Contained in panel",
    "ATC - RxNorm": "RxNorm - ATC",
    "RxNorm ing of": "RxNorm has ing",
    "RxNorm inverse is a": "RxNorm is a",
    "Constitutes": "Consists of",
    "Has tradename": "Tradename of",
    "Has quantified form": "Quantified form of",
    "Contained in": "Contains",
    "Available as box": "Box of",
    "Has marketed form": "Marketed form of",
}
#: A brand can span ingredients, so a path through one would give a drug the wrong ingredient.
_BRAND = "Brand Name"
_BLOCK = 100_000


def derive_ancestry(
    concepts: pa.Table, relationships: Iterable[pa.RecordBatch], definitions: pa.Table
) -> Iterator[Ints]:
    """Packed (descendant, ancestor, levels), between standard and classification concepts.

    As in Athena's table, a path may pass through any other concept, which counts as no level.
    """
    ids = concepts["concept_id"].to_numpy()
    children, parents = _edges(relationships, definitions)
    brands = ids[pc.equal(concepts["concept_class_id"], _BRAND).to_numpy()]
    usable = ~np.isin(children, brands) & ~np.isin(parents, brands)
    ends = np.stack([children[usable], parents[usable]])

    # Concepts missing from CONCEPT get rows past the last.
    rows = positions_in(ids, ends.ravel()).reshape(ends.shape)
    missing = distinct(ends[rows == ABSENT])
    rows[rows == ABSENT] = len(ids) + np.searchsorted(missing, ends[rows == ABSENT])
    size = len(ids) + len(missing)
    passable = np.ones(size, bool)
    passable[: len(ids)] = ~pc.is_in(concepts["standard_concept"], pa.array(["S", "C"])).to_numpy()
    members = np.flatnonzero(~passable)

    upward = to_links(merge([pack(rows[0], rows[1])]), size)
    nearest = [keys[~passable[targets_of(keys)]] for keys, _ in _walk(upward, members, passable)]
    for keys, steps in _walk(to_links(merge(nearest), size), members, ~passable):
        yield keys | min(steps, MAX_VALUE)


def _edges(relationships: Iterable[pa.RecordBatch], definitions: pa.Table) -> tuple[Ints, Ints]:
    """The concept ids of children and of their parents."""
    defines = dict.fromkeys(_DOWNWARD, True) | {
        row["relationship_id"]: row["defines_ancestry"] != "0"
        for row in definitions.to_pylist()
        if row["defines_ancestry"] and row["relationship_id"] not in _DOWNWARD.values()
    }
    down = [kind for kind, defining in defines.items() if defining]
    up = [_DOWNWARD[kind] for kind in down if kind in _DOWNWARD]
    children, parents = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for batch in relationships:
        for kinds, first, second in ((down, parents, children), (up, children, parents)):
            chosen = batch.filter(pc.is_in(batch[2], pa.array(kinds, pa.string()))).drop_null()
            first.append(chosen[0].to_numpy())
            second.append(chosen[1].to_numpy())
    return np.concatenate(children), np.concatenate(parents)


def _walk(links: Links, starts: Rows, passable: Flags) -> Iterator[tuple[Ints, int]]:
    """Packed (start, reached) pairs, each once, with the fewest steps between them."""
    for begin in range(0, len(starts), _BLOCK):
        block = starts[begin : begin + _BLOCK]
        frontier = seen = pack(block, block)
        steps = 0
        while len(frontier):
            owners, reached = links.pairs(targets_of(frontier))
            found = merge([pack(sources_of(frontier)[owners], reached)])
            found = found[~among(seen, found)]
            steps += 1
            yield found, steps
            seen = merge([seen, found])
            frontier = found[passable[targets_of(found)]]
