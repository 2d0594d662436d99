"""The trained model: one forest for a branch's entry into a set, one for keeping a descendant."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from conceptset.arrays import Flags, Floats
from conceptset.model.candidates import Candidates
from conceptset.model.case import Case, as_matrix
from conceptset.model.forest import Forest
from conceptset.model.growth import Growth
from conceptset.model.memory import Memory


@dataclass(frozen=True)
class Scores:
    """Log odds for each candidate, and how far each feature moved them."""

    features: dict[str, Floats]
    entry: Floats
    entry_moves: Floats
    keep: Floats
    keep_moves: Floats

    def growth(self, candidates: Candidates) -> Growth:
        return Growth.from_log_odds(candidates, self.entry, self.keep)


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
        return Scores(features, *self.entry.explain(matrix), *self.keep.explain(matrix))
