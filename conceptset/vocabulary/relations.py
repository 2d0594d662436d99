"""What a concept is related to, and what stands for it once it is retired."""

from dataclasses import dataclass

import numpy as np

from conceptset.arrays import Ints, Links, Rows, distinct
from conceptset.vocabulary.concepts import Vocabulary

#: From a concept to its successors, surest first.
_SUCCESSION = (
    "Maps to",
    "Concept replaced by",
    "Concept same_as to",
    "Concept alt_to to",
    "Concept poss_eq to",
    "Concept was_a to",
)


@dataclass(frozen=True)
class Relatives:
    """Concepts that stand in one relation to a given concept."""

    name: str
    rows: Rows
    distances: Ints


def replacements(vocabulary: Vocabulary, row: int) -> Rows:
    """The valid standard concepts that stand for this one, by the surest kind of link it has.

    A successor that was retired in its turn is followed. A valid standard concept is its own.
    """
    found, waiting, seen = [], [int(row)], {int(row)}
    while waiting:
        current = waiting.pop()
        if vocabulary.is_standard[current] and vocabulary.is_valid[current]:
            found.append(current)
            continue
        linked = _outgoing(vocabulary, current)
        choices = (set(linked[kind].tolist()) - {current} for kind in _SUCCESSION if kind in linked)
        successors = next(filter(None, choices), set()) - seen
        seen |= successors
        waiting += successors
    return np.array(sorted(found), np.int64)


def related(vocabulary: Vocabulary, row: int) -> list[Relatives]:
    """Direct relationships, ancestors, descendants, and what maps to it or to a descendant."""
    names = dict(zip(vocabulary.relationship_ids, vocabulary.relationship_names, strict=True))
    direct = [
        Relatives(names[kind], rows, np.ones(len(rows), np.int64))
        for kind, rows in _outgoing(vocabulary, row).items()
    ]
    below = descendants(vocabulary, row)
    owners, sources = vocabulary.mapped_from.pairs(below.rows)
    keys = distinct(sources.astype(np.int64) << 16 | below.distances[owners])
    mapped = Relatives(
        f"Has relation to descendant of : {names['Maps to']}", keys >> 16, keys & 0xFFFF
    )
    return [*direct, *lineage(vocabulary, row), mapped]


def lineage(vocabulary: Vocabulary, row: int) -> list[Relatives]:
    """Its ancestors and its descendants, without itself."""
    both = (
        _reached("Has ancestor of", vocabulary.ancestors, vocabulary.ancestor_levels, row),
        _reached("Has descendant of", vocabulary.descendants, vocabulary.descendant_levels, row),
    )
    return [Relatives(r.name, r.rows[r.rows != row], r.distances[r.rows != row]) for r in both]


def descendants(vocabulary: Vocabulary, row: int) -> Relatives:
    """Its descendants, and itself."""
    return _reached("Descendant", vocabulary.descendants, vocabulary.descendant_levels, row)


def _reached(name: str, links: Links, levels: Ints, row: int) -> Relatives:
    return Relatives(name, links.of(row), levels[links.starts[row] : links.starts[row + 1]])


def _outgoing(vocabulary: Vocabulary, row: int) -> dict[str, Rows]:
    """The targets of its relationships, by relationship id."""
    starts, targets = vocabulary.relations.starts, vocabulary.relations.of(row)
    kinds = vocabulary.relation_kinds[starts[row] : starts[row + 1]]
    return {vocabulary.relationship_ids[kind]: targets[kinds == kind] for kind in distinct(kinds)}
