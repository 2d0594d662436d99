"""What the library includes and excludes, as evidence about a new set."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np

from conceptset.arrays import (
    ABSENT,
    Flags,
    Floats,
    Ints,
    Links,
    Numbers,
    Rows,
    among,
    distinct,
    map_array,
    positions_in,
    save_arrays,
)
from conceptset.model.candidates import Candidates
from conceptset.model.evidence import Evidence
from conceptset.model.examples import KnownSet
from conceptset.model.grouped import group_max

#: A set that drops more branches than this lists its concepts, and says little about any one.
TELLING_DROPS = 3


@dataclass(frozen=True)
class Memory:
    """Links lead from a concept or a word to the library's sets, by position."""

    including: Links
    dropping: Links
    #: By the words that a kept or dropped branch adds to its parents' names.
    keeping_word: Links
    dropping_word: Links
    family: Ints
    size: Ints
    #: How much a set's drops count.
    drop_weight: Floats

    @classmethod
    def of(cls, evidence: Evidence, sets: Sequence[KnownSet], family: Ints) -> Self:
        vocabulary, words = evidence.vocabulary, len(evidence.names.words.rarity)
        kept, cut, dropped = [], [], []
        for known in sets:
            children = vocabulary.children.union(known.members)
            is_kept = among(known.members, children)
            kept.append(children[is_kept])
            cut.append(children[~is_kept & vocabulary.is_valid[children]])
            dropped.append(np.setdiff1d(vocabulary.descendants.union(cut[-1]), known.members))
        return cls(
            including=_to_sets([known.members for known in sets], len(vocabulary)),
            dropping=_to_sets(dropped, len(vocabulary)),
            keeping_word=_to_sets([distinct(own_words(evidence, r)[1]) for r in kept], words),
            dropping_word=_to_sets([distinct(own_words(evidence, r)[1]) for r in cut], words),
            family=family,
            size=np.array([len(known.members) for known in sets], int),
            drop_weight=np.array([TELLING_DROPS / max(len(rows), TELLING_DROPS) for rows in cut]),
        )

    @classmethod
    def open(cls, folder: Path) -> Self:
        parts: list[Any] = [
            (Links.open if f.type is Links else map_array)(folder, f.name) for f in fields(cls)
        ]
        return cls(*parts)

    def save(self, folder: Path) -> None:
        for name, part in vars(self).items():
            if isinstance(part, Links):
                part.save(folder, name)
            else:
                save_arrays(folder, **{name: part})

    def features(
        self, candidates: Candidates, words: tuple[Ints, Ints], visible: Flags
    ) -> dict[str, Numbers]:
        """From the `visible` sets alone. A family has one vote, however many versions it has."""
        size = len(candidates)
        votes = visible / np.bincount(self.family)[self.family]
        included, including = self.including.pairs(candidates.rows)
        dropped, dropping = self.dropping.pairs(candidates.rows)
        shared = np.bincount(including, candidates.is_inside[included], len(votes))
        overlap = visible * shared / np.sqrt(self.size * candidates.is_inside.sum())

        def word_votes(links: Links, weights: Floats) -> Numbers:
            owners, sets = links.pairs(words[1])
            return np.bincount(owners, weights[sets], len(words[1]))

        against = word_votes(self.dropping_word, votes * self.drop_weight)
        drop_rate = against / (against + word_votes(self.keeping_word, votes) + 2)
        return {
            "library_includes": np.bincount(included, votes[including], size),
            "library_overlap": group_max(included, overlap[including], size),
            "library_drops": np.bincount(dropped, (votes * self.drop_weight)[dropping], size),
            "library_drops_word": group_max(words[0], drop_rate, size),
        }


def own_words(evidence: Evidence, rows: Rows) -> tuple[Ints, Ints]:
    """The words of each name that no parent's name has: the concept's position, and the word."""
    index = evidence.names.words
    owners, words = index.name_words(rows)
    children, parents = evidence.vocabulary.parents.pairs(rows)
    edges, parent_words = index.name_words(parents)
    inherited = distinct(children[edges] << 32 | parent_words)
    is_own = positions_in(inherited, owners << 32 | words) == ABSENT
    return owners[is_own], words[is_own]


def _to_sets(by_set: list[Ints], size: int) -> Links:
    return Links.from_lists(by_set).reversed(size)
