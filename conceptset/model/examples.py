"""Concept sets as things to learn from: resolved, and posed as queries."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from conceptset.arrays import ABSENT, Rows, among
from conceptset.model.evidence import Evidence
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import ConceptSet, resolve

OTHER_SEEDS = 2


@dataclass(frozen=True)
class KnownSet:
    name: str
    #: The standard concepts that it resolves to.
    members: Rows
    #: Members under no other member, the most used first.
    tops: Rows
    #: The share of its items that this vocabulary has.
    coverage: float = 1.0


@dataclass(frozen=True)
class Example:
    """A query whose right answer is `truth.members`."""

    task: Literal["grow", "complete", "other seed", "unnamed"]
    seeds: Rows
    name: str
    truth: KnownSet


def known_set(evidence: Evidence, name: str, members: Rows, coverage: float = 1.0) -> KnownSet:
    tops = top_members(evidence.vocabulary, members)
    return KnownSet(name, members, tops[np.argsort(-evidence.usage[tops], kind="stable")], coverage)


def top_members(vocabulary: Vocabulary, members: Rows) -> Rows:
    owners, parents = vocabulary.parents.pairs(members)
    is_top = np.ones(len(members), bool)
    is_top[owners[among(members, parents)]] = False
    return members[is_top]


def resolve_set(evidence: Evidence, concept_set: ConceptSet) -> KnownSet:
    """A list of source codes teaches as the standard concepts that it maps to."""
    vocabulary = evidence.vocabulary
    rows = resolve(vocabulary, concept_set.items)
    is_standard = vocabulary.is_standard[rows]
    members = rows[is_standard] if is_standard.any() else vocabulary.maps_to.union(rows)
    known = vocabulary.rows([item.concept_id for item in concept_set.items]) != ABSENT
    return known_set(evidence, concept_set.name, members, known.sum() / max(len(known), 1))


def pose(known: KnownSet, random: np.random.Generator) -> Iterator[Example]:
    """The ways in which someone might have asked for this set."""
    yield Example("grow", known.tops[:1], known.name, known)
    yield Example("unnamed", known.tops[:1], "", known)
    if len(known.tops) > 2:
        half = random.choice(known.tops, (len(known.tops) + 1) // 2, replace=False)
        yield Example("complete", half, known.name, known)
    for seed in known.tops[1 : 1 + OTHER_SEEDS]:
        yield Example("other seed", np.array([seed]), known.name, known)
