import math
import random

import numpy as np
import pytest

from conceptset.features.pair import lexical
from tests.features.loop import PlainLoop
from tests.features.sites import invent_site

NAMES = {
    1: "Kitten",
    2: "sitting",
    3: "MARTHA",
    4: "marhta",
    5: "ulcer",
    6: "gastric ulcers",
    7: "Sjögren",
    8: "SJOGREN",
    9: "",
    10: "abxyz",
    11: "abcde",
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return invent_site(tmp_path_factory.mktemp("lexical"), NAMES)


@pytest.mark.parametrize(
    ("first", "second", "feature", "expected"),
    [
        pytest.param(1, 2, "levenshtein_distance", 3, id="k to s, e to i, add g"),
        pytest.param(7, 8, "levenshtein_distance", 1, id="an accented letter is one letter"),
        pytest.param(1, 2, "levenshtein_ratio", 2 * 4 / 13, id="ittn is common"),
        pytest.param(3, 4, "jaro", (1 + 1 + 5 / 6) / 3, id="six match, two change places"),
        pytest.param(3, 4, "jaro_winkler", 17 / 18 + 0.3 / 18, id="a prefix of three"),
        pytest.param(10, 11, "jaro_winkler", (0.4 + 0.4 + 1) / 3, id="no bonus under 0.7"),
        pytest.param(5, 6, "partial_ratio", 1, id="one name inside the other"),
        pytest.param(1, 2, "partial_ratio", 2 * 4 / 12, id="kitten against sittin"),
        pytest.param(10, 11, "partial_ratio", 2 * 2 / 7, id="a window over the edge"),
    ],
)
def test_worked_example(site, first, second, feature, expected):
    assert site.features(first, second)[feature] == pytest.approx(expected)


def test_an_empty_name_is_unknown(site):
    assert all(math.isnan(site.features(1, 9)[name]) for name in lexical.NAMES)


@pytest.mark.parametrize("alphabet", ["ab", "abcdefghé ", "a"])
def test_agrees_with_rapidfuzz_at_every_length(tmp_path, alphabet):
    draw = random.Random(alphabet)
    lengths = [1, 1, 2, 2, 3, 254, 255, 255, 300, *draw.choices(range(1, 12), k=25)]
    lengths += draw.choices(range(12, 255), k=12)
    names = {i: "".join(draw.choices(alphabet, k=length)) for i, length in enumerate(lengths, 1)}
    site = invent_site(tmp_path, names)
    left, right = np.indices((len(names), len(names))).reshape(2, -1)
    expected = PlainLoop(site.vocabulary, site.counts, site.pairs.embedding).compute(left, right)
    np.testing.assert_allclose(site.pairs.compute(left, right)[:, :5], expected[:, :5], atol=1e-6)
