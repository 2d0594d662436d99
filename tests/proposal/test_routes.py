from dataclasses import replace
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

from conceptset.arrays import ABSENT, Links
from conceptset.proposal.growth import MEMBER, OUT_OF_REACH, Growth
from conceptset.proposal.routes import routes
from tests.proposal.test_growth import forest

SIZE = 30


@pytest.mark.parametrize("seed", range(10))
def test_each_concept_is_reached_by_its_likeliest_path(seed):
    random, concepts = np.random.default_rng(seed), np.arange(SIZE)
    above = [np.flatnonzero(random.random(n) < 0.15) for n in concepts]
    chances = random.uniform(0.05, 0.95, (SIZE, 3))
    candidates = replace(
        forest([None] * SIZE, chances).candidates,
        parents=Links.from_lists(above),
        is_seed=concepts == 0,
        is_inside=concepts == 0,
    )
    growth = Growth(candidates, chances)
    pool = SimpleNamespace(candidates=candidates, reading=SimpleNamespace(leading_seeds=[0]))

    before = routes(None, pool, growth, np.ones(SIZE, bool))

    entry = chances[:, OUT_OF_REACH] * growth.parent_states()[:, OUT_OF_REACH]
    graph = nx.DiGraph()
    for n in concepts[1:]:
        graph.add_edge(0, n, weight=-np.log(max(entry[n], 1e-12)))
        graph.add_edges_from(
            ((parent, n) for parent in above[n]), weight=-np.log(chances[n, MEMBER])
        )
    paths = nx.single_source_dijkstra_path(graph, 0)
    assert before.tolist() == [ABSENT, *(paths[n][-2] for n in concepts[1:])]
