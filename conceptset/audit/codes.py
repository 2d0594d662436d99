"""The source codes behind a set, for people who need the ICD list."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from conceptset.arrays import Rows
from conceptset.audit.frames import field_names
from conceptset.audit.translation import SourceCode, translate
from conceptset.errors import InputError
from conceptset.formats.tables import write_csv
from conceptset.formats.workbooks import Cell
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.codes import vocabulary_named
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import ConceptSet, resolve
from conceptset.vocabulary.source_codes import are_codes, local_codes, with_sources


@dataclass(slots=True)
class SourceCodes:
    """The totals and the notes are those of the codes' `Translation`."""

    name: str
    codes: list[SourceCode]
    threshold: int
    records_gained: int | None
    records_lost: int | None
    notes: list[str]

    def csv(self) -> bytes:
        def cell(code: SourceCode, field: str) -> Cell:
            value = getattr(code, field)
            if field in ("records", "persons"):
                return count_cell(code, value, self.threshold)
            return "; ".join(map(str, value)) if isinstance(value, list) else value

        fields = field_names(SourceCode)
        return write_csv([fields, *([cell(code, each) for each in fields] for code in self.codes)])


def count_cell(code: SourceCode, count: int | None, threshold: int) -> int | str:
    return "" if code.concept_id is None else count or f"<{threshold}"


def source_codes(
    snapshot: Snapshot, concept_set: ConceptSet, vocabularies: Sequence[str] | None = None
) -> SourceCodes:
    """Codes that are in the set or map into it, less those it excludes, by vocabulary and code."""
    vocabulary = snapshot.vocabulary
    members = resolve(vocabulary, concept_set.items)
    rows = with_sources(vocabulary, concept_set.items, members)
    local = list(_local_codes(vocabulary, members))
    if vocabularies:
        # Standard concepts count too here: CPT4 and LOINC are their own source codes.
        wanted = [_named(vocabulary, text) for text in vocabularies]
        rows = rows[vocabulary.vocabularies.among(rows, wanted)]
        local = [code for code in local if code.vocabulary in wanted]
    else:
        rows = rows[are_codes(vocabulary, rows)]
    account = translate(snapshot, members, rows)
    return SourceCodes(
        concept_set.name,
        sorted([*account.codes, *local], key=lambda code: (code.vocabulary, code.code)),
        snapshot.counts.threshold,
        account.records_gained,
        account.records_lost,
        account.notes,
    )


def _named(vocabulary: Vocabulary, text: str) -> str:
    if named := vocabulary_named(vocabulary, text):
        return named
    if text in vocabulary.local_code_table["source_vocabulary_id"].unique().to_pylist():
        return text
    known = ", ".join(sorted(vocabulary.vocabularies.names))
    raise InputError(f'There is no vocabulary "{text}" here. Choose among {known}.')


def _local_codes(vocabulary: Vocabulary, members: Rows) -> Iterator[SourceCode]:
    for (source, code, name), rows in local_codes(vocabulary, members).items():
        ids, names = vocabulary.ids[rows].tolist(), vocabulary.names(np.array(rows))
        yield SourceCode(
            source, code, name, None, None, None, True, False, ids, names, False, [], None, None
        )
