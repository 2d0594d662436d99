"""A reading with its candidates and their features: what the model learns from, or scores."""

from dataclasses import dataclass

import numpy as np

from conceptset.arrays import Flags, Floats, Ints
from conceptset.features.candidate.candidates import Candidates
from conceptset.features.evidence import Evidence
from conceptset.features.table import COLUMNS, describe
from conceptset.proposal.candidates import gather
from conceptset.proposal.request import Answers
from conceptset.reading.limits import barring
from conceptset.reading.reading import Reading


@dataclass(frozen=True)
class Case:
    reading: Reading
    candidates: Candidates
    #: A row for each candidate, and a column for each feature of the table.
    features: Floats
    #: For each candidate, the limit that bars it, or ABSENT.
    barred_by: Ints

    def feature(self, name: str) -> Floats:
        return self.features[:, COLUMNS[name]]


def open_case(
    evidence: Evidence, reading: Reading, answers: Answers, visible: Flags | None = None
) -> Case:
    """`visible` marks the library sets that may be consulted; by default, all."""
    visible = np.ones(len(evidence.library.sets), bool) if visible is None else visible
    candidates = gather(evidence, reading, answers)
    features = describe(evidence, reading, candidates, visible)
    return Case(reading, candidates, features, barring(evidence, reading, candidates.rows))
