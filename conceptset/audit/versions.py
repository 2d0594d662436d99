"""A saved set's versions: how two differ, and the next one after an edit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from conceptset.audit.concepts import ConceptList, concept_list, known_rows
from conceptset.audit.findings import Edit
from conceptset.audit.repairs import edited
from conceptset.formats.imported import ImportedSet, lacking_details
from conceptset.store.saved.database import SavedWork
from conceptset.store.saved.sets import Content, SavedSet, add_set, add_version, content_of
from conceptset.store.snapshot import Snapshot

NOTED_EDITS = 10


@dataclass(slots=True)
class Held:
    """What one version held when it was saved and the other did not.

    `only` describes those that today's vocabulary has, and `lacking` gives the ids of the rest.
    """

    version: int
    only: ConceptList
    lacking: list[int]
    items: int


def compare_versions(snapshot: Snapshot, left: SavedSet, right: SavedSet) -> list[Held]:
    def side(own: SavedSet, other: SavedSet) -> Held:
        ids = np.setdiff1d(np.array(own.members, np.int64), np.array(other.members, np.int64))
        rows = known_rows(snapshot, ids)
        lacking = np.setdiff1d(ids, snapshot.vocabulary.ids[rows]).tolist()
        items = len(set(own.items) - set(other.items))
        return Held(own.version, concept_list(snapshot, rows, None), lacking, items)

    return [side(left, right), side(right, left)]


def repaired(snapshot: Snapshot, version: SavedSet, edits: Sequence[Edit]) -> Content:
    """With no edit, the set is accepted as today's vocabulary resolves it."""
    items = edited(snapshot.vocabulary, version.items, edits)
    more = [f"and {len(edits) - NOTED_EDITS:,} more"] * (len(edits) > NOTED_EDITS)
    note = "; ".join([*(edit.label for edit in edits[:NOTED_EDITS]), *more])
    content = content_of(snapshot, version.name, items, version.description, version.work)
    return replace(content, note=note or f"Accepted in vocabulary {content.vocabulary_version}")


def save_repaired(
    snapshot: Snapshot, saved: SavedWork, found: ImportedSet, edits: Sequence[Edit], author: str
) -> SavedSet:
    """A library set is not ours to change, so the edits go to a copy, after one as it is."""
    copy = replace(
        content_of(snapshot, found.name, found.items, found.description),
        details=lacking_details(snapshot.vocabulary, found),
        note=f"As imported from {found.source}",
    )
    with saved.writing() as connection:
        first = add_set(connection, copy, author)
        return add_version(connection, first.set_id, repaired(snapshot, first, edits), author, 1)
