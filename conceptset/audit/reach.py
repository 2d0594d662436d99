"""Findings about records that a set cannot reach."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from conceptset.arrays import Rows, among
from conceptset.audit.concepts import describe
from conceptset.audit.findings import Finding, adding, label
from conceptset.formats.imported import ImportedSet
from conceptset.search.tokens import terms_of
from conceptset.store.snapshot import Snapshot

if TYPE_CHECKING:
    from conceptset.reading.reading import Reading

#: Of the site's unmapped codes, so many of the most recorded are compared with a set.
MAX_UNMAPPED = 2_000
#: A code with one of these words names a condition that the person need not have.
NOT_THE_CONDITION = "history family screening suspected exposure contact risk vaccination carrier"


def finds_nobody(snapshot: Snapshot, members: Rows) -> Iterator[Finding]:
    if snapshot.counts.total_persons and snapshot.total_records(members) is None:
        threshold = snapshot.counts.threshold
        message = f"No concept of the set has records of {threshold} or more persons here."
        yield Finding("no_records", None, message)


def wrong_domains(snapshot: Snapshot, concept_set: ImportedSet, rows: Rows) -> Iterator[Finding]:
    """`rows` are the standard concepts that the set stands for."""
    domains = snapshot.vocabulary.domains
    for domain in concept_set.criteria if len(rows) else ():
        if not domains.among(rows, [domain]).any():
            held = " and ".join(sorted(set(domains.of(rows))))
            message = f"A {domain} criterion of the cohort uses it, but its concepts are of {held}."
            yield Finding("wrong_domain", None, f"{message} That criterion finds nothing.")


def unmapped_nearby(snapshot: Snapshot, reading: "Reading", members: Rows) -> Iterator[Finding]:
    """Recorded codes that map to nothing, and are named like the set or lie beside its codes."""
    vocabulary, records = snapshot.vocabulary, snapshot.counts.records
    rows = np.flatnonzero(records)
    rows = rows[~vocabulary.is_standard[rows] & (vocabulary.maps_to.degrees(rows) == 0)]
    rows = rows[~among(members, rows)]
    rows = rows[np.argsort(-records[rows].astype(int), kind="stable")[:MAX_UNMAPPED]]

    def categories(codes: Rows) -> list[tuple[str, str]]:
        stems = (code.partition(".")[0] for code in vocabulary.codes(codes))
        return list(zip(vocabulary.vocabularies.of(codes), stems, strict=True))

    # A category is the set's if most of its concepts are.
    index = snapshot.names.categories
    held, counts = np.unique(index.of_concept.pairs(members)[1], return_counts=True)
    table = index.table.take(held[2 * counts > index.concepts.degrees(held)])
    own = set(zip(table["vocabulary"].to_pylist(), table["code"].to_pylist(), strict=True))
    names = {terms for sense in reading.rivals if sense.is_exact for terms in sense.labels}
    names = set(filter(None, names | {reading.name.terms}))
    [apart] = terms_of(NOT_THE_CONDITION)
    is_near = [
        category in own or any(name <= terms and not (terms - name) & apart for name in names)
        for category, terms in zip(categories(rows), terms_of(*vocabulary.names(rows)), strict=True)
    ]
    for code in describe(snapshot, rows[np.array(is_near, bool)]):
        message = (
            f"{code.vocabulary}:{code.code}, {label(code)}, has {code.records:,} records here "
            "and maps to no standard concept, so the set misses them."
        )
        yield Finding("unmapped_nearby", code.concept_id, message, [code], [adding(code)])
