"""What becomes of source codes, and of their records, when standard concepts take their place."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

import numpy as np

from conceptset.arrays import Flags, Ints, Rows, among, distinct
from conceptset.audit.concepts import ConceptList, concept_list, count_text
from conceptset.counts import shown_counts
from conceptset.formats.imported import ImportedSet, as_imported, counted, some
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import ConceptSet, resolve
from conceptset.vocabulary.relations import equivalents, needs_value
from conceptset.vocabulary.shortest import shortest_expression
from conceptset.vocabulary.source_codes import are_codes

T = TypeVar("T")

#: Of the codes that one code drags in, so many are named.
MAX_NAMED = 10


@dataclass(slots=True)
class SourceCode:
    """A code, and what its translation to standard concepts does. Counts are null if small or 0.

    `partial`: it also maps to a concept outside the set, so it means more than the set does.
    `needs_value`: its target is general, as "History of event" is, and cannot stand for it.
    `dragged_in`: the most recorded of the other codes that its targets bring into the set.
    `records_gained` are those of all such codes; `records_lost` are its own, if no standard
    concept finds them. A code from SOURCE_TO_CONCEPT_MAP has no `concept_id` and is not counted.
    """

    vocabulary: str
    code: str
    name: str
    concept_id: int | None
    records: int | None
    persons: int | None
    valid: bool
    partial: bool
    standard_concept_ids: list[int]
    standard_concept_names: list[str]
    needs_value: bool
    dragged_in: list[str]
    records_gained: int | None
    records_lost: int | None


@dataclass(slots=True)
class Translation:
    """`codes` may be fewer than `total`: those that change most records come first.

    A code that several drag in counts once in `dragged_in` and `records_gained`.
    """

    total: int
    codes: list[SourceCode]
    dragged_in: ConceptList
    records_gained: int | None
    records_lost: int | None
    notes: list[str]


def standardized(vocabulary: Vocabulary, rows: Rows) -> tuple[Rows, Rows]:
    """The rows with each source code replaced by what it maps to, and the codes so replaced."""
    is_code = ~vocabulary.is_standard[rows] & (vocabulary.maps_to.degrees(rows) > 0)
    is_code &= ~needs_value(vocabulary, rows)
    targets = vocabulary.maps_to.union(rows[is_code])
    return distinct(np.concatenate([rows[~is_code], targets])), rows[is_code]


def as_standard(
    snapshot: Snapshot, concept_set: ConceptSet, limit: int | None = 0
) -> tuple[ImportedSet, Translation]:
    """A short expression with the source codes mapped, whose notes say what that changes."""
    vocabulary = snapshot.vocabulary
    members = resolve(vocabulary, concept_set.items)
    items = shortest_expression(vocabulary, standardized(vocabulary, members)[0])
    account = translate(snapshot, members, limit=limit)
    return replace(as_imported(concept_set), items=items, notes=tuple(account.notes)), account


def translate(
    snapshot: Snapshot, members: Rows, codes: Rows | None = None, limit: int | None = None
) -> Translation:
    """The account of `codes`, by default those among the members, against what the set finds."""
    vocabulary, records = snapshot.vocabulary, snapshot.counts.records
    codes = members[are_codes(vocabulary, members)] if codes is None else codes
    owners, targets = equivalents(vocabulary, codes)
    # A code that only maps into the set is not translated, and so brings nothing in.
    is_member = among(members, codes)
    is_new = ~among(members, targets) & is_member[owners]
    outsiders = _outsiders(snapshot, members, distinct(targets[is_new]))
    is_lost = are_codes(vocabulary, codes) & ~_any_of(len(codes), owners)
    is_lost &= ~_maps_into(vocabulary, codes, members)

    @cache
    def dragged(new_targets: tuple[int, ...]) -> tuple[list[str], int]:
        others = vocabulary.mapped_from.union(np.array(new_targets))
        others = _by_records(snapshot, others[among(outsiders, others)])
        named = others[:MAX_NAMED]
        labels = map("{}:{}".format, vocabulary.vocabularies.of(named), vocabulary.codes(named))
        return list(labels), int(records[others].sum())

    is_dragging = is_new & among(vocabulary.maps_to.union(outsiders), targets)
    groups = _grouped(len(codes), owners[is_dragging], targets[is_dragging].tolist())
    drags = [dragged(tuple(group)) if group else ([], 0) for group in groups]
    changed = np.array([gained for _, gained in drags], int) + records[codes] * is_lost
    shown = np.lexsort((-records[codes].astype(int), -changed))[:limit]
    split = codes[(np.bincount(owners, minlength=len(codes)) > 1) & is_member]
    return Translation(
        len(codes),
        _described(snapshot, members, codes[shown], [drags[n] for n in shown], is_lost[shown]),
        concept_list(snapshot, outsiders, limit),
        int(records[outsiders].sum()) or None,
        int(records[codes[is_lost]].sum()) or None,
        list(_notes(snapshot, codes[is_lost], split, outsiders)),
    )


def _outsiders(snapshot: Snapshot, members: Rows, targets: Rows) -> Rows:
    """The recorded codes that map to the targets, and that the set does not find already."""
    vocabulary = snapshot.vocabulary
    others = vocabulary.mapped_from.union(targets)
    others = others[(snapshot.counts.records[others] > 0) & ~vocabulary.is_standard[others]]
    return others[~among(members, others) & ~_maps_into(vocabulary, others, members)]


def _maps_into(vocabulary: Vocabulary, codes: Rows, members: Rows) -> Flags:
    owners, targets = vocabulary.maps_to.pairs(codes)
    return _any_of(len(codes), owners[among(members, targets) & (targets != codes[owners])])


def _any_of(size: int, owners: Ints) -> Flags:
    return np.bincount(owners, minlength=size) > 0


def _grouped(size: int, owners: Ints, values: list[T]) -> list[list[T]]:
    groups: list[list[T]] = [[] for _ in range(size)]
    for owner, value in zip(owners.tolist(), values, strict=True):
        groups[owner].append(value)
    return groups


def _by_records(snapshot: Snapshot, rows: Rows) -> Rows:
    return rows[np.argsort(-snapshot.counts.records[rows].astype(int), kind="stable")]


def _described(
    snapshot: Snapshot,
    members: Rows,
    rows: Rows,
    drags: list[tuple[list[str], int]],
    is_lost: Flags,
) -> list[SourceCode]:
    vocabulary, counts = snapshot.vocabulary, snapshot.counts
    owners, targets = vocabulary.maps_to.pairs(rows)
    is_partial = _any_of(len(rows), owners[~among(members, targets)]) & ~among(members, rows)
    return list(
        map(
            SourceCode,
            vocabulary.vocabularies.of(rows),
            vocabulary.codes(rows),
            vocabulary.names(rows),
            vocabulary.ids[rows].tolist(),
            shown_counts(counts.records[rows]),
            shown_counts(counts.persons[rows]),
            vocabulary.is_valid[rows].tolist(),
            is_partial.tolist(),
            _grouped(len(rows), owners, vocabulary.ids[targets].tolist()),
            _grouped(len(rows), owners, vocabulary.names(targets)),
            needs_value(vocabulary, rows).tolist(),
            [labels for labels, _ in drags],
            [gained or None for _, gained in drags],
            shown_counts(counts.records[rows] * is_lost),
        )
    )


def _notes(snapshot: Snapshot, lost: Rows, split: Rows, outsiders: Rows) -> Iterator[str]:
    def listed(codes: Rows) -> str:
        counts = snapshot.counts
        records = count_text(int(counts.records[codes].sum()), counts.threshold)
        first = some(snapshot.vocabulary.codes(_by_records(snapshot, codes)))
        return f"{counted(len(codes), 'code')} with {records} records ({first})"

    if len(lost):
        yield (
            f"Lost: no standard concept stands for {listed(lost)}. They stay as source codes, "
            "which only a criterion on the source concept finds."
        )
    if len(split):
        yield f"Several concepts, of which any one now counts, stand for {listed(split)}."
    if len(outsiders):
        yield f"Gained: the standard concepts also take in {listed(outsiders)}."
