"""Joins the candidates by the hierarchy, so that chances can pass down it."""

import numpy as np

from conceptset.arrays import ABSENT, Flags, Floats, Ints, Links, Rows, among, positions_in
from conceptset.features.candidate.candidates import Candidates
from conceptset.reading.reading import Reading
from conceptset.vocabulary.concepts import Vocabulary


def connect(
    vocabulary: Vocabulary, reading: Reading, rows: Rows, retrieval: Floats, accepted: Rows
) -> Candidates:
    size, is_inside = len(rows), among(reading.subtree, rows)
    lower, slots = vocabulary.ancestors.slots(rows)
    upper = positions_in(rows, vocabulary.ancestors.targets[slots])
    keep = (upper != ABSENT) & (upper != lower)
    lower, upper, levels = lower[keep], upper[keep], vocabulary.ancestor_levels[slots[keep]]
    scored_below = np.bincount(upper, minlength=size)

    # An ingredient lies under a drug class with only some of its products. It brings no others,
    # unless a person asked for the ingredient itself.
    keep = (~is_inside | among(accepted, rows))[upper] | is_inside[lower]
    keep[keep] = _without_cycles(lower[keep], upper[keep], size)
    lower, upper, levels = lower[keep], upper[keep], levels[keep]

    nearest = np.full(size, np.iinfo(levels.dtype).max, levels.dtype)
    np.minimum.at(nearest, lower, levels)
    direct = levels <= np.maximum(nearest[lower], 1)
    owners, children = vocabulary.children.pairs(rows)
    unscored = ~among(rows, children)
    followers = np.bincount(
        owners[unscored], vocabulary.descendants.degrees(children[unscored]), size
    )
    # Branches overlap, so their sizes may add up to more than there is.
    at_most = vocabulary.descendants.degrees(rows) - scored_below
    return Candidates(
        rows=rows,
        has_seeds=reading.has_seeds,
        is_seed=among(reading.seeds, rows),
        is_inside=is_inside,
        retrieval=retrieval,
        weights=np.minimum(1 + followers.astype(int), at_most),
        lower=lower,
        upper=upper,
        levels=levels,
        parents=Links.from_pairs(lower[direct], upper[direct], size)[0],
        top_down=_top_down(lower[direct], upper[direct], size),
    )


def _without_cycles(lower: Ints, upper: Ints, size: int) -> Flags:
    """A vocabulary should have none, but may. Within one, only links to an earlier row stay."""
    if not _has_cycle(lower, upper, size):
        return np.ones(len(lower), bool)
    from scipy.sparse import coo_array  # Slow to import.
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(lower), bool), (lower, upper)), shape=(size, size))
    component = connected_components(graph, connection="strong")[1]
    return (component[lower] != component[upper]) | (upper < lower)


def _has_cycle(lower: Ints, upper: Ints, size: int) -> bool:
    """Whether any link is left once the leaves have been taken off, again and again."""
    while not (stays := np.bincount(upper, minlength=size)[lower] > 0).all():
        lower, upper = lower[stays], upper[stays]
    return len(lower) > 0


def _top_down(children: Ints, parents: Ints, size: int) -> Ints:
    """By the links themselves: an ingredient may have more ancestors than its products have."""
    depths = np.zeros(size, int)
    while (is_early := depths[children] <= depths[parents]).any():
        np.maximum.at(depths, children[is_early], depths[parents[is_early]] + 1)
    return np.argsort(depths, kind="stable")
