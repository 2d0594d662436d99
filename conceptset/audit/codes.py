"""The source codes behind a set, for people who need the ICD list."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from conceptset.arrays import Rows, among, distinct
from conceptset.audit.frames import field_names
from conceptset.counts import shown_counts
from conceptset.errors import InputError
from conceptset.formats.tables import write_csv
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.codes import vocabulary_named
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import ConceptSet, expand, resolve


@dataclass(slots=True)
class SourceCode:
    """`partial`: it also maps to a concept outside the set, so it means more than the set does.

    A code from SOURCE_TO_CONCEPT_MAP has no `concept_id` and is not counted. Other counts are null
    if under the threshold.
    """

    vocabulary: str
    code: str
    name: str
    concept_id: int | None
    records: int | None
    persons: int | None
    valid: bool
    partial: bool


@dataclass(slots=True)
class SourceCodes:
    name: str
    codes: list[SourceCode]
    threshold: int

    def count_cell(self, code: SourceCode, count: int | None) -> int | str:
        return "" if code.concept_id is None else count or f"<{self.threshold}"

    def csv(self) -> bytes:
        rows = (
            (
                *(code.vocabulary, code.code, code.name, code.concept_id),
                *(self.count_cell(code, code.records), self.count_cell(code, code.persons)),
                *(code.valid, code.partial),
            )
            for code in self.codes
        )
        return write_csv([field_names(SourceCode), *rows])


def source_codes(
    snapshot: Snapshot, concept_set: ConceptSet, vocabularies: Sequence[str] | None = None
) -> SourceCodes:
    """Codes that are in the set or map into it, less those it excludes, by vocabulary and code."""
    vocabulary = snapshot.vocabulary
    members = resolve(vocabulary, concept_set.items)
    excluded = expand(vocabulary, [item for item in concept_set.items if item.excluded])
    rows = distinct(np.concatenate([members, vocabulary.mapped_from.union(members)]))
    rows = np.setdiff1d(rows, excluded, assume_unique=True)
    local = list(_local_codes(vocabulary, members))
    if vocabularies:
        # Standard concepts count too here: CPT4 and LOINC are their own source codes.
        wanted = [_named(vocabulary, text) for text in vocabularies]
        rows = rows[vocabulary.vocabularies.among(rows, wanted)]
        local = [code for code in local if code.vocabulary in wanted]
    else:
        rows = rows[~vocabulary.is_standard[rows] & ~vocabulary.is_classification[rows]]
    codes = [*_codes(snapshot, rows, members), *local]
    codes.sort(key=lambda code: (code.vocabulary, code.code))
    return SourceCodes(concept_set.name, codes, snapshot.counts.threshold)


def _named(vocabulary: Vocabulary, text: str) -> str:
    if named := vocabulary_named(vocabulary, text):
        return named
    if text in vocabulary.local_code_table["source_vocabulary_id"].unique().to_pylist():
        return text
    known = ", ".join(sorted(vocabulary.vocabularies.names))
    raise InputError(f'There is no vocabulary "{text}" here. Choose among {known}.')


def _codes(snapshot: Snapshot, rows: Rows, members: Rows) -> Iterator[SourceCode]:
    vocabulary, counts = snapshot.vocabulary, snapshot.counts
    owners, targets = vocabulary.maps_to.pairs(rows)
    partial = np.zeros(len(rows), bool)
    partial[owners[~among(members, targets)]] = True
    return map(
        SourceCode,
        vocabulary.vocabularies.of(rows),
        vocabulary.codes(rows),
        vocabulary.names(rows),
        vocabulary.ids[rows].tolist(),
        shown_counts(counts.records[rows]),
        shown_counts(counts.persons[rows]),
        vocabulary.is_valid[rows].tolist(),
        (partial & ~among(members, rows)).tolist(),
    )


def _local_codes(vocabulary: Vocabulary, members: Rows) -> Iterator[SourceCode]:
    table = vocabulary.local_code_table.take(vocabulary.local_codes.union(members))
    columns = ("source_vocabulary_id", "source_code", "source_code_description")
    listed = zip(*(table[column].fill_null("").to_pylist() for column in columns), strict=True)
    names = {(source, code): name for source, code, name in listed}
    for (source, code), name in names.items():
        yield SourceCode(source, code, name, None, None, None, valid=True, partial=False)
