"""Proposals for library sets from models that learnt nothing from their families."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from conceptset.arrays import NO_ROWS, Rows
from conceptset.proposal.decision import Decision, decide
from conceptset.training.examples import SetExample
from conceptset.training.labelled import TrainingQuery
from conceptset.training.trainer import Trainer


@dataclass(frozen=True)
class HeldOut:
    example: SetExample
    family: int
    #: The habit to beat: the seeds and their descendants. A name gets its set's first seed.
    subtree: Rows
    #: None if the name was refused.
    decision: Decision | None

    @property
    def members(self) -> Rows:
        return self.decision.sets["balanced"] if self.decision else NO_ROWS


def hold_out(
    trainer: Trainer,
    queries: Sequence[TrainingQuery],
    folds: int,
    seed: int,
    task: str | None = None,
) -> Iterator[HeldOut]:
    """One for each of `queries`. If all are of one `task`, saying so spares the other's forests."""
    indexes = trainer.indexes
    fold_of_family = np.random.default_rng(seed).permutation(trainer.families) % folds
    for fold in range(folds):
        hidden = set(np.flatnonzero(fold_of_family == fold).tolist())
        model = trainer.fit(hidden, task)
        for each in (each for each in queries if each.family in hidden):
            example, pool = each.example, trainer.labelled(each).pool
            seeds = example.seeds if len(example.seeds) else example.truth.tops[:1]
            decision = decide(indexes, model, pool, each.answers) if pool else None
            yield HeldOut(example, each.family, indexes.vocabulary.subtree(seeds), decision)


def f1(proposed: Rows, true: Rows) -> float:
    return 2 * len(np.intersect1d(proposed, true, assume_unique=True)) / (len(proposed) + len(true))
