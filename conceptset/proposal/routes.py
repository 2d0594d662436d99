"""The expansion graph: the most probable way in which each concept is reached from the seeds."""

import numpy as np

from conceptset.arrays import ABSENT, Flags, Ints
from conceptset.features.indexes import SiteIndexes
from conceptset.proposal.growth import MEMBER, OUT_OF_REACH, Growth
from conceptset.proposal.pool import CandidatePool


def routes(indexes: SiteIndexes, pool: CandidatePool, growth: Growth, is_wanted: Flags) -> Ints:
    """For each wanted candidate, the one before it on its best path; ABSENT for a seed.

    A concept is reached from a parent, as a descendant that is kept, or from the seed that it is
    most like, as a new branch. An edge costs the negative log of that step's probability.
    """
    candidates = pool.candidates
    steps = growth.chances.copy()
    steps[:, OUT_OF_REACH] *= growth.parent_states()[:, OUT_OF_REACH]
    costs = -np.log(np.clip(steps, 1e-12, 1 - 1e-6))
    is_on_a_path = is_wanted.copy()
    is_on_a_path[candidates.upper[is_wanted[candidates.lower]]] = True
    nodes = np.flatnonzero(is_on_a_path)
    owners, parents = candidates.parents.pairs(nodes)
    children, newcomers = nodes[owners], nodes[~candidates.is_inside[nodes]]
    sources = np.append(parents, _nearest_seeds(indexes, pool, newcomers))
    targets = np.append(children, newcomers)
    lengths = np.append(costs[children, MEMBER], costs[newcomers, OUT_OF_REACH])
    # A seed that is also the parent gives one edge, the parent's.
    edges = np.unique(sources << 32 | targets, return_index=True)[1]
    sources, targets, lengths = sources[edges], targets[edges], lengths[edges]

    # Bellman and Ford's shortest paths, which take a round for each level.
    distances = np.where(candidates.is_seed, 0, np.inf)
    while ((reached := distances[sources] + lengths) < distances[targets]).any():
        np.minimum.at(distances, targets, reached)
    is_best = (reached == distances[targets]) & np.isfinite(reached)
    ends, first = np.unique(targets[is_best], return_index=True)
    before = np.full(len(candidates), ABSENT)
    before[ends] = sources[is_best][first]
    return before


def _nearest_seeds(indexes: SiteIndexes, pool: CandidatePool, positions: Ints) -> Ints:
    rows, seeds = pool.candidates.rows, pool.reading.leading_seeds
    nearest = np.zeros(len(positions), int)
    if len(seeds) > 1 and (meaning := indexes.names.meaning):
        cosines = meaning.vectors(rows[positions]) @ meaning.vectors(seeds).T
        nearest = np.nan_to_num(cosines).argmax(axis=1)
    return np.searchsorted(rows, seeds)[nearest]
