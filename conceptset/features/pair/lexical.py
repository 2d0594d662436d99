"""How alike two concepts' names are."""

from typing import Any

import numpy as np
import pyarrow.compute as pc
from rapidfuzz import fuzz
from rapidfuzz.distance import Indel, Jaro, JaroWinkler, Levenshtein
from rapidfuzz.process import cpdist

from conceptset.arrays import Floats, Rows
from conceptset.vocabulary.concepts import Vocabulary

#: Each measure, and what its result is divided by.
MEASURES: dict[str, tuple[Any, int]] = {
    "levenshtein_distance": (Levenshtein.distance, 1),
    "levenshtein_ratio": (Indel.normalized_similarity, 1),
    "jaro": (Jaro.similarity, 1),
    "jaro_winkler": (JaroWinkler.similarity, 1),
    "partial_ratio": (fuzz.partial_ratio, 100),
}
NAMES = tuple(MEASURES)
#: The CDM's limit for a name.
MAX_LETTERS = 255


class Lexical:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._names = vocabulary.concepts["concept_name"]

    def fill(self, left: Rows, right: Rows, out: Floats) -> None:
        rows, places = np.unique([left, right], return_inverse=True)
        names = pc.utf8_slice_codeunits(pc.utf8_lower(self._names.take(rows)), 0, MAX_LETTERS)
        texts, places = names.to_numpy(), places.reshape(2, -1)
        first, second = texts[places].tolist()
        for column, (scorer, scale) in enumerate(MEASURES.values()):
            out[:, column] = cpdist(first, second, scorer=scorer, dtype=np.float64) / scale
        out[(texts == "")[places].any(axis=0)] = np.nan
