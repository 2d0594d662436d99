"""How close two concepts are in the hierarchy.

IC(c) = -log p(c), where p(c) is the share of all concepts that lie at or under c. The MICA is the
common ancestor of highest IC. Concepts with no common ancestor have no MICA, so the measures built
on it are missing.
"""

from pathlib import Path

import numpy as np

from conceptset.arrays import ABSENT, Floats, Ints, Rows, map_array, save_arrays
from conceptset.hashing import slot_for
from conceptset.kernels import kernel
from conceptset.vocabulary.concepts import Vocabulary

NAMES = (
    "is_ancestor",
    "mica_ic",
    "wu_palmer",
    "lin",
    "jiang_conrath",
    "relevance",
    "information_coefficient",
    "graph_ic",
)

#: One pass finds all depths if ancestry is transitive. Real tables are not quite, and may loop.
MAX_PASSES = 8


def build_hierarchy_measures(vocabulary: Vocabulary, folder: Path) -> None:
    ancestors = vocabulary.ancestors
    ic = np.log(len(vocabulary) / np.diff(vocabulary.descendants.starts)).astype(np.float32)
    top_down = np.argsort(np.diff(ancestors.starts), kind="stable")
    depths, ancestor_ic = _descend(ancestors.starts, ancestors.targets, ic, top_down)
    save_arrays(folder, ic=ic, depths=depths, ancestor_ic=ancestor_ic)


class Semantic:
    def __init__(self, vocabulary: Vocabulary, folder: Path) -> None:
        self._ancestors = vocabulary.ancestors
        self.ic: Floats = map_array(folder, "ic")
        #: The number of concepts on the longest path from a root down to the concept.
        self.depths: Ints = map_array(folder, "depths")
        self._ancestor_ic: Floats = map_array(folder, "ancestor_ic")

    def fill(self, left: Rows, right: Rows, out: Floats) -> None:
        starts, targets = self._ancestors.starts, self._ancestors.targets
        _compare(starts, targets, self.ic, self.depths, self._ancestor_ic, left, right, out)


@kernel()
def _descend(starts: Ints, targets: Rows, ic: Floats, top_down: Rows) -> tuple[Ints, Floats]:
    """Each concept's depth, and the summed IC of its ancestors."""
    depths, ancestor_ic = np.zeros(len(ic), np.int32), np.zeros(len(ic))
    for _ in range(MAX_PASSES):
        settled = True
        for row in top_down:
            deepest, total = 0, 0.0
            for ancestor in targets[starts[row] : starts[row + 1]]:
                deepest = max(deepest, depths[ancestor] if ancestor != row else 0)
                total += ic[ancestor]
            settled &= depths[row] == deepest + 1
            depths[row], ancestor_ic[row] = deepest + 1, total
        if settled:
            break
    return depths, ancestor_ic


@kernel(error_model="numpy")
def _compare(
    starts: Ints,
    targets: Rows,
    ic: Floats,
    depths: Ints,
    ancestor_ic: Floats,
    left: Rows,
    right: Rows,
    out: Floats,
) -> None:
    # The left concept's ancestors stay in a sparse hash table while that concept repeats.
    most = 0
    for a in left:
        most = max(most, starts[a + 1] - starts[a])
    table = np.full(32 << int(np.log2(most + 1)), ABSENT, np.int32)
    table_ic, table_depths = np.zeros(len(table), np.float32), np.zeros(len(table), np.int32)
    used, held = np.empty(most, np.uint64), 0

    for pair in range(len(left)):
        a, b = left[pair], right[pair]
        if pair == 0 or a != left[pair - 1]:
            for slot in used[:held]:
                table[slot], table_ic[slot], table_depths[slot] = ABSENT, 0, 0
            held = starts[a + 1] - starts[a]
            for position in range(held):
                ancestor = targets[starts[a] + position]
                used[position] = slot = slot_for(table, ancestor)
                table[slot] = ancestor
                table_ic[slot], table_depths[slot] = ic[ancestor], depths[ancestor]

        # An ancestor that is not shared finds an empty slot, whose zeros change nothing.
        shared_ic, mica, deepest, related = 0.0, np.float32(0), 0, False
        for link in range(np.uint64(starts[b]), np.uint64(starts[b + 1])):
            slot = slot_for(table, targets[link])
            shared_ic += table_ic[slot]
            mica = max(mica, table_ic[slot])
            deepest = max(deepest, table_depths[slot])
            related |= targets[link] == a

        if not deepest:
            mica = np.float32(np.nan)
        both = ic[a] + ic[b]
        lin = 2 * mica / both
        out[pair, 0] = related | (table[slot_for(table, b)] == b)
        out[pair, 1] = mica
        out[pair, 2] = 2 * deepest / (depths[a] + depths[b]) if deepest else np.nan
        out[pair, 3] = lin
        out[pair, 4] = 1 / (1 + both - 2 * mica)
        out[pair, 5] = lin * (1 - np.exp(-mica))
        out[pair, 6] = lin * (1 - 1 / (1 + mica))
        out[pair, 7] = shared_ic / (ancestor_ic[a] + ancestor_ic[b] - shared_ic)
