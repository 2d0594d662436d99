"""How often two concepts meet in one person: 2 |A and B| / (|A| + |B|), in each window."""

from pathlib import Path

import numpy as np

from conceptset.arrays import ABSENT, Floats, Ints, Rows, map_array, save_arrays
from conceptset.counts import WINDOWS, Counts
from conceptset.kernels import kernel
from conceptset.vocabulary.concepts import Vocabulary

DICE_WINDOWS = ("visit", "days_60", "days_180", "days_360", "lifetime")
NAMES = tuple(f"dice_{window}" for window in DICE_WINDOWS)
_COLUMNS = tuple(WINDOWS.index(window) for window in DICE_WINDOWS)


def build_stand_ins(vocabulary: Vocabulary, counts: Counts, folder: Path) -> None:
    """A recorded concept speaks for itself; for any other, its most recorded descendant does.

    Adding up the descendants would count a person once for each of them.
    """
    recorded = np.flatnonzero(counts.paired_persons)
    recorded = recorded[np.argsort(-counts.paired_persons[recorded].astype(int), kind="stable")]
    owners, above = vocabulary.ancestors.pairs(recorded)
    groups, first = np.unique(above, return_index=True)
    stand_ins = np.full(len(vocabulary), ABSENT, np.int32)
    stand_ins[groups] = recorded[owners[first]]
    stand_ins[recorded] = recorded
    save_arrays(folder, stand_ins=stand_ins)


class Cooccurrence:
    def __init__(self, counts: Counts, folder: Path) -> None:
        self._counts = counts
        #: The recorded concept whose counts each concept uses, or ABSENT.
        self.stand_ins: Rows = map_array(folder, "stand_ins")

    def fill(self, left: Rows, right: Rows, out: Floats) -> None:
        counts, partners = self._counts, self._counts.partners
        _dice(
            partners.starts,
            partners.targets,
            counts.pair_persons,
            counts.paired_persons,
            self.stand_ins[left],
            self.stand_ins[right],
            out,
        )


@kernel(error_model="numpy")
def _dice(
    starts: Ints, targets: Rows, together: Ints, persons: Ints, left: Rows, right: Rows, out: Floats
) -> None:
    for pair in range(len(left)):
        a, b = left[pair], right[pair]
        for feature in range(len(_COLUMNS)):
            out[pair, feature] = 1 if a == b != ABSENT else np.nan
        if a == b or min(a, b) == ABSENT:
            continue
        # Either concept lists the other, and the shorter list is the quicker to search.
        if starts[a + 1] - starts[a] > starts[b + 1] - starts[b]:
            a, b = b, a
        slot = starts[a]
        remaining = starts[a + 1] - slot
        while remaining > 1:
            half = remaining // 2
            slot += half * (targets[slot + half] <= b)
            remaining -= half
        if remaining and targets[slot] == b:
            for feature in range(len(_COLUMNS)):
                shared = together[slot, _COLUMNS[feature]]
                out[pair, feature] = 2 * shared / (persons[a] + persons[b]) if shared else np.nan
