"""Edits that would give a drifted set its meaning back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from conceptset.arrays import Ints, Rows, among
from conceptset.audit.concepts import Concept, describe, describe_each, known_rows
from conceptset.audit.findings import label, labels
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.expression import Item, expand
from conceptset.vocabulary.relations import replacements


@dataclass(slots=True)
class Repair:
    """`concepts` take the place of the item `concept_id`, or are added to make up for it."""

    action: Literal["replace", "add"]
    concept_id: int
    concepts: list[Concept]
    message: str


def propose_repairs(
    old: Snapshot, new: Snapshot, items: Sequence[Item], retired: Ints, dropped: Ints
) -> tuple[list[Repair], list[Item]]:
    """The repairs, and the items with all of them made."""
    if not retired.size and not dropped.size:
        return [], list(items)
    listed = np.intersect1d(retired, [item.concept_id for item in items])
    replaced = {
        concept.concept_id: Repair(
            "replace", concept.concept_id, heirs, f"Replace {label(concept)} with {labels(heirs)}."
        )
        for concept, heirs in _heirs(old, new, known_rows(new, listed), np.empty(0, np.int64))
    }
    repaired = []
    for item in items:
        if repair := replaced.get(item.concept_id):
            repaired += [replace(item, concept_id=heir.concept_id) for heir in repair.concepts]
        else:
            repaired.append(item)

    lost = np.setdiff1d(np.concatenate([retired, dropped]), listed)
    added = []
    for concept, heirs in _heirs(old, new, known_rows(new, lost), expand(new.vocabulary, repaired)):
        reason = "which left the set's branches" if heirs == [concept] else f"for {label(concept)}"
        added.append(Repair("add", concept.concept_id, heirs, f"Add {labels(heirs)}, {reason}."))
        repaired += [Item(heir.concept_id) for heir in heirs]
    return [*replaced.values(), *added], list(dict.fromkeys(repaired))


def _heirs(
    old: Snapshot, new: Snapshot, rows: Rows, decided: Rows
) -> Iterator[tuple[Concept, list[Concept]]]:
    """Each concept that has successors outside `decided`, with them. A standard one is its own.

    A retired concept is often mapped to its former parent. That is no repair: including the parent
    would widen the set, and excluding it would empty the branch.
    """
    groups = []
    for row, concept_id in zip(rows, new.vocabulary.ids[rows].tolist(), strict=True):
        successors = replacements(new.vocabulary, row)
        above = old.vocabulary.ids[old.vocabulary.ancestors.union(known_rows(old, [concept_id]))]
        is_wider = among(above, new.vocabulary.ids[successors])
        is_open = ~among(decided, successors)
        groups.append(successors[is_open & (~is_wider | (successors == row))])
    pairs = zip(describe(new, rows), describe_each(new, groups), strict=True)
    return ((concept, heirs) for concept, heirs in pairs if heirs)
