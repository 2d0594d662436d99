"""Each concept's likeliest companions, worked out at night so that ATLAS's lookup is one read."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from conceptset.arrays import Floats, Ints, Links, Rows, among, distinct, map_array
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
TABLE_BATCH = 20_000


class Related:
    def __init__(self, vocabulary: Vocabulary, folder: Path) -> None:
        self._vocabulary = vocabulary
        self._links = Links.open(folder, "related")
        self._scores: Floats = map_array(folder, "scores")
        self._labels: Ints = map_array(folder, "labels")

    def recommend(self, rows: Rows) -> list[tuple[int, str]]:
        """The best companions of all the rows that are not among them or under them."""
        rows = distinct(rows)
        slots = self._links.slots(rows)[1]
        slots = slots[~among(rows, self._links.targets[slots])]
        slots = slots[np.argsort(-self._scores[slots], kind="stable")][: 20 * MAX_RECOMMENDED]
        found, best, places = np.unique(self._links.targets[slots], True, True)
        owners, ancestors = self._vocabulary.ancestors.pairs(found)
        support = np.bincount(places, self._scores[slots], len(found))
        support[owners[among(rows, ancestors)]] = 0
        ranked = np.argsort(-support, kind="stable")[: min(MAX_RECOMMENDED, (support > 0).sum())]
        labels = self._labels[slots[best[ranked]]].tolist()
        return list(zip(found[ranked].tolist(), map(LABELS.__getitem__, labels), strict=True))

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
