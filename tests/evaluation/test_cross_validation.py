import numpy as np
import pytest

from conceptset.errors import InputError
from conceptset.evaluation import metrics
from conceptset.evaluation.cross_validation import cross_validate
from conceptset.store.snapshots import Store


def test_ranking_metrics_by_example():
    hits = np.array([True, False, True, *[False] * 20, True])
    assert metrics.average_precision(hits, wanted=4) == pytest.approx((1 + 2 / 3 + 3 / 24) / 4)
    assert metrics.early_recall(hits, wanted=4) == 0.5


def test_calibration_error_by_example():
    bins = metrics.calibration_bins(np.array([0.05, 0.25, 0.25, 0.9]), np.array([1, 0, 0, 1], bool))
    assert metrics.calibration_error(bins) == pytest.approx((0.5 + 0.1) / 3)


def test_copies_within_a_family_do_not_narrow_an_interval():
    values = np.arange(10.0)
    once = metrics.mean_interval(values, metrics.resample_families(np.arange(10), 0))
    copied = metrics.resample_families(np.repeat(np.arange(10), 5), 0)
    assert metrics.mean_interval(np.repeat(values, 5), copied) == once
    assert once["low"] < once["mean"] == 4.5 < once["high"]


def test_a_habit_that_all_families_share_is_found_in_held_out_ones(clinic_store):
    clinic = Store(clinic_store).current()
    result = cross_validate(clinic, folds=3)
    grow = result["tasks"]["grow"]
    assert grow["f1_hard_gain"]["low"] > 0
    assert grow["methods"]["descendants"]["f1"]["mean"] == pytest.approx(0.8, abs=0.01)
    assert (
        result["review"]["conceptset"]["after 20"]["mean"]
        >= grow["methods"]["conceptset"]["f1_hard"]["mean"]
    )
    with pytest.raises(InputError, match="31 distinct phenotypes"):
        cross_validate(clinic, folds=40)
