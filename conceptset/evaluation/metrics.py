"""How good one proposal is, and how sure a mean of many."""

from collections.abc import Sequence

import numpy as np

from conceptset.arrays import Flags, Floats, Ints

RANKING_DEPTH = 200
FIRST_LOOK = 20
#: A query is easy where the seeds and their descendants reach this F1.
EASY_F1 = 0.9
#: Calibration is judged on probabilities from here up, where a reader acts on them.
LEAST_JUDGED = 0.1
BOOTSTRAPS = 1_000

Interval = dict[str, float]


def average_precision(hits: Flags, wanted: int) -> float:
    """Of a ranking's first RANKING_DEPTH, given how many concepts there were to find."""
    hits = hits[:RANKING_DEPTH]
    precisions = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    return float(precisions[hits].sum() / min(wanted, RANKING_DEPTH))


def early_recall(hits: Flags, wanted: int) -> float:
    """The share of the wanted concepts, of FIRST_LOOK at most, among the first FIRST_LOOK."""
    return float(hits[:FIRST_LOOK].sum() / min(wanted, FIRST_LOOK))


def calibration_bins(probabilities: Floats, hits: Flags) -> Floats:
    """For each tenth of probability: the count, the summed probabilities and the hits."""
    judged = probabilities >= LEAST_JUDGED
    bins = np.minimum(probabilities[judged] * 10, 9).astype(int)
    return np.array(
        [np.bincount(bins, w, 10) for w in (None, probabilities[judged], hits[judged])], float
    )


def calibration_error(bins: Floats) -> Floats:
    """The expected calibration error of summed `calibration_bins`, over any leading axes."""
    counts, expected, observed = np.moveaxis(bins, -2, 0)
    return np.abs(expected - observed).sum(axis=-1) / np.maximum(counts.sum(axis=-1), 1)


def resample_families(families: Ints, seed: int) -> Floats:
    """Weights of each query in the real sample (first row) and in bootstraps of whole families."""
    count, labels = len(np.unique(families)), np.unique(families, return_inverse=True)[1]
    draws = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), BOOTSTRAPS)
    return np.vstack([np.ones(len(families)), draws[:, labels]])


def mean_interval(values: Sequence[float] | Floats, weights: Floats) -> Interval | None:
    """The mean of the values that are not NaN, with its 95% interval; None if all are."""
    known = ~np.isnan(values)
    counts = weights @ known
    if not counts[0]:
        return None
    return interval((weights @ np.nan_to_num(values))[counts > 0] / counts[counts > 0])


def interval(estimates: Floats) -> Interval:
    """From the real sample's estimate, followed by the bootstraps'."""
    low, high = np.percentile(estimates, [2.5, 97.5])
    return {
        "mean": round(float(estimates[0]), 4),
        "low": round(float(low), 4),
        "high": round(float(high), 4),
    }
