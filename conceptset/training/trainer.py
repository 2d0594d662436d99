"""Corrects the shipped model by a site's library."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from conceptset.features.indexes import SiteIndexes
from conceptset.features.table import DIRECTIONS
from conceptset.model.forest import Forest
from conceptset.model.set_model import (
    PRIOR,
    Forests,
    SetModel,
    open_sense_forests,
    save_sense_forests,
)
from conceptset.progress import track
from conceptset.proposal.growth import MEMBER, OUT_OF_REACH
from conceptset.proposal.scores import domain_of, forests_for, task_of
from conceptset.reading.reader import Reader
from conceptset.reading.weighing import SENSE_FEATURES
from conceptset.training.boosting import correct
from conceptset.training.examples import KnownSet
from conceptset.training.labelled import (
    Decisions,
    LabelledPool,
    TrainingQuery,
    label_pool,
    training_queries,
)

#: Of a larger library, a sample of this many sets is learnt from. All of it serves as evidence.
MAX_SETS = 400
#: With fewer families than this in a domain, the library can't show how its sets are built.
MIN_FAMILIES = 10


@dataclass(frozen=True)
class Prior:
    """What was learnt from published code lists, and ships with the package."""

    senses: dict[str, Forest]
    sets: SetModel

    @classmethod
    def open(cls, folder: Path = PRIOR) -> Self:
        return cls(
            open_sense_forests(folder, list(SENSE_FEATURES)),
            SetModel.open(folder, list(DIRECTIONS)),
        )

    def save(self, folder: Path) -> None:
        save_sense_forests(self.senses, folder, list(SENSE_FEATURES))
        self.sets.save(folder, list(DIRECTIONS))


class Trainer:
    """Holds what every model of one site shares, so that folds differ in their families alone."""

    def __init__(
        self, indexes: SiteIndexes, sets: Sequence[KnownSet], prior: Prior, seed: int
    ) -> None:
        """`sets` are those of `indexes.library`."""
        self.indexes, self._prior, self._seed = indexes, prior, seed
        self.reader = Reader(indexes, prior.senses)
        self.queries = list(training_queries(sets, indexes.library.family, seed))
        self.families = len(np.unique(indexes.library.family))
        # Weighted sampling without replacement, by the largest keys.
        keys = np.random.default_rng(seed).random(len(sets)) ** (
            1 / np.array([max(s.weight, 1e-3) for s in sets])
        )
        sampled = {id(sets[position]) for position in np.argsort(-keys)[:MAX_SETS]}
        chosen = [
            each
            for each in self.queries
            if id(each.example.truth) in sampled and self.families >= MIN_FAMILIES
        ]
        self.labelled_pools = [
            label_pool(indexes, self.reader, each)
            for each in track(chosen, "Learning from the library")
        ]
        self._labelled_of = {id(labelled.query): labelled for labelled in self.labelled_pools}

    def labelled(self, query: TrainingQuery) -> LabelledPool:
        return self._labelled_of.get(id(query)) or label_pool(self.indexes, self.reader, query)

    def fit(self, hidden: Collection[int] = (), only: str | None = None) -> SetModel:
        """A model that has learnt nothing from the `hidden` families; for `only` one of TASKS."""
        vocabulary, shipped = self.indexes.vocabulary, self._prior.sets
        groups = defaultdict(list)
        for labelled in self.labelled_pools:
            if labelled.pool and labelled.query.family not in hidden:
                reading = labelled.pool.reading
                groups[domain_of(vocabulary, reading), task_of(reading)].append((labelled, reading))
        forests = dict(shipped.forests)
        for (domain, task), group in groups.items():
            labelled_pools, readings = zip(*group, strict=True)
            families = {each.query.family for each in labelled_pools}
            if only in (None, task) and len(families) >= MIN_FAMILIES:
                start = forests_for(vocabulary, shipped, readings[0])
                forests[domain, task] = Forests(
                    self._corrected(start.entry, labelled_pools, OUT_OF_REACH),
                    self._corrected(start.keep, labelled_pools, MEMBER),
                )
        return SetModel(forests)

    def _corrected(
        self, forest: Forest, labelled_pools: Sequence[LabelledPool], parents: int
    ) -> Forest:
        decisions = Decisions.joined([each.decisions(parents) for each in labelled_pools])
        return correct(forest, decisions, parents, self._seed)
