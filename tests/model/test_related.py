import numpy as np
import pytest

from conceptset.arrays import ABSENT, Links, save_arrays
from conceptset.model.related import LABELS, MAX_RECOMMENDED, SUPPORTING_LINKS, Related
from tests.vocabularies import random_vocabulary


@pytest.mark.parametrize("size", [0, 1, 3, 150])
def test_the_companions_are_those_with_most_support_outside_the_set(tmp_path, size):
    vocabulary, random = random_vocabulary(tmp_path, size, 600), np.random.default_rng(size)
    links = Links.from_distinct_pairs(*random.integers(600, size=(2, 5000)), len(vocabulary))
    scores = (random.integers(1, 9, len(links.targets)) / 8).astype(np.float32)
    labels = random.integers(len(LABELS), size=len(scores), dtype=np.int8)
    links.save(tmp_path / "related", "related")
    save_arrays(tmp_path / "related", scores=scores, labels=labels)
    rows = random.integers(300, 600, size)

    outside = [slot for slot in links.slots(np.unique(rows))[1] if links.targets[slot] not in rows]
    support, label = {}, {}
    for slot in sorted(outside, key=lambda slot: -scores[slot])[:SUPPORTING_LINKS]:
        if not set(rows) & set(vocabulary.ancestors.of(found := links.targets[slot])):
            support[found] = support.get(found, 0) + scores[slot]
            label.setdefault(found, LABELS[labels[slot]])
    best = sorted(support, key=lambda row: (-support[row], row))[:MAX_RECOMMENDED]

    given = np.concatenate([rows, [ABSENT], rows[:1]])
    assert len(best) or not size
    assert Related(vocabulary, tmp_path / "related").recommend(given) == [
        (row, label[row]) for row in best
    ]
