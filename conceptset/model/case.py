"""One request with its candidates and their features: what the model learns from, or scores."""

from dataclasses import dataclass

import numpy as np

from conceptset.arrays import Flags, Floats, Ints, Numbers, Rows
from conceptset.model.brief import Brief
from conceptset.model.candidates import Candidates, gather
from conceptset.model.evidence import Evidence
from conceptset.model.exclusions import ruled_out_or_under
from conceptset.model.memory import Memory, own_words
from conceptset.model.name_features import meaning_features, word_features
from conceptset.model.naming import beside_the_subtype, named_outright
from conceptset.model.structure_features import (
    branch_features,
    category_features,
    hierarchy_features,
    pair_features,
    record_features,
)

#: What the trees see for a feature that is unknown. It lies below every known value.
UNKNOWN = -100.0


@dataclass(frozen=True)
class Case:
    brief: Brief
    candidates: Candidates
    #: Features that owe nothing to the library. NaN is unknown.
    features: dict[str, Numbers]
    own_words: tuple[Ints, Ints]
    is_ruled_out: Flags
    is_beside_subtype: Flags
    is_named_outright: Flags

    def with_library(self, memory: Memory, visible: Flags) -> dict[str, Numbers]:
        return self.features | memory.features(self.candidates, self.own_words, visible)


def open_case(evidence: Evidence, brief: Brief, wanted: Rows | None = None) -> Case:
    candidates = gather(evidence, brief, np.empty(0, int) if wanted is None else wanted)
    features: dict[str, Numbers] = {}
    for describe in (
        hierarchy_features,
        category_features,
        record_features,
        word_features,
        meaning_features,
        pair_features,
    ):
        features |= describe(evidence, brief, candidates)
    features |= branch_features(candidates, features)
    features = {name: values.astype(np.float32) for name, values in features.items()}
    return Case(
        brief,
        candidates,
        features,
        own_words(evidence, candidates.rows),
        is_ruled_out=ruled_out_or_under(evidence.vocabulary, brief, candidates.rows),
        is_beside_subtype=beside_the_subtype(candidates, features),
        is_named_outright=named_outright(evidence, brief, candidates),
    )


def as_matrix(features: dict[str, Numbers]) -> Floats:
    matrix = np.array(list(features.values()), np.float32).T.copy()
    matrix[np.isnan(matrix)] = UNKNOWN
    return matrix
