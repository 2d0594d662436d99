"""What a concept is related to, and what stands for it once it is retired."""

from dataclasses import dataclass

import numpy as np

from conceptset.arrays import NO_ROWS, Flags, Ints, Links, Rows, distinct
from conceptset.vocabulary.concepts import Vocabulary

MAPS_TO_VALUE = "Maps to value"
#: SNOMED's defining relations, each with its reverse, as the RELATIONSHIP table names them.
DEFINING = {
    "Has finding site": "Finding site of",
    "Has asso morph": "Asso morph of",
    "Has causative agent": "Causative agent of",
    "Has pathology": "Pathology of",
    "Has method": "Method of",
    "Has proc site": "Proc site of",
    "Has dir proc site": "Dir proc site of",
    "Has dir device": "Dir device of",
}
#: Those that lead from a complication or a history back to its disease.
LEADING_BACK = {
    "Has due to": "Due to of",
    "Occurs after": "Occurs before",
    "Finding asso with": "Asso with finding",
    "Has asso finding": "Asso finding of",
}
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
    One that maps to a concept and a value has none: see `equivalents`. A brand, which maps to
    nothing, has its ingredients.
    """
    found, waiting, seen = [], [int(row)], {int(row)}
    while waiting:
        current = waiting.pop()
        if vocabulary.is_standard[current] and vocabulary.is_valid[current]:
            found.append(current)
            continue
        linked = _outgoing(vocabulary, current)
        if MAPS_TO_VALUE in linked:
            continue
        choices = (set(linked[kind].tolist()) - {current} for kind in _SUCCESSION if kind in linked)
        branded = linked.get("Brand name of", NO_ROWS)
        ingredients = set(branded[vocabulary.classes.among(branded, ["Ingredient"])].tolist())
        successors = next(filter(None, choices), ingredients) - seen
        seen |= successors
        waiting += successors
    return np.array(sorted(found), np.int64)


def needs_value(vocabulary: Vocabulary, rows: Rows) -> Flags:
    """Whose records are stored as a general concept, such as "History of event", and a value."""
    sources = np.flatnonzero(~vocabulary.is_standard[rows])
    found = np.zeros(len(rows), bool)
    found[sources[vocabulary.linked(rows[sources], [MAPS_TO_VALUE])[0]]] = True
    return found


def equivalents(vocabulary: Vocabulary, rows: Rows) -> tuple[Ints, Rows]:
    """The position of a row and a concept that it maps to, where that is its whole meaning."""
    owners, targets = vocabulary.maps_to.pairs(rows)
    is_whole = ~needs_value(vocabulary, rows)[owners]
    return owners[is_whole], targets[is_whole]


def explain_value(vocabulary: Vocabulary, row: int) -> str | None:
    """What to know of a concept that `needs_value`; None for any other."""
    values = vocabulary.linked(np.array([row]), [MAPS_TO_VALUE])[1]
    if not len(values):
        return None
    target, value = (
        " and ".join(map("{} {}".format, vocabulary.ids[rows], vocabulary.names(rows)))
        for rows in (vocabulary.maps_to.of(row), values)
    )
    return (
        f"Its records are stored as {target or 'another concept'} with the value {value}. A cohort "
        "needs either this source concept, or that concept with a criterion on the value."
    )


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
