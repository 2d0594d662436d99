import random
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest

from conceptset.arrays import ABSENT
from conceptset.features import pairs
from conceptset.features.pairs import GROUP_COLUMNS
from tests.features.loop import PlainLoop
from tests.features.sites import Site
from tests.vocabularies import random_vocabulary


def random_site(folder, seed):
    draw = random.Random(seed)
    vocabulary = random_vocabulary(folder / "vocabulary", seed)
    recorded = draw.sample(vocabulary.ids[vocabulary.is_standard].tolist(), 25)
    persons = {i: 11 * draw.randint(5, 9) for i in recorded}
    together = {
        pair: sorted([11, *(11 * draw.randint(0, 4) for _ in range(5))])
        for pair in draw.sample(list(combinations(recorded, 2)), 90)
    }
    return Site(folder, vocabulary, persons, together)


def every_pair(site):
    return np.indices((len(site.vocabulary),) * 2).reshape(2, -1)


@pytest.fixture(scope="module", params=range(5))
def site(request, tmp_path_factory):
    return random_site(tmp_path_factory.mktemp("pairs"), request.param)


def test_agrees_with_the_plain_loop(site):
    left, right = every_pair(site)
    expected = PlainLoop(site.vocabulary, site.counts, site.pairs.embedding).compute(left, right)
    assert expected.shape[1] == 21
    assert not np.isnan(expected).all(axis=0).any()
    np.testing.assert_allclose(site.pairs.compute(left, right), expected, atol=1e-5)


def test_every_feature_is_symmetric(site):
    left, right = every_pair(site)
    np.testing.assert_array_equal(site.pairs.compute(left, right), site.pairs.compute(right, left))


def test_a_pair_does_not_depend_on_its_batch_or_thread(site, monkeypatch):
    left, right = every_pair(site)
    whole = site.pairs.compute(left, right)
    monkeypatch.setattr(pairs, "CHUNK", 77)
    batches = np.array_split(np.random.default_rng(0).permutation(len(left)), 16)
    with ThreadPoolExecutor(4) as threads:
        parts = threads.map(lambda batch: site.pairs.compute(left[batch], right[batch]), batches)
    for batch, part in zip(batches, parts, strict=True):
        np.testing.assert_array_equal(part, whole[batch])


def test_with_no_patients_names_and_hierarchy_still_answer(tmp_path):
    site = Site(tmp_path, random_vocabulary(tmp_path / "vocabulary", 0))
    rows = np.arange(len(site.vocabulary))
    unknown = np.isnan(site.pairs.compute(rows, rows))
    for group, columns in GROUP_COLUMNS.items():
        assert (unknown[:, columns] == (group in ("cooccurrence", "embedding"))).all()
    assert len(site.pairs.neighbours(rows, 5)) == 0


def test_rows_that_make_no_pair_are_refused(site):
    none, one = np.array([], int), np.array([0])
    assert site.pairs.compute(none, none).shape == (0, 21)
    with pytest.raises(ValueError, match="as many"):
        site.pairs.compute(one, none)
    for row in (ABSENT, len(site.vocabulary)):
        with pytest.raises(IndexError):
            site.pairs.compute(one, np.array([row]))
