"""The pair study's four figures, and its curves, for one model on one split."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import roc_curve

from conceptset.arrays import Flags, Floats

METRICS = ("auroc", "auprc", "max_f1", "precision_at_k")
RECALLS = np.linspace(0.02, 1, 50)


@dataclass(frozen=True)
class PairMetrics:
    metrics: dict[str, float]
    #: At each of RECALLS.
    precisions: Floats


def score_pairs(labels: Flags, predictions: Floats) -> PairMetrics:
    """AUPRC is average precision, and k is half the positives.

    Where k falls among tied predictions, precision is its mean over the ways to break the tie.
    """
    positives = labels.sum()
    false_rate, recall, _ = roc_curve(labels, predictions, drop_intermediate=False)
    found = recall * positives
    taken = found + false_rate * (len(labels) - positives)
    precision = found[1:] / taken[1:]
    k = max(positives // 2, 1)
    values = (
        np.trapezoid(recall, false_rate),
        np.diff(recall) @ precision,
        (2 * found / (taken + positives)).max(),
        np.interp(k, taken, found) / k,
    )
    metrics = dict(zip(METRICS, map(float, values), strict=True))
    return PairMetrics(metrics, precision[np.searchsorted(recall[1:], RECALLS)])
