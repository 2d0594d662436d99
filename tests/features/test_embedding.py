import math
import tracemalloc
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest

from conceptset.arrays import Links
from conceptset.counts import WINDOWS
from conceptset.features.pair import embedding
from tests.features.sites import invent_site
from tests.vocabularies import concept

# Thirty diseases of six concepts each: disease 3 is concepts 30 to 35.
DISEASES = [range(10 * number, 10 * number + 6) for number in range(1, 31)]
GROUP, RARE, DRUG = 1, 2, 15


def planted(folder, seed=0):
    """Diseases never share a visit. Disease 2 follows 1 within five years, and 3 only later."""
    together = {pair: 110 for disease in DISEASES for pair in combinations(disease, 2)}
    together |= {(a, b): (0, 0, 0, 0, 110, 110) for a in DISEASES[0] for b in DISEASES[1]}
    together |= {(a, b): (0, 0, 0, 0, 0, 110) for a in [*range(10, 26)] for b in DISEASES[2]}
    persons = {i: 220 for disease in DISEASES for i in disease} | {41: 660}
    together = {pair: count for pair, count in together.items() if pair[0] in persons}
    concepts = dict.fromkeys([GROUP, RARE, *persons], "Any name")
    concepts[DRUG] = concept("Any drug", domain="Drug")
    is_a = [(41, GROUP), (51, GROUP)]
    return invent_site(folder, concepts, is_a, persons=persons, together=together, seed=seed)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return planted(tmp_path_factory.mktemp("embedding"))


@pytest.mark.parametrize(
    ("space", "near", "far"), [("visit", 11, 20), ("years_5", 20, 30), ("lifetime", 30, 40)]
)
def test_worked_example(site, space, near, far):
    close, distant = (site.features(10, other)[f"cosine_{space}"] for other in (near, far))
    assert close > 0.9
    assert close > distant + 0.2


def test_an_unrecorded_group_lies_at_its_descendants_weighted_mean(site):
    group, common, scarce = site.pairs.embedding.vectors(site.vocabulary.rows([GROUP, 41, 51]))
    mean = 660 * common + 220 * scarce
    np.testing.assert_allclose(group, mean / np.linalg.norm(mean, axis=1)[:, None], atol=1e-6)


def test_a_concept_with_no_partners_has_no_cosine_and_no_neighbours(site):
    assert all(math.isnan(site.features(10, RARE)[name]) for name in embedding.NAMES)
    assert site.neighbours(RARE, 5) == set()


def test_neighbours_are_the_rest_of_the_disease(site):
    assert site.neighbours(60, 5) == {61, 62, 63, 64, 65}
    assert site.neighbours(GROUP, 5) == {40, 42, 43, 44, 45}


def test_neighbours_stay_in_the_domain(site):
    assert DRUG not in site.neighbours(10, 32)
    assert site.neighbours(DRUG, 32) == set()


def test_the_seed_decides_every_byte(site, tmp_path):
    def files(site):
        return {path.name: path.read_bytes() for path in site.folder.iterdir()}

    assert files(planted(tmp_path / "same")) == files(site)
    assert files(planted(tmp_path / "other", seed=1)) != files(site)


def test_walks_follow_the_counts_and_thin_out_among_many_concepts(tmp_path, monkeypatch):
    site = invent_site(
        tmp_path,
        dict.fromkeys([1, 2, 3], "Any name"),
        persons={1: 990, 2: 440, 3: 440},
        together={(1, 2): 330, (1, 3): 110},
    )
    monkeypatch.setattr(embedding, "FULLY_WALKED", 2)
    walks = embedding._walk(site.counts, "visit", np.random.default_rng(0))
    assert len(walks) == 3 * 49
    assert (walks[:, 1:][walks[:, :-1] != 0] == 0).all()
    assert (walks[:, 1:][walks[:, :-1] == 0] == 1).mean() == pytest.approx(0.75, abs=0.05)


def test_walks_take_no_memory_for_each_pair(monkeypatch):
    concepts = 2_000
    partners = Links(
        np.arange(concepts + 1) * concepts, np.tile(np.arange(concepts, dtype=np.int32), concepts)
    )
    counts = SimpleNamespace(
        partners=partners,
        pair_persons=np.broadcast_to(np.int32(11), (concepts**2, len(WINDOWS))),
        paired_persons=np.full(concepts, 22),
    )
    monkeypatch.setattr(embedding, "WALKS_PER_CONCEPT", 1)
    embedding._walk(counts, "visit", np.random.default_rng(0))  # Compiles.

    tracemalloc.start()
    walks = embedding._walk(counts, "visit", np.random.default_rng(0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert len(walks) == concepts
    assert peak < concepts**2 / 4
