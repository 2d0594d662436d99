"""What a new snapshot changed in each saved and library set. Nothing here changes a set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from conceptset.arrays import ABSENT, Flags, Ints, among, distinct
from conceptset.audit.concepts import Concept, describe, known_rows
from conceptset.audit.findings import Edit
from conceptset.audit.frames import Tabular, columns_of, frame
from conceptset.audit.repairs import Repair, edited, propose_repairs
from conceptset.audit.sources import library_addresses, saved_id
from conceptset.formats.imported import counted
from conceptset.formats.write.atlas import expression_json
from conceptset.store.snapshot import Snapshot
from conceptset.store.snapshots import Store
from conceptset.vocabulary.expression import ConceptSet, resolve

if TYPE_CHECKING:
    from pandas import DataFrame

    from conceptset.store.saved.sets import SavedSet

Kind = Literal[
    "retired",
    "dropped",
    "added",
    "moved_domain",
    "code_dropped",
    "code_added",
    "no_longer_recorded",
    "newly_recorded",
]
_OF_DATA = ("no_longer_recorded", "newly_recorded")


@dataclass(slots=True)
class Change:
    """One concept, old beside new: null in a snapshot that lacks it."""

    concept_id: int
    old: Concept | None
    new: Concept | None


@dataclass(slots=True)
class Changes:
    """`records` sums each concept's larger count. `concepts` may be fewer than `total`."""

    kind: Kind
    total: int
    records: int | None
    concepts: list[Change]


@dataclass(slots=True)
class SetDrift:
    """`set_id` and `version` are a saved set's, `address` and `source` a library set's.

    `repaired` is its expression after `repairs`. `keep_out` would drop what has joined it.
    """

    name: str
    set_id: int | None
    version: int | None
    old_vocabulary: str
    old_concepts: int
    new_concepts: int
    old_records: int | None
    new_records: int | None
    changes: list[Changes]
    repairs: list[Repair]
    repaired: dict[str, Any] | None
    keep_out: Edit | None
    address: str | None = None
    source: str | None = None


@dataclass(slots=True, repr=False)
class Drift(Tabular):
    """`sets` holds those that changed, with changes of vocabulary first."""

    old_snapshot: str
    new_snapshot: str
    old_vocabulary: str
    new_vocabulary: str
    checked: int
    sets: list[SetDrift]
    threshold: int

    def to_frame(self) -> "DataFrame":
        """A row for each changed concept of each set, old beside new."""
        groups = [(each.name, changes) for each in self.sets for changes in each.changes]
        changed = [change for _, changes in groups for change in changes.concepts]
        columns: dict[str, list[Any]] = {
            "set": [name for name, changes in groups for _ in changes.concepts],
            "change": [changes.kind for _, changes in groups for _ in changes.concepts],
            "concept_id": [change.concept_id for change in changed],
        }
        for age, concepts in columns_of(changed, ["old", "new"]).items():
            details = columns_of(concepts, ["name", "domain", "standard", "valid", "records"])
            columns |= {f"{age}_{name}": column for name, column in details.items()}
        return frame(columns)


def drift(
    store: Store,
    new: Snapshot,
    saved: "Sequence[SavedSet]",
    since: str | None = None,
    limit: int | None = None,
) -> Drift:
    """Compares with the snapshot `since` or, by default, with the one that was current before.

    By default a saved set is compared with what it held when it was saved, so that its drift stays
    in the report until a person saves it again.
    """
    opened, present = cache(store.open), store.ids()
    old = opened(since or _id_before(store, new.id) or new.id)
    reports = []
    for each in saved:
        own = opened(each.snapshot) if each.snapshot in present and not since else old
        as_saved = None if since else (np.array(each.members, np.int64), each.vocabulary_version)
        report = set_drift(own, new, ConceptSet(each.name, each.items), limit, as_saved)
        report.set_id, report.version = each.set_id, each.version
        reports.append(report)
    for found, address in zip(new.library, library_addresses(new.library), strict=True):
        if saved_id(found) is None:
            report = set_drift(old, new, found, limit)
            reports.append(replace(report, address=address, source=found.source))
    return Drift(
        old_snapshot=old.id,
        new_snapshot=new.id,
        old_vocabulary=old.vocabulary.version,
        new_vocabulary=new.vocabulary.version,
        checked=len(reports),
        sets=sorted((report for report in reports if report.changes), key=_gravity),
        threshold=new.counts.threshold,
    )


def _id_before(store: Store, snapshot_id: str) -> str | None:
    current = store.current_id()
    if snapshot_id == current:
        return store.previous_id()
    older = [each for each in store.ids() if each < snapshot_id]
    return current if current in older else max(older, default=None)


def _gravity(report: SetDrift) -> tuple[bool, int]:
    records = [each.records or 0 for each in report.changes if each.kind not in _OF_DATA]
    return not records, -sum(records)


