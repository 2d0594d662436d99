import math
from math import log

import pytest

from tests.features.sites import invent_site

DISEASE, LUNG, HEART, ASTHMA, COUGH, CHILD_ASTHMA, ANGINA, STRAY = range(1, 9)
IS_A = [
    (LUNG, DISEASE),
    (HEART, DISEASE),
    (ASTHMA, LUNG),
    (COUGH, LUNG),
    (CHILD_ASTHMA, ASTHMA),
    (CHILD_ASTHMA, DISEASE),
    (ANGINA, HEART),
]
# Of the eight concepts, seven lie at or under disease, four under lung and two under asthma.
IC_DISEASE, IC_LUNG, IC_ASTHMA, IC_LEAF = log(8 / 7), log(8 / 4), log(8 / 2), log(8)
LIN = 2 * IC_LUNG / (IC_ASTHMA + IC_LEAF)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    concepts = dict.fromkeys(range(1, 9), "Any name")
    return invent_site(tmp_path_factory.mktemp("semantic"), concepts, IS_A)


@pytest.mark.parametrize(
    ("feature", "expected"),
    [
        ("is_ancestor", 0),
        ("mica_ic", IC_LUNG),
        ("wu_palmer", 2 * 2 / (3 + 3)),
        ("lin", 0.4),
        ("jiang_conrath", 1 / (1 + IC_ASTHMA + IC_LEAF - 2 * IC_LUNG)),
        ("relevance", LIN * (1 - 4 / 8)),
        ("information_coefficient", LIN * (1 - 1 / (1 + IC_LUNG))),
        ("graph_ic", (IC_DISEASE + IC_LUNG) / (IC_DISEASE + IC_LUNG + IC_ASTHMA + IC_LEAF)),
    ],
)
def test_worked_example_of_two_siblings(site, feature, expected):
    assert site.features(ASTHMA, COUGH)[feature] == pytest.approx(expected, rel=1e-5)


def test_ancestry_holds_either_way_round(site):
    assert site.features(LUNG, CHILD_ASTHMA)["is_ancestor"] == 1
    assert site.features(CHILD_ASTHMA, LUNG)["is_ancestor"] == 1


def test_a_short_cut_to_the_root_does_not_make_a_concept_shallow(site):
    assert site.features(ASTHMA, CHILD_ASTHMA)["wu_palmer"] == pytest.approx(2 * 3 / (3 + 4))


def test_without_a_common_ancestor_its_measures_are_missing(site):
    features = site.features(ANGINA, STRAY)
    assert features["is_ancestor"] == features["graph_ic"] == 0
    assert all(math.isnan(features[name]) for name in ("mica_ic", "wu_palmer", "lin", "relevance"))


def test_a_loop_in_the_hierarchy_is_survived(tmp_path):
    site = invent_site(tmp_path, dict.fromkeys([1, 2, 3], "Any name"), [(1, 2), (2, 1)])
    assert site.features(1, 2)["lin"] == pytest.approx(1)
