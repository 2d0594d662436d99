import random

import numpy as np
import pytest

from conceptset.vocabulary.editing import with_concepts, without_concepts
from conceptset.vocabulary.expression import Item, expand, resolve
from tests.vocabularies import random_items, random_vocabulary


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("edit", "expected"), [(with_concepts, np.union1d), (without_concepts, np.setdiff1d)]
)
def test_an_edit_moves_just_its_concepts_and_spares_other_items(tmp_path, seed, edit, expected):
    vocabulary, draw = random_vocabulary(tmp_path, seed), random.Random(seed)
    for _ in range(100):
        items = random_items(vocabulary, draw)
        picked = [Item(i, draw.random() < 0.5) for i in draw.sample(vocabulary.ids.tolist(), 2)]
        rows = expand(vocabulary, picked)
        edited = edit(vocabulary, items, rows)
        members = resolve(vocabulary, edited)
        assert members.tolist() == expected(resolve(vocabulary, items), rows).tolist()
        apart = [it for it in items if not np.intersect1d(expand(vocabulary, [it]), rows).size]
        assert set(apart) <= set(edited)
        assert edit(vocabulary, edited, rows) == edited
