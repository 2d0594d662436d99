"""A set of rows inside a kernel: an array whose length is a power of two, ABSENT where empty."""

import numpy as np

from conceptset.arrays import ABSENT, Rows
from conceptset.kernels import kernel


@kernel()
def slot_for(table: Rows, row: int) -> np.uint64:
    """The slot that holds `row`, or the empty one where it would go."""
    mask = np.uint64(len(table) - 1)
    slot = np.uint64(row * 0x9E3779B1 >> 16) & mask
    # One product instead of two tests, the first of which the processor could not predict.
    while np.int64(table[slot] - row) * np.int64(table[slot] - ABSENT):
        slot = (slot + np.uint64(1)) & mask
    return slot
