"""Concept sets as things to learn from: resolved, and posed as queries."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from rapidfuzz import fuzz, process, utils

from conceptset.arrays import ABSENT, NO_ROWS, Ints, Rows, distinct
from conceptset.formats.imported import as_imported
from conceptset.search.named_sets import NamedSet
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import ConceptSet, resolve
from conceptset.vocabulary.relations import equivalents

Task = Literal["grow", "name", "complete", "other seed", "unnamed"]
#: One file may hold so many sets before each counts for less.
FULL_FILE = 100


@dataclass(frozen=True)
class KnownSet(NamedSet):
    #: Members under no other member: the most used first, and then the closest in name.
    tops: Rows = field(default_factory=NO_ROWS.copy)
    #: The share of its items that this vocabulary has.
    coverage: float = 1.0
    source: str = ""
    weight: float = 1.0


@dataclass(frozen=True)
class SetExample:
    """A query whose right answer is `truth.members`."""

    task: Task
    seeds: Rows
    name: str
    truth: KnownSet


def resolve_library(
    vocabulary: Vocabulary, usage: Ints, library: Sequence[ConceptSet]
) -> list[KnownSet]:
    """A damaged set counts for less, and so does each of a grouper's thousand classes."""
    sets = [resolve_set(vocabulary, usage, each) for each in library]
    sizes = Counter(known.source for known in sets)
    return [
        replace(known, weight=known.coverage**2 * min(FULL_FILE / sizes[known.source], 1) ** 0.9)
        for known in sets
    ]


def resolve_set(vocabulary: Vocabulary, usage: Ints, concept_set: ConceptSet) -> KnownSet:
    """A list of source codes teaches as the standard concepts that it maps to."""
    rows = resolve(vocabulary, concept_set.items)
    is_standard = vocabulary.is_standard[rows]
    members = rows[is_standard] if is_standard.any() else distinct(equivalents(vocabulary, rows)[1])
    tops = vocabulary.tops(members)
    likeness = process.cdist(
        [concept_set.name],
        vocabulary.names(tops),
        scorer=fuzz.token_sort_ratio,
        processor=utils.default_process,
    )[0]
    known = vocabulary.rows([item.concept_id for item in concept_set.items]) != ABSENT
    return KnownSet(
        concept_set.name,
        members,
        tops=tops[np.lexsort((-likeness, -usage[tops].astype(int)))],
        coverage=known.sum() / max(len(known), 1),
        source=as_imported(concept_set).source,
    )


def examples_of(known: KnownSet, random: np.random.Generator) -> Iterator[SetExample]:
    """The ways in which someone might have asked for this set: the usual two, and one other."""
    yield SetExample("grow", known.tops[:1], known.name, known)
    yield SetExample("name", NO_ROWS, known.name, known)
    others = [SetExample("unnamed", known.tops[:1], "", known)]
    if len(known.tops) > 1:
        others.append(
            SetExample("other seed", random.choice(known.tops[1:4], 1), known.name, known)
        )
    if len(known.tops) > 2:
        half = random.choice(known.tops, (len(known.tops) + 1) // 2, replace=False)
        others.append(SetExample("complete", np.sort(half), known.name, known))
    yield others[random.integers(len(others))]
