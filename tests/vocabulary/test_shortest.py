import itertools
import random

import numpy as np
import pytest

from conceptset.vocabulary.expression import Item, expand, resolve
from conceptset.vocabulary.shortest import optimize, shortest_expression
from tests.vocabularies import concept, invent, random_items, random_vocabulary


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """1 has children 2 to 5; 2 has 20 to 24; 3 has 30 and 31. 6 is retired, 9 a source code."""
    is_a = [(child, 1) for child in (2, 3, 4, 5, 6)]
    is_a += [(child, child // 10) for child in (20, 21, 22, 23, 24, 30, 31)]
    concepts = {i: f"Disorder {i}" for i in {1, *(child for child, _ in is_a)}}
    concepts |= {6: concept("Old", standard=None, invalid="D"), 9: concept("Code", standard=None)}
    return invent(tmp_path_factory.mktemp("tree"), concepts, is_a=is_a, maps=[(9, 4)])


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        ([], []),
        ([4], [Item(4)]),
        ([3, 30, 31], [Item(3, True)]),
        ([20, 21, 22, 23, 24], [Item(i) for i in range(20, 25)]),
        ([1, 2, 4, 5, 20, 21, 22, 23, 24], [Item(1, True), Item(3, True, excluded=True)]),
        ([1, 2, 20, 21, 22, 23], [Item(2, True), Item(1), Item(24, excluded=True)]),
        ([1, 2, 4, 5, 20, 21, 22, 23, 24, 30, 31], [Item(1, True), Item(3, excluded=True)]),
        ([1, 2, 3, 4, 5, 6, 20, 21, 22, 23, 24, 30, 31], [Item(1, True), Item(6)]),
    ],
)
def test_writes_what_a_person_would(tree, ids, expected):
    assert list(shortest_expression(tree, tree.rows(ids))) == expected


def test_a_cycle_is_one_item(tmp_path):
    cycle = invent(tmp_path, {1: "A", 2: "B", 3: "C"}, is_a=[(1, 2), (2, 1), (3, 2)])
    assert shortest_expression(cycle, np.arange(3)) == (Item(1, True),)


@pytest.mark.parametrize("seed", range(6))
def test_resolves_to_exactly_the_rows(tmp_path, seed):
    vocabulary, draw = random_vocabulary(tmp_path, seed), np.random.default_rng(seed)
    for share in np.linspace(0.05, 1, 40):
        rows = np.flatnonzero(draw.random(len(vocabulary)) < share)
        items = shortest_expression(vocabulary, rows)
        assert resolve(vocabulary, items).tolist() == rows.tolist()
        assert len(items) <= len(rows)
        assert {i.concept_id for i in items if not i.excluded} <= set(vocabulary.ids[rows])
        assert shortest_expression(vocabulary, draw.permutation(rows)) == items


@pytest.mark.parametrize("seed", range(3))
def test_passing_over_covered_branches_costs_no_items(tmp_path, seed, monkeypatch):
    vocabulary, draw = random_vocabulary(tmp_path, seed), random.Random(seed)
    sets = [resolve(vocabulary, random_items(vocabulary, draw)) for _ in range(40)]
    usual = sum(len(shortest_expression(vocabulary, rows)) for rows in sets)
    monkeypatch.setattr("conceptset.vocabulary.shortest.MANY_PAIRS", 0)
    written = [shortest_expression(vocabulary, rows) for rows in sets]
    for items, rows in zip(written, sets, strict=True):
        assert resolve(vocabulary, items).tolist() == rows.tolist()
    assert sum(map(len, written)) <= usual


@pytest.mark.parametrize("seed", range(8))
def test_no_expression_is_shorter_in_a_tree(tmp_path, seed):
    draw = random.Random(seed)
    is_a = [(child, draw.randrange(child) // 2) for child in range(1, 11)]
    vocabulary = invent(tmp_path, {i: f"Disorder {i}" for i in range(11)}, is_a=is_a)
    under = [set(vocabulary.descendants.of(row).tolist()) for row in range(11)]

    def length(members, heads):
        covered = set().union(*(under[head] for head in heads))
        outside = covered - members
        hidden = {row for top in outside if under[top] <= outside for row in under[top] - {top}}
        return len(heads) + len(members - covered) + len(outside - hidden)

    for _ in range(20):
        members = set(draw.sample(range(11), draw.randint(4, 10)))
        choices = (heads for n in range(5) for heads in itertools.combinations(members, n))
        shortest = min(length(members, heads) for heads in choices)
        assert len(shortest_expression(vocabulary, np.array(list(members)))) == shortest


@pytest.mark.parametrize("seed", range(6))
def test_optimize_keeps_the_set_in_no_more_items(tmp_path, seed):
    vocabulary, draw = random_vocabulary(tmp_path, seed), random.Random(seed)
    for _ in range(40):
        items = random_items(vocabulary, draw)
        optimized = optimize(vocabulary, items)
        assert resolve(vocabulary, optimized).tolist() == resolve(vocabulary, items).tolist()
        assert len(optimized) <= len(items)
        assert optimize(vocabulary, draw.sample(items, len(items))) == optimized
        included = expand(vocabulary, [item for item in optimized if not item.excluded])
        for item in optimized:
            assert item.concept_id == 10**9 or np.isin(expand(vocabulary, [item]), included).any()


def test_optimize_keeps_the_authors_flags_when_nothing_is_shorter(tree):
    wanted = Item(4, descendants=True, mapped=True)
    assert optimize(tree, [wanted, Item(4), Item(5, excluded=True)]) == (wanted,)


def test_optimize_keeps_what_another_vocabulary_may_have(tree):
    assert optimize(tree, [Item(999, excluded=True), Item(4)]) == (Item(4), Item(999, False, True))


def test_optimize_turns_a_flat_list_into_branches(tree):
    assert optimize(tree, [Item(3), Item(30), Item(31)]) == (Item(3, True),)
