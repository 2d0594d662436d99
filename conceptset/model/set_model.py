"""The trained model: one forest for a branch's entry into a set, one for keeping a descendant."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from conceptset.arrays import Flags, Floats
from conceptset.model.case import Case, as_matrix
from conceptset.model.forest import Forest
from conceptset.model.memory import Memory

#: The log odds of a concept under a dropped parent. Library sets keep few of those.
RESCUE = -3.2


@dataclass(frozen=True)
class Scores:
    """Log odds for each candidate, and how far each feature moved them."""

    features: dict[str, Floats]
    #: One column for each state of a candidate's parents.
    log_odds: Floats
    entry_moves: Floats
    keep_moves: Floats


@dataclass(frozen=True)
class SetModel:
    entry: Forest
    keep: Forest
    memory: Memory
    #: Domains of which it has seen sets, and those among them of which people built enough.
    known_domains: list[str]
    calibrated_domains: list[str]

    @classmethod
    def open(cls, folder: Path) -> Self:
        forests = Forest.open(folder / "entry"), Forest.open(folder / "keep")
        domains = json.loads((folder / "domains.json").read_bytes())
        return cls(*forests, Memory.open(folder / "memory"), *domains)

    def save(self, folder: Path) -> None:
        self.entry.save(folder / "entry")
        self.keep.save(folder / "keep")
        self.memory.save(folder / "memory")
        domains = [self.known_domains, self.calibrated_domains]
        (folder / "domains.json").write_text(json.dumps(domains), "utf-8")

    def score(self, case: Case, visible: Flags) -> Scores:
        """`visible` marks the library sets that may be consulted."""
        features = case.with_library(self.memory, visible)
        matrix = as_matrix(features)
        (entry, entry_moves), (keep, keep_moves) = (
            self.entry.explain(matrix),
            self.keep.explain(matrix),
        )
        log_odds = np.column_stack([entry, keep, np.full(len(entry), RESCUE)])
        return Scores(features, log_odds, entry_moves, keep_moves)
