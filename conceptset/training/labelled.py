"""A library's sets as candidate pools with known answers, and the decisions that those hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from conceptset.arrays import Flags, Floats, Ints, among
from conceptset.errors import NotFoundError
from conceptset.features.indexes import SiteIndexes
from conceptset.proposal.growth import MEMBER, true_parent_states
from conceptset.proposal.pool import CandidatePool, build_pool
from conceptset.proposal.request import Answers
from conceptset.reading.reader import Asked, Reader
from conceptset.training.examples import KnownSet, SetExample, examples_of
from conceptset.training.families import TWIN_OVERLAP, overlaps

TASK_WEIGHTS = {"grow": 1.0, "name": 1.0, "complete": 0.5, "other seed": 0.4, "unnamed": 0.4}
#: Outsiders for which little speaks are sampled, and weighted up.
WELL_RETRIEVED, LEAST_SAMPLED = 0.03, 0.04
#: No pool gives more decisions of one kind than about this.
MAX_DECISIONS = 200


@dataclass(frozen=True)
class TrainingQuery:
    example: SetExample
    weight: float
    family: int
    #: The library sets that it may consult: not its own, nor any that is nearly the same.
    visible: Flags

    @property
    def asked(self) -> Asked:
        return Asked(self.example.name, self.example.seeds)

    @property
    def answers(self) -> Answers:
        return Answers(included=self.example.seeds)


@dataclass(frozen=True)
class Decisions:
    """One row for each decision, so that a branch is one example, however large it is."""

    features: Floats
    labels: Flags
    weights: Floats

    @classmethod
    def joined(cls, parts: Sequence["Decisions"]) -> "Decisions":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def has_both_labels(self) -> bool:
        return bool(min(self.labels.sum(), (~self.labels).sum()) >= 5)


@dataclass(frozen=True)
class LabelledPool:
    query: TrainingQuery
    #: None if its name was refused.
    pool: CandidatePool | None

    @property
    def is_member(self) -> Flags:
        assert self.pool is not None
        return among(self.query.example.truth.members, self.pool.candidates.rows)

    def decisions(self, parents: int) -> Decisions:
        """Those about the concepts whose parents are in that state."""
        assert self.pool is not None
        pool, candidates, is_member = self.pool, self.pool.candidates, self.is_member
        states: Ints = true_parent_states(candidates, is_member)
        asked = (states == parents) & ~candidates.is_given
        support = np.maximum(
            candidates.retrieval / WELL_RETRIEVED, 5 * pool.feature("sense_precision")
        )
        is_telling = ~is_member if parents == MEMBER else is_member
        chance = np.where(is_telling | (parents == MEMBER), 1, np.clip(support, LEAST_SAMPLED, 1))
        for group in (asked & is_telling, asked & ~is_telling):
            chance[group] *= min(MAX_DECISIONS / max(chance[group].sum(), 1), 1)
        asked &= np.random.default_rng(len(candidates)).random(len(asked)) < chance
        # A decision counts by its share of the set, so that a long list drowns out no short one.
        size = np.maximum(pool.feature("expected_size")[asked], 3)
        share = np.minimum(pool.feature("branch_size")[asked] / size, 1)
        weights = 3 * self.query.weight * share**0.5 / chance[asked]
        return Decisions(pool.features[asked], is_member[asked], weights)


def training_queries(sets: Sequence[KnownSet], family: Ints, seed: int) -> Iterator[TrainingQuery]:
    """Each of a family's many versions counts for less."""
    twins, random = overlaps(sets) >= TWIN_OVERLAP, np.random.default_rng(seed)
    versions = np.bincount(family)[family]
    for position, known in enumerate(sets):
        visible = ~twins[[position]].toarray()[0]
        for example in examples_of(known, random):
            weight = TASK_WEIGHTS[example.task] * known.weight / versions[position] ** 0.25
            yield TrainingQuery(example, weight, int(family[position]), visible)


def label_pool(indexes: SiteIndexes, reader: Reader, query: TrainingQuery) -> LabelledPool:
    try:
        reading = reader.read(query.asked, query.visible)
    except NotFoundError:
        return LabelledPool(query, None)
    return LabelledPool(query, build_pool(indexes, reading, query.answers, query.visible))
