"""A study's status: a line for each set, those that most need a person first."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from conceptset.audit.concepts import describe, known_rows
from conceptset.audit.frames import Tabular, columns_of, frame
from conceptset.formats.imported import counted, some
from conceptset.formats.provenance import Signature
from conceptset.review.work import Answer
from conceptset.store.saved.sets import list_versions
from conceptset.store.saved.studies import StudyVersion
from conceptset.store.snapshot import Snapshot
from conceptset.study.assessment import Assessment
from conceptset.study.contents import Agreement, Role, UnreadRow
from conceptset.study.guesses import Guess, marked
from conceptset.study.overlaps import Flag, overlaps
from conceptset.study.record import Move, Record
from conceptset.study.sets import OpenSet
from conceptset.study.sites import Coverage, coverage_by_site
from conceptset.study.verdicts import disputes

if TYPE_CHECKING:
    from pandas import DataFrame

State = Literal["warning", "questions", "ready", "approved"]
#: An approval does not answer these: they came after it or beside it, or leave nothing to study.
_OUTLIVES_APPROVAL = {"disputed", "drifted", "overtaken", "empty"}
#: A mistake in these sets costs most.
_DEFINING = ("indication", "exposure", "outcome")


@dataclass(frozen=True)
class SetStatus:
    number: int
    name: str
    role: Role | None
    #: The protocol's row.
    row: int
    draft_id: str
    state: State
    reading: str
    #: What its name was taken for, until someone approves the set.
    guess: Guess | None
    concepts: int
    records: int | None
    questions: int
    records_in_doubt: int | None
    answers: int
    approved: Signature | None
    flags: list[Flag]
    #: At each partner who has counted it.
    sites: list[Coverage]


@dataclass(frozen=True)
class Dispute:
    """To settle it, answer for the concept in its set's draft."""

    number: int
    set_name: str
    draft_id: str
    concept_id: int
    name: str
    records: int | None
    member: bool
    verdicts: list[Answer]


@dataclass(repr=False)
class StudyStatus(Tabular):
    """`moves` are those since the version that `about` names, which the next version will take."""

    about: StudyVersion
    sets: list[SetStatus]
    unread: list[UnreadRow]
    notes: list[str]
    #: The findings that concern two sets. Each set's `flags` have them too.
    across: list[Flag]
    agreements: list[Agreement]
    disputes: list[Dispute]
    moves: list[Move]
    #: Null where the store has no patients' counts.
    threshold: int | None

    def to_frame(self) -> "DataFrame":
        shown = ["number", "name", "role", "state", "reading", "concepts", "records", "questions"]
        findings = [" ".join(flag.message for flag in each.flags) for each in self.sets]
        return frame(columns_of(self.sets, shown) | {"findings": findings})


def status_of(
    snapshot: Snapshot,
    about: StudyVersion,
    record: Record,
    sets: Sequence[OpenSet],
    moves: list[Move],
    assessments: Iterable[Assessment],
) -> StudyStatus:
    across = sorted(overlaps(snapshot, record.sets), key=_is_advice)
    disputed = [each for found in sets for each in _disputes(found)]
    coverage, lines = coverage_by_site(record.contents(about), snapshot), []
    for found, assessed in zip(sets, assessments, strict=True):
        kept = found.kept
        flags = [*_standing(found), *(it for it in across if kept.number in it.sets)]
        flags = sorted(
            [*flags, *assessed.flags, *_elsewhere(coverage[kept.number])], key=_is_advice
        )
        warnings = {flag.kind for flag in flags if not _is_advice(flag)}
        is_open = assessed.questions or any(flag.kind == "comment" for flag in flags)
        state: State = "warning" if warnings else "questions" if is_open else "ready"
        if kept.approved and not warnings & _OUTLIVES_APPROVAL:
            state = "approved"
        line = SetStatus(
            number=kept.number,
            name=kept.row.name,
            role=kept.row.role,
            row=kept.row.line,
            draft_id=kept.draft_id,
            state=state,
            reading=assessed.reading,
            guess=kept.open_guess,
            concepts=len(kept.members),
            records=snapshot.total_records(found.members),
            questions=len(assessed.questions),
            records_in_doubt=assessed.records_in_doubt,
            answers=len({answer.concept_id for answer in kept.work.answers}),
            approved=kept.approved,
            flags=flags,
            sites=coverage[kept.number],
        )
        # A set that only finds nobody may well be right.
        rank = get_args(State).index(state), not warnings - {"no_records"}
        lines.append(((*rank, kept.row.role not in _DEFINING, -assessed.stake), line))
    return StudyStatus(
        about=about,
        sets=[line for _, line in sorted(lines, key=lambda pair: pair[0])],
        unread=record.unread,
        notes=record.notes,
        across=across,
        agreements=record.agreements,
        disputes=disputed,
        moves=moves,
        threshold=snapshot.counts.threshold if snapshot.counts.total_persons else None,
    )


def _is_advice(flag: Flag) -> bool:
    return flag.severity == "advice"


def _standing(found: OpenSet) -> Iterator[Flag]:
    """How the set stands to its reviewers, and to what was saved of it."""
    kept, base = found.kept, found.base
    if disputed := disputes(found.draft):
        yield Flag(
            "disputed", "warning", f"Reviewers differ on {counted(len(disputed), 'concept')}."
        )
    if base is None:
        return
    if kept.saved and (moved := np.setxor1d(kept.members, base.members)).size:
        message = (
            f"The vocabulary has moved {counted(len(moved), 'concept')} in or out since "
            f"{base.saved_by} saved it. Look at it, and save or approve it again."
        )
        yield Flag("drifted", "warning", message)
    if (latest := list_versions(found.saved, base.set_id)[0]).version != base.version:
        message = (
            f"{latest.saved_by} saved version {latest.version} of it elsewhere. The study has its "
            "own changes to an earlier one. Save it in the study to choose between them."
        )
        yield Flag("overtaken", "warning", message)


def _elsewhere(sites: list[Coverage]) -> Iterator[Flag]:
    for each in sites:
        if not each.records:
            yield Flag("no_records_there", "advice", f"It finds few or no records at {each.site}.")
        for in_set, kind, lead in (
            (False, "missing_there", f"It may miss records at {each.site}"),
            (True, "only_there", f"Recorded at {each.site}, and not here"),
        ):
            found = [it for it in each.only_there if it.in_set == in_set]
            if named := some((f'"{it.name}" ({it.records:,})' for it in found), 3):
                yield Flag(kind, "advice", f"{lead}: {named}.")


def _disputes(found: OpenSet) -> Iterator[Dispute]:
    snapshot, kept, disputed = found.editor.snapshot, found.kept, disputes(found.draft)
    for concept in describe(snapshot, known_rows(snapshot, list(disputed))):
        yield Dispute(
            number=kept.number,
            set_name=marked(kept.row.name, kept.open_guess),
            draft_id=kept.draft_id,
            concept_id=concept.concept_id,
            name=concept.name,
            records=concept.records,
            member=concept.concept_id in kept.members,
            verdicts=[it.answer(by) for by, it in sorted(disputed[concept.concept_id].items())],
        )
