import numpy as np
import pytest

from conceptset.arrays import Links, among, distinct, positions_in


@pytest.mark.parametrize("count", [0, 50, 5_000])
@pytest.mark.parametrize("kinds", [(np.int32, np.int64), (np.int64, np.int32)])
def test_among_and_positions_in_equal_a_dictionary(count, kinds):
    random = np.random.default_rng(count)
    held = distinct(random.integers(9_000, size=count // 2)).astype(kinds[0])
    values = random.integers(-1, 10_000, size=count).astype(kinds[1])
    places = {value: place for place, value in enumerate(held.tolist())}
    assert among(held, values).tolist() == [value in places for value in values.tolist()]
    assert positions_in(held, values).tolist() == [places.get(v, -1) for v in values.tolist()]


def test_links_reverse():
    links = Links.from_lists([np.array([2, 0]), np.empty(0, int), np.array([2])]).reversed(4)
    assert [links.of(row).tolist() for row in range(4)] == [[0], [], [0, 2], []]


@pytest.mark.parametrize("at_once", [1, 7, 50])
def test_a_union_is_the_same_in_blocks(monkeypatch, at_once):
    monkeypatch.setattr("conceptset.arrays.LINKS_AT_ONCE", at_once)
    random = np.random.default_rng(at_once)
    lists = [distinct(random.integers(99, size=size)) for size in random.integers(20, size=30)]
    links = Links.from_lists(lists)
    for size in range(30):
        sources = random.integers(30, size=size)
        assert links.union(sources).tolist() == sorted({t for s in sources for t in lists[s]})
