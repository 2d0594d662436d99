"""What becomes of source codes, and of their records, when standard concepts take their place."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from conceptset.arrays import Rows, among, distinct
from conceptset.audit.concepts import count_text
from conceptset.formats.imported import ImportedSet, as_imported, counted, some
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import ConceptSet, resolve
from conceptset.vocabulary.relations import needs_value
from conceptset.vocabulary.shortest import shortest_expression


def standardized(vocabulary: Vocabulary, rows: Rows) -> tuple[Rows, Rows]:
    """The rows with each source code replaced by what it maps to, and the codes so replaced."""
    is_code = ~vocabulary.is_standard[rows] & (vocabulary.maps_to.degrees(rows) > 0)
    is_code &= ~needs_value(vocabulary, rows)
    targets = vocabulary.maps_to.union(rows[is_code])
    return distinct(np.concatenate([rows[~is_code], targets])), rows[is_code]


def dragged_in(snapshot: Snapshot, members: Rows) -> Rows:
    """Other recorded codes that map to a concept which only the members' own codes bring in."""
    vocabulary = snapshot.vocabulary
    standard = standardized(vocabulary, members)[0]
    others = vocabulary.mapped_from.union(standard[~among(members, standard)])
    others = others[~among(members, others) & ~vocabulary.is_standard[others]]
    return others[snapshot.counts.records[others] > 0]


def as_standard(snapshot: Snapshot, concept_set: ConceptSet) -> ImportedSet:
    """A short expression with the source codes mapped. Its notes say what that changes."""
    vocabulary = snapshot.vocabulary
    members = resolve(vocabulary, concept_set.items)
    items = shortest_expression(vocabulary, standardized(vocabulary, members)[0])
    return replace(as_imported(concept_set), items=items, notes=tuple(_notes(snapshot, members)))


def _notes(snapshot: Snapshot, members: Rows) -> Iterator[str]:
    vocabulary, counts = snapshot.vocabulary, snapshot.counts
    standard, mapped = standardized(vocabulary, members)

    def listed(codes: Rows) -> str:
        codes = codes[np.argsort(-counts.records[codes].astype(int), kind="stable")]
        records = count_text(int(counts.records[codes].sum()), counts.threshold)
        first = some(vocabulary.codes(codes))
        return f"{counted(len(codes), 'code')} with {records} records ({first})"

    stranded = standard[~vocabulary.is_standard[standard] & ~vocabulary.is_classification[standard]]
    if len(stranded):
        yield f"No standard concept stands for {listed(stranded)}. They stay as source codes."
    if len(split := mapped[vocabulary.maps_to.degrees(mapped) > 1]):
        yield f"Several concepts, of which any one now counts, stand for {listed(split)}."
    if len(others := dragged_in(snapshot, members)):
        yield f"The standard concepts also take in {listed(others)}."
