"""Edits that would give a drifted set its meaning back, and the making of any edit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from conceptset.arrays import ABSENT, NO_ROWS, Ints, Rows, among, distinct
from conceptset.audit.concepts import Concept, describe, describe_each, known_rows
from conceptset.audit.findings import Edit, label, labels
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.editing import with_concepts, without_concepts
from conceptset.vocabulary.expression import Item, expand
from conceptset.vocabulary.relations import replacements


@dataclass(slots=True)
class Repair:
    """`concepts` take the place of the item `concept_id`, or are added to make up for it."""

    action: Literal["replace", "add"]
    concept_id: int
    concepts: list[Concept]
    message: str
    edit: Edit = field(init=False)

    def __post_init__(self) -> None:
        ids = [concept.concept_id for concept in self.concepts]
        self.edit = Edit(self.action, self.message.removesuffix("."), ids, self.concept_id)


def edited(
    vocabulary: Vocabulary, items: Sequence[Item], edits: Sequence[Edit]
) -> tuple[Item, ...]:
    """The items with the edits made: first the replacements, then `add`, then `drop`."""
    heirs = {(it.concept_id, it.excluded): it.ids for it in edits if it.action == "replace"}
    present, result = set(items), []
    for item in items:
        ids = heirs.get((item.concept_id, item.excluded), heirs.get((item.concept_id, None)))
        if ids is None or ids == [item.concept_id]:
            result.append(item)
            continue
        new = [each for heir in ids if (each := replace(item, concept_id=heir)) not in present]
        present.update(new)
        result += new

    def rows(action: str) -> Rows:
        found = vocabulary.rows([each for it in edits if it.action == action for each in it.ids])
        return distinct(found[found != ABSENT])

    return without_concepts(
        vocabulary, with_concepts(vocabulary, result, rows("add")), rows("drop")
    )


def propose_repairs(
    old: Snapshot, new: Snapshot, items: Sequence[Item], retired: Ints, dropped: Ints
) -> list[Repair]:
    if not retired.size and not dropped.size:
        return []
    listed = np.intersect1d(retired, [item.concept_id for item in items])
    repairs = [
        Repair(
            "replace", concept.concept_id, heirs, f"Replace {label(concept)} with {labels(heirs)}."
        )
        for concept, heirs in _heirs(old, new, known_rows(new, listed), NO_ROWS)
    ]
    decided = expand(new.vocabulary, edited(new.vocabulary, items, [it.edit for it in repairs]))
    lost = np.setdiff1d(np.concatenate([retired, dropped]), listed)
    for concept, heirs in _heirs(old, new, known_rows(new, lost), decided):
        reason = "which left the set's branches" if heirs == [concept] else f"for {label(concept)}"
        repairs.append(Repair("add", concept.concept_id, heirs, f"Add {labels(heirs)}, {reason}."))
    return repairs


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