def set_drift(
    old: Snapshot,
    new: Snapshot,
    concept_set: ConceptSet,
    limit: int | None = None,
    as_saved: tuple[Ints, str] | None = None,
) -> SetDrift:
    """`as_saved` gives the ids that the set resolved to, and in which vocabulary version."""
    before, old_version = as_saved or (_member_ids(old, concept_set), old.vocabulary.version)
    after = _member_ids(new, concept_set)
    changed = _changed_ids(old, new, concept_set, before, after, old_version)
    repairs = propose_repairs(old, new, concept_set.items, changed["retired"], changed["dropped"])
    items = (
        edited(new.vocabulary, concept_set.items, [it.edit for it in repairs]) if repairs else ()
    )
    added = changed["added"].tolist()
    keep_out = Edit("drop", f"Keep out the {counted(len(added), 'concept')} that joined", added)
    return SetDrift(
        name=concept_set.name,
        set_id=None,
        version=None,
        old_vocabulary=old_version,
        old_concepts=len(before),
        new_concepts=len(after),
        old_records=old.total_records(known_rows(old, before)),
        new_records=new.total_records(known_rows(new, after)),
        changes=[_changes(old, new, kind, ids, limit) for kind, ids in changed.items() if ids.size],
        repairs=repairs,
        repaired=expression_json(new.vocabulary, items) if repairs else None,
        keep_out=keep_out if added else None,
    )


def _member_ids(snapshot: Snapshot, concept_set: ConceptSet) -> Ints:
    return snapshot.vocabulary.ids[resolve(snapshot.vocabulary, concept_set.items)]


def _changed_ids(
    old: Snapshot, new: Snapshot, concept_set: ConceptSet, before: Ints, after: Ints, version: str
) -> dict[Kind, Ints]:
    listed = np.array([item.concept_id for item in concept_set.items], np.int64)
    ids = distinct(np.concatenate([before, after, listed]))
    was_in, is_in = among(before, ids), among(after, ids)
    old_rows, new_rows = old.vocabulary.rows(ids), new.vocabulary.rows(ids)
    in_both = (old_rows != ABSENT) & (new_rows != ABSENT)

    def lost(was: Flags, now: Flags) -> Flags:
        return in_both & was[old_rows] & ~now[new_rows]

    retired = lost(old.vocabulary.is_valid, new.vocabulary.is_valid)
    retired |= lost(old.vocabulary.is_standard, new.vocabulary.is_standard)
    # Where the snapshot that a set was saved in is pruned, `old` may be too late to tell.
    is_unseen = (was_in & ~is_in) | (version != old.vocabulary.version)
    retired |= is_unseen & in_both & ~new.vocabulary.is_valid[new_rows]
    retired &= was_in | among(distinct(listed), ids)

    stayed = was_in & is_in & in_both & ~retired
    names = {name: code for code, name in enumerate(new.vocabulary.domains.names)}
    as_new = np.array([names.get(name, ABSENT) for name in old.vocabulary.domains.names])
    moved = as_new[old.vocabulary.domains.codes[old_rows]] != new.vocabulary.domains.codes[new_rows]
    had, has = old.counts.records[old_rows] > 0, new.counts.records[new_rows] > 0
    old_codes, new_codes = _code_ids(old, before), _code_ids(new, after)
    return {
        "retired": ids[retired],
        "dropped": ids[was_in & ~is_in & ~retired],
        "added": ids[is_in & ~was_in],
        "moved_domain": ids[stayed & moved],
        "code_dropped": _outside(old_codes, new_codes, ids),
        "code_added": _outside(new_codes, old_codes, ids),
        "no_longer_recorded": ids[stayed & had & ~has],
        "newly_recorded": ids[stayed & has & ~had],
    }


def _code_ids(snapshot: Snapshot, member_ids: Ints) -> Ints:
    vocabulary = snapshot.vocabulary
    return vocabulary.ids[vocabulary.mapped_from.union(known_rows(snapshot, member_ids))]


def _outside(ids: Ints, *others: Ints) -> Ints:
    for ascending in others:
        ids = ids[~among(ascending, ids)]
    return ids


def _changes(old: Snapshot, new: Snapshot, kind: Kind, ids: Ints, limit: int | None) -> Changes:
    records = np.maximum(_records(old, ids), _records(new, ids))
    shown = ids[np.argsort(-records, kind="stable")[:limit]]
    concepts = map(Change, shown.tolist(), _described(old, shown), _described(new, shown))
    return Changes(kind, len(ids), int(records.sum()) or None, list(concepts))


def _records(snapshot: Snapshot, ids: Ints) -> Ints:
    rows = snapshot.vocabulary.rows(ids)
    return np.where(rows == ABSENT, 0, snapshot.counts.records[rows]).astype(np.int64)


def _described(snapshot: Snapshot, ids: Ints) -> list[Concept | None]:
    known = {each.concept_id: each for each in describe(snapshot, known_rows(snapshot, ids))}
    return [known.get(concept_id) for concept_id in ids.tolist()]
