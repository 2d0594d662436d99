"""Reductions of values by the position that owns them."""

import numpy as np

from conceptset.arrays import Floats, Ints, Numbers


def group_max(owners: Ints, values: Numbers, size: int, empty: float = 0.0) -> Floats:
    best = np.full(size, -np.inf, np.float32)
    np.maximum.at(best, owners, values.astype(np.float32, copy=False))
    best[best == -np.inf] = empty
    return best


def group_mean(owners: Ints, values: Numbers, size: int, empty: float = np.nan) -> Floats:
    counts = np.bincount(owners, minlength=size)
    return np.where(counts, np.bincount(owners, values, size) / np.maximum(counts, 1), empty)
