"""The library's sets as evidence: by their names, and by what they include and exclude."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from conceptset.arrays import (
    ABSENT,
    Floats,
    Ints,
    Links,
    Rows,
    among,
    distinct,
    map_array,
    positions_in,
    save_arrays,
)
from conceptset.search.meaning import Encoded
from conceptset.search.named_sets import NamedSet, NamedSets, build_named_sets
from conceptset.search.names import NameIndex
from conceptset.vocabulary.concepts import Vocabulary

#: A set that drops more branches than this lists its concepts, and says little about any one.
TELLING_DROPS = 3


class LibraryIndex:
    """Links lead from a concept or a term to the sets, by position."""

    def __init__(self, folder: Path) -> None:
        self.sets = NamedSets(folder)
        self.including = Links.open(folder, "including")
        self.dropping = Links.open(folder, "dropping")
        #: By the terms that a kept or dropped branch adds to its parents' names.
        self.keeping_term = Links.open(folder, "keeping_term")
        self.dropping_term = Links.open(folder, "dropping_term")
        #: Versions of one phenotype share a family, and one vote.
        self.family: Ints = map_array(folder, "family")
        #: How much a set's drops count.
        self.drop_weight: Floats = map_array(folder, "drop_weight")


def build_library_index(
    vocabulary: Vocabulary,
    names: NameIndex,
    sets: Sequence[NamedSet],
    family: Ints,
    folder: Path,
    earlier: Encoded | None = None,
) -> None:
    build_named_sets(vocabulary, names.meaning, sets, folder, earlier)
    kept, cut, dropped = [], [], []
    for each in sets:
        children = vocabulary.children.union(each.members)
        is_kept = among(each.members, children)
        kept.append(children[is_kept])
        cut.append(children[~is_kept & vocabulary.is_valid[children]])
        dropped.append(np.setdiff1d(vocabulary.descendants.union(cut[-1]), each.members))

    def terms(branches: list[Rows]) -> list[Ints]:
        return [distinct(own_terms(vocabulary, names, rows)[1]) for rows in branches]

    for name, by_set, size in (
        ("including", [each.members for each in sets], len(vocabulary)),
        ("dropping", dropped, len(vocabulary)),
        ("keeping_term", terms(kept), len(names.terms.terms)),
        ("dropping_term", terms(cut), len(names.terms.terms)),
    ):
        Links.from_lists(by_set).reversed(size).save(folder, name)
    weights = [TELLING_DROPS / max(len(rows), TELLING_DROPS) for rows in cut]
    save_arrays(folder, family=family, drop_weight=np.array(weights, float))


def own_terms(vocabulary: Vocabulary, names: NameIndex, rows: Rows) -> tuple[Ints, Ints]:
    """The terms of each name that no parent's name has: the concept's position, and the term."""
    owners, terms = names.terms.name_terms(rows)
    children, parents = vocabulary.parents.pairs(rows)
    edges, parent_terms = names.terms.name_terms(parents)
    inherited = distinct(children[edges] << 32 | parent_terms)
    is_own = positions_in(inherited, owners << 32 | terms) == ABSENT
    return owners[is_own], terms[is_own]
