"""Audits a concept set against this site's vocabulary and records."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, get_args

import numpy as np

from conceptset.arrays import ABSENT, Rows, among, distinct
from conceptset.audit import items, reach
from conceptset.audit.concepts import count_text, describe
from conceptset.audit.findings import Edit, Finding, Kind, adding, label
from conceptset.audit.frames import Tabular, columns_of, frame
from conceptset.audit.translation import standardized
from conceptset.formats.imported import ImportedSet, as_imported, gap_notes
from conceptset.formats.write.atlas import expression_json
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.expression import ConceptSet, Item, expand, resolve

if TYPE_CHECKING:
    from pandas import DataFrame

    from conceptset.proposal.proposer import Proposer

#: A concept outside the set is called likely to be missing from this probability on.
LIKELY = 0.25


@dataclass(slots=True, repr=False)
class Check(Tabular):
    """`records` is null if under `threshold`. Findings come gravest first."""

    name: str
    source: str
    items: int
    concepts: int
    records: int | None
    findings: list[Finding]
    notes: list[str]
    threshold: int

    def to_frame(self) -> "DataFrame":
        return frame(columns_of(self.findings, ["severity", "kind", "concept_id", "message"]))


def check(snapshot: Snapshot, concept_set: ConceptSet, proposer: "Proposer | None" = None) -> Check:
    """With a proposer, it also looks for missing and misplaced concepts, in two proposals' time."""
    vocabulary, concept_set = snapshot.vocabulary, as_imported(concept_set)
    details = concept_set.details
    inclusions = [item for item in concept_set.items if not item.excluded]
    exclusions = [item for item in concept_set.items if item.excluded]
    members = resolve(vocabulary, concept_set.items)
    # An excluded source code is judged by its effect, and not for being a source code.
    rows = vocabulary.rows([item.concept_id for item in concept_set.items])
    is_excluded = np.array([item.excluded for item in concept_set.items], bool)
    judged = distinct(rows[(rows != ABSENT) & ~(is_excluded & vocabulary.is_valid[rows])])

    findings = [
        *items.unknown_concepts(snapshot, concept_set, details),
        *items.outdated_concepts(snapshot, judged, concept_set, members),
        *items.stale_details(snapshot, details),
        *_mixed_domains(snapshot, members),
    ]
    for code in concept_set.unknown_codes:
        findings.append(Finding("unknown", None, f"The code {code} is not in this vocabulary."))
    if exclusions:
        included = expand(vocabulary, inclusions)
        findings += items.idle_exclusions(snapshot, exclusions, included, members)
        findings += items.cancelled_items(snapshot, inclusions, exclusions, members)
    held = standardized(vocabulary, members)[0]
    standard = held[vocabulary.is_current(held)]
    findings += reach.wrong_domains(snapshot, concept_set, standard)
    if not members.size:
        findings.append(Finding("empty", None, "The set resolves to no concept."))
    else:
        findings += reach.finds_nobody(snapshot, np.union1d(members, held))
    if proposer and len(standard):
        from conceptset.audit import fit  # The models are slow to import.

        reading = fit.read_set(snapshot, concept_set, standard)
        findings += fit.misfits(snapshot, proposer, reading, standard)
        findings += reach.unmapped_nearby(snapshot, reading, held)
        findings += _missing(snapshot, concept_set, members, held, proposer)

    for finding in findings:
        finding.edits = [edit for edit in finding.edits if _has_effect(snapshot, edit, members)]
    repeated = gap_notes(vocabulary, concept_set)
    gravity = {kind: rank for rank, kind in enumerate(get_args(Kind))}
    return Check(
        name=concept_set.name,
        source=concept_set.source,
        items=len(concept_set.items),
        concepts=len(members),
        records=snapshot.total_records(members),
        findings=sorted(findings, key=lambda finding: gravity[finding.kind]),
        notes=[note for note in concept_set.notes if note not in repeated],
        threshold=snapshot.counts.threshold,
    )


def _has_effect(snapshot: Snapshot, edit: Edit, members: Rows) -> bool:
    """A concept that only the set's source codes stand for cannot be dropped."""
    return edit.action != "drop" or bool(among(members, snapshot.vocabulary.rows(edit.ids)).any())


def _mixed_domains(snapshot: Snapshot, members: Rows) -> Iterator[Finding]:
    vocabulary = snapshot.vocabulary
    rows = standardized(vocabulary, members)[0]
    rows = rows[vocabulary.is_standard[rows]]
    codes = vocabulary.domains.codes[rows]
    groups = sorted((rows[codes == code] for code in distinct(codes)), key=len, reverse=True)
    if len(groups) > 1:
        shares = "; ".join(
            f"{vocabulary.domains.of(group[:1])[0]} {len(group):,} "
            f"({count_text(snapshot.total_records(group), snapshot.counts.threshold)} records)"
            for group in groups
        )
        message = f"Its concepts span domains, and a cohort criterion reads only one: {shares}."
        strays = vocabulary.ids[np.concatenate(groups[1:])].tolist()
        edit = Edit("drop", f"Keep only {vocabulary.domains.of(groups[0][:1])[0]}", strays)
        related = describe(snapshot, groups[1][:10])
        yield Finding("mixed_domains", None, message, related, [edit])


def _missing(
    snapshot: Snapshot, concept_set: ImportedSet, members: Rows, held: Rows, proposer: "Proposer"
) -> Iterator[Finding]:
    """`held` are the members, with source codes replaced by what they map to."""
    from conceptset.proposal.query import Query

    vocabulary = snapshot.vocabulary
    # What its source codes map to is as good as included.
    targets = map(Item, vocabulary.ids[held[~among(members, held)]].tolist())
    expression = expression_json(vocabulary, [*concept_set.binding, *targets])
    query = Query(
        name=concept_set.title, description=concept_set.description, expression=expression
    )
    likely = [
        candidate
        for candidate in proposer.propose(query).candidates
        if candidate.records and (candidate.member or candidate.probability >= LIKELY)
    ]
    likely.sort(key=lambda candidate: -(candidate.records or 0))
    rows = vocabulary.rows([candidate.concept_id for candidate in likely])
    is_new = ~among(held, rows) & ~among(members, rows)
    for candidate, concept, wanted in zip(likely, describe(snapshot, rows), is_new, strict=True):
        if wanted:
            reasons = [f"probability {candidate.probability:.2f}", *candidate.reasons[:2]]
            message = (
                f"{label(concept)} has {candidate.records:,} records here, and may be missing "
                f"({'; '.join(reasons)})."
            )
            yield Finding("missing", concept.concept_id, message, [concept], [adding(concept)])
