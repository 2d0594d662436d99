"""The expansion graph: the most probable way in which each concept is reached from the seeds."""

import networkx as nx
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
    graph = nx.DiGraph()
    seeds = np.flatnonzero(candidates.is_seed).tolist()
    graph.add_nodes_from(seeds)
    for sources, targets, state in (
        (_nearest_seeds(indexes, pool, newcomers), newcomers, OUT_OF_REACH),
        (parents, children, MEMBER),
    ):
        edges = zip(sources.tolist(), targets.tolist(), costs[targets, state].tolist(), strict=True)
        graph.add_weighted_edges_from(edges)

    before = np.full(len(candidates), ABSENT)
    for concept, path in nx.multi_source_dijkstra_path(graph, seeds).items():
        if len(path) > 1:
            before[concept] = path[-2]
    return before


def _nearest_seeds(indexes: SiteIndexes, pool: CandidatePool, positions: Ints) -> Ints:
    rows, seeds = pool.candidates.rows, pool.reading.leading_seeds
    nearest = np.zeros(len(positions), int)
    if len(seeds) > 1 and (meaning := indexes.names.meaning):
        cosines = meaning.vectors(rows[positions]) @ meaning.vectors(seeds).T
        nearest = np.nan_to_num(cosines).argmax(axis=1)
    return np.searchsorted(rows, seeds)[nearest]
