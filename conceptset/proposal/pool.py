"""A reading with its candidates and their features: what the model learns from, or scores."""

from dataclasses import dataclass

import numpy as np

from conceptset.arrays import Flags, Floats, Ints
from conceptset.features.candidate.candidates import Candidates
from conceptset.features.indexes import SiteIndexes
from conceptset.features.table import COLUMNS, describe
from conceptset.proposal.candidates import gather
from conceptset.proposal.request import Answers
from conceptset.reading.limits import barring
from conceptset.reading.reading import Reading


@dataclass(frozen=True)
class CandidatePool:
    reading: Reading
    candidates: Candidates
    #: A row for each candidate, and a column for each feature of the table.
    features: Floats
    #: For each candidate, the limit that bars it, or ABSENT.
    barred_by: Ints

    def feature(self, name: str) -> Floats:
        return self.features[:, COLUMNS[name]]


def build_pool(
    indexes: SiteIndexes, reading: Reading, answers: Answers, visible: Flags | None = None
) -> CandidatePool:
    """`visible` marks the library sets that may be consulted; by default, all."""
    visible = np.ones(len(indexes.library.sets), bool) if visible is None else visible
    candidates = gather(indexes, reading, answers)
    features = describe(indexes, reading, candidates, visible)
    return CandidatePool(reading, candidates, features, barring(indexes, reading, candidates.rows))
