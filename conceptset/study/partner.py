"""A partner's side of a study: their snapshot's counts for the sets of a package."""

import json
from pathlib import Path

import numpy as np

from conceptset.arrays import Rows
from conceptset.audit.check import check
from conceptset.audit.concepts import known_rows
from conceptset.errors import InputError
from conceptset.formats.imported import ImportedSet, unknown_ids
from conceptset.formats.write.scripts import one_line
from conceptset.proposal.proposer import Proposer
from conceptset.store.snapshot import Snapshot
from conceptset.study.contents import CountedSet, SiteCounts
from conceptset.study.package.manifest import read_package
from conceptset.study.sites import digest_of
from conceptset.totals import least_persons
from conceptset.vocabulary.expression import resolve

#: Counts that leave a site stand for at least so many persons, whatever its store keeps.
LEAST_THRESHOLD = 11
MAX_MISSING = 20
MAX_LABEL = 500


def count_package(package: Path, snapshot: Snapshot, site: str) -> SiteCounts:
    """Every number is a stored count or a sum of them, so no difference is an exact small cell."""
    counts, vocabulary = snapshot.counts, snapshot.vocabulary
    if not 0 < len(site := one_line(site)) <= MAX_LABEL:
        raise InputError(f"Name your site in 1 to {MAX_LABEL} characters.")
    if counts.threshold < LEAST_THRESHOLD:
        raise InputError(
            f"This store keeps counts of {counts.threshold} persons, too few to send. "
            f"Refresh a store with --threshold {LEAST_THRESHOLD} or more, and use that one."
        )
    if not counts.total_persons:
        raise InputError("This store has no patient counts. Refresh it from your CDM first.")
    manifest, sets = read_package(package)
    proposer = Proposer(snapshot)
    counted = [_counted(snapshot, proposer, number, each) for number, each in sets.items()]
    ids = sorted({concept for each in counted for concept in (*each.recorded, *each.missing)})
    rows = vocabulary.rows(ids)
    names = [one_line(name)[:MAX_LABEL] for name in vocabulary.names(rows)]
    return SiteCounts(
        format="conceptset site counts 1",
        site=site,
        study=manifest.name[:MAX_LABEL],
        vocabulary_version=vocabulary.version[:MAX_LABEL],
        threshold=counts.threshold,
        persons=counts.total_persons,
        sets=counted,
        concepts=dict(
            zip(ids, zip(names, counts.records[rows].tolist(), strict=True), strict=True)
        ),
    )


def counts_file(counts: SiteCounts) -> bytes:
    """A line for each set and each concept, so that whoever releases it can read it."""
    fields = counts.model_dump(mode="json")
    sets, concepts = fields.pop("sets"), fields.pop("concepts")

    def line(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    heading = "".join(f"{line(title)}: {line(value)},\n" for title, value in fields.items())
    listed = ",\n".join(map(line, sets))
    counted = ",\n".join(f"{line(each)}: {line(count)}" for each, count in concepts.items())
    return f'{{\n{heading}"sets": [\n{listed}\n],\n"concepts": {{\n{counted}\n}}\n}}\n'.encode()


def _counted(
    snapshot: Snapshot, proposer: Proposer, number: int, concept_set: ImportedSet
) -> CountedSet:
    vocabulary = snapshot.vocabulary
    members = resolve(vocabulary, concept_set.items)
    findings = check(snapshot, concept_set, proposer).findings
    missing = [it.concept_id or 0 for it in findings if it.kind in ("missing", "unmapped_nearby")]
    return CountedSet(
        number=number,
        name=one_line(concept_set.name)[:MAX_LABEL],
        expression=digest_of(concept_set.items),
        concepts=len(members),
        lacking=len(unknown_ids(vocabulary, concept_set)),
        records=snapshot.total_records(members),
        least_persons=least_persons(vocabulary, snapshot.counts, members),
        recorded=_recorded(snapshot, members),
        missing=_recorded(snapshot, known_rows(snapshot, list(dict.fromkeys(missing))))[
            :MAX_MISSING
        ],
    )


def _recorded(snapshot: Snapshot, rows: Rows) -> list[int]:
    """The ids of those with a count, the most recorded first."""
    rows = rows[snapshot.counts.records[rows] > 0]
    order = np.argsort(-snapshot.counts.records[rows].astype(np.int64), kind="stable")
    return snapshot.vocabulary.ids[rows[order]].tolist()
