"""Each concept's likeliest companions, worked out at night so that ATLAS's lookup is one read."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from conceptset.allowance import check_allowed
from conceptset.arrays import ABSENT, Floats, Ints, Links, Rows, map_array
from conceptset.hashing import slot_for
from conceptset.kernels import kernel
from conceptset.vocabulary.concepts import Vocabulary

#: PHOEBE's labels where it has one. The column that holds them is 20 characters wide.
LABELS = (
    "Ontology-parent",
    "Lexical via standard",
    "Lexical via source",
    "Ontology-sibling",
    "Patient context",
    "Model-labelled list",
    "Similar concept",
)
#: Neither ATLAS shows our order, so the list must be short enough to read whole.
MAX_RECOMMENDED = 30
#: Only so many of the strongest links add up to their companions' support.
SUPPORTING_LINKS = 20 * MAX_RECOMMENDED
TABLE_BATCH = 20_000


class Related:
    def __init__(self, vocabulary: Vocabulary, folder: Path) -> None:
        self._vocabulary = vocabulary
        self._links = Links.open(folder, "related")
        self._scores: Floats = map_array(folder, "scores")
        self._labels: Ints = map_array(folder, "labels")

    def recommend(self, rows: Rows) -> list[tuple[int, str]]:
        """The best companions of all the rows that are not among them or under them."""
        links, above = self._links, self._vocabulary.ancestors
        rows, size = _known(np.sort(np.asarray(rows, np.int64)), links.starts)
        check_allowed(size, "links between concepts")
        slots = _best_slots(
            rows, size, links.starts, links.targets, self._scores, above.starts, above.targets
        )
        labels = map(LABELS.__getitem__, self._labels[slots].tolist())
        return list(zip(links.targets[slots].tolist(), labels, strict=True))

    def table(self) -> Iterator[tuple[Rows, Rows, list[str]]]:
        """Batches of seeds, their companions and the labels."""
        seeds = np.flatnonzero(np.diff(self._links.starts))
        for start in range(0, len(seeds), TABLE_BATCH):
            batch = seeds[start : start + TABLE_BATCH]
            owners, slots = self._links.slots(batch)
            yield (
                batch[owners],
                self._links.targets[slots],
                [LABELS[i] for i in self._labels[slots]],
            )


@kernel()
def _known(ascending: Rows, starts: Ints) -> tuple[Rows, int]:
    """The distinct rows but ABSENT, and how many links they have."""
    rows, count, size, last = np.empty_like(ascending), 0, 0, ABSENT
    for row in ascending:
        if row != last:
            rows[count] = last = row
            count, size = count + 1, size + starts[row + 1] - starts[row]
    return rows[:count], size


@kernel()
def _best_slots(
    rows: Rows,
    size: int,
    starts: Ints,
    targets: Rows,
    scores: Floats,
    ancestor_starts: Ints,
    ancestors: Rows,
) -> Ints:
    """The strongest link to each of the best companions. The ascending rows have `size` links."""
    given = np.full(8 << int(np.log2(len(rows) + 1)), ABSENT, np.int32)
    for row in rows:
        given[slot_for(given, row)] = row
    slots, keys, count = np.empty(size, np.int64), np.empty(size), 0
    for row in rows:
        for slot in range(starts[row], starts[row + 1]):
            if given[slot_for(given, targets[slot])] == ABSENT:
                slots[count], keys[count] = slot, -scores[slot]
                count += 1
    slots = slots[np.argsort(keys[:count], kind="mergesort")[:SUPPORTING_LINKS]]
    for at in range(len(slots)):
        keys[at] = targets[slots[at]]
    slots = slots[np.argsort(keys[: len(slots)], kind="mergesort")]

    # Each companion's links now stand together, and its first gathers their support.
    keys, first = np.zeros(len(slots)), 0
    for at in range(len(slots)):
        first = first if targets[slots[at]] == targets[slots[first]] else at
        keys[first] -= scores[slots[at]]
    best, count = np.empty(MAX_RECOMMENDED, np.int64), 0
    for place in np.argsort(keys, kind="mergesort"):
        if keys[place] >= 0 or count == len(best):
            break
        found = targets[slots[place]]
        for ancestor in ancestors[ancestor_starts[found] : ancestor_starts[found + 1]]:
            if given[slot_for(given, ancestor)] != ABSENT:
                break
        else:
            best[count] = slots[place]
            count += 1
    return best[:count]
