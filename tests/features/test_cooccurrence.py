import math

import pytest

from conceptset.features.pair import cooccurrence
from tests.features.sites import invent_site

ASTHMA, WHEEZE, GOUT, RARE, LUNG, COUGH = range(1, 7)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return invent_site(
        tmp_path_factory.mktemp("cooccurrence"),
        dict.fromkeys(range(1, 7), "Any name"),
        [(ASTHMA, LUNG), (COUGH, LUNG)],
        persons={ASTHMA: 330, WHEEZE: 110, GOUT: 110, COUGH: 22},
        together={(ASTHMA, WHEEZE): (11, 22, 33, 44, 55, 66), (ASTHMA, GOUT): (0, 0, 0, 0, 11, 11)},
    )


@pytest.mark.parametrize(
    ("window", "persons"),
    [("visit", 11), ("days_60", 22), ("days_180", 33), ("days_360", 44), ("lifetime", 66)],
)
def test_worked_example(site, window, persons):
    assert site.features(ASTHMA, WHEEZE)[f"dice_{window}"] == pytest.approx(2 * persons / 440)


def test_a_suppressed_window_is_missing_and_the_others_stay(site):
    features = site.features(ASTHMA, GOUT)
    assert math.isnan(features["dice_days_360"])
    assert features["dice_lifetime"] == pytest.approx(22 / 440)


@pytest.mark.parametrize("pair", [(WHEEZE, GOUT), (ASTHMA, RARE), (RARE, RARE), (COUGH, GOUT)])
def test_a_pair_with_no_count_is_missing(site, pair):
    assert all(math.isnan(site.features(*pair)[name]) for name in cooccurrence.NAMES)


def test_an_unrecorded_group_has_the_counts_of_its_commonest_descendant(site):
    assert site.features(LUNG, WHEEZE)["dice_visit"] == pytest.approx(22 / 440)
