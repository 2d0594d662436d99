"""The 21 features of a pair of concepts. Each is symmetric, and NaN where it is unknown."""

from pathlib import Path

import numpy as np

from conceptset.arrays import ABSENT, Floats, Rows, distinct
from conceptset.counts import Counts
from conceptset.features.pair import cooccurrence, embedding, lexical, semantic
from conceptset.vocabulary.concepts import Vocabulary

FEATURE_GROUPS: dict[str, tuple[str, ...]] = {
    "lexical": lexical.NAMES,
    "cooccurrence": cooccurrence.NAMES,
    "embedding": embedding.NAMES,
    "semantic": semantic.NAMES,
}
FEATURE_NAMES = tuple(name for names in FEATURE_GROUPS.values() for name in names)
GROUP_COLUMNS = {
    group: slice(FEATURE_NAMES.index(names[0]), FEATURE_NAMES.index(names[-1]) + 1)
    for group, names in FEATURE_GROUPS.items()
}

#: Pairs computed at a time, so that working memory does not grow with the batch.
CHUNK = 16_384


def build_pair_evidence(vocabulary: Vocabulary, counts: Counts, folder: Path, seed: int) -> None:
    """Write what `PairFeatures` maps. One seed always gives the same files."""
    cooccurrence.build_stand_ins(vocabulary, counts, folder)
    embedding.build_embeddings(vocabulary, counts, folder, seed)
    semantic.build_hierarchy_measures(vocabulary, folder)


class PairFeatures:
    """Holds only read-only memory maps, so threads can share it."""

    def __init__(self, vocabulary: Vocabulary, counts: Counts, folder: Path) -> None:
        self._size = len(vocabulary)
        self.lexical = lexical.Lexical(vocabulary)
        self.cooccurrence = cooccurrence.Cooccurrence(counts, folder)
        self.embedding = embedding.Embedding(folder)
        self.semantic = semantic.Semantic(vocabulary, folder)

    def compute(self, left_rows: Rows, right_rows: Rows) -> Floats:
        """A row of FEATURE_NAMES for each pair. Quickest when equal left rows are adjacent."""
        if len(left_rows) != len(right_rows):
            raise ValueError("Pairs need as many left rows as right rows.")
        features = np.empty((len(left_rows), len(FEATURE_NAMES)), np.float32)
        for start in range(0, len(features), CHUNK):
            chunk = slice(start, start + CHUNK)
            left, right = self._checked(left_rows[chunk]), self._checked(right_rows[chunk])
            self.lexical.fill(left, right, features[chunk, GROUP_COLUMNS["lexical"]])
            self.cooccurrence.fill(left, right, features[chunk, GROUP_COLUMNS["cooccurrence"]])
            self.embedding.fill(left, right, features[chunk, GROUP_COLUMNS["embedding"]])
            self.semantic.fill(left, right, features[chunk, GROUP_COLUMNS["semantic"]])
        return features

    def neighbours(self, rows: Rows, k: int) -> Rows:
        """The `k` (at most 32) nearest concepts to each row in each space, within its domain.

        The answer is distinct and ascending. An unrecorded grouping concept has the neighbours of
        its most recorded descendant.
        """
        recorded = distinct(self.cooccurrence.stand_ins[rows])
        return self.embedding.nearest(recorded[recorded != ABSENT], k)

    def _checked(self, rows: Rows) -> Rows:
        """The kernels test no bounds, and are compiled anew for each kind of array."""
        checked = np.array(rows, np.int64)
        if checked.min() < 0 or checked.max() >= self._size:
            raise IndexError("A pair names a row outside the vocabulary.")
        return checked
