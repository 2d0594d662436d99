"""How one set stands: how it was read, what is in doubt, and what the audit finds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from threading import Lock

import numpy as np
from pydantic import TypeAdapter
from pydantic_core import to_json

from conceptset import __version__
from conceptset.arrays import among, joined
from conceptset.audit.check import check
from conceptset.audit.concepts import known_rows
from conceptset.formats.imported import ImportedSet, counted, some
from conceptset.proposal.query import Proposal, ReadPart
from conceptset.review import steps
from conceptset.review.editor import Suggestions
from conceptset.review.view import questions_of
from conceptset.study.guesses import Guess
from conceptset.study.overlaps import Flag
from conceptset.study.sets import OpenSet
from conceptset.study.verdicts import ON_THE_SET

#: A question is open while the model's probability is at least this far from 0 and from 1.
LEAST_DOUBT = 0.25
REMEMBERED = 2_000
#: In a study these are more than advice.
_GRAVE = {"no_records"}


@dataclass(frozen=True)
class Assessment:
    reading: str
    #: The concepts to ask about, best first.
    questions: list[int]
    #: What hangs on them: their records, and their share of the set, weighed by the doubt.
    records_in_doubt: int | None
    stake: float
    flags: list[Flag]


#: By `_key`. A study's version keeps its own, since each takes a proposal.
Assessments = dict[str, Assessment]
STORED = TypeAdapter(Assessments)

#: Of the sets that have changed since their study's last version. Threads share it.
_recent: Assessments = {}
_lock = Lock()


def assess(sets: Sequence[OpenSet], known: Assessments) -> Assessments:
    """In the order of the sets."""
    keyed = {_key(each): each for each in sets}
    return {key: known.get(key) or _remembered(key, each) for key, each in keyed.items()}


def _key(found: OpenSet) -> str:
    """Changes with anything that an assessment rests on."""
    rests_on = __version__, found.editor.snapshot.id, found.draft.entries[-1].step.key, found.kept
    return sha256(to_json(rests_on)).hexdigest()


def _remembered(key: str, found: OpenSet) -> Assessment:
    if (assessment := _recent.get(key)) is None:
        assessment = _assess(found)
        with _lock:
            _recent[key] = assessment
            if len(_recent) > REMEMBERED:
                del _recent[next(iter(_recent))]
    return assessment


def _assess(found: OpenSet) -> Assessment:
    snapshot, kept = found.editor.snapshot, found.kept
    vocabulary, suggested = snapshot.vocabulary, found.editor.suggestions(found.draft)
    proposal, moving = suggested.proposal, joined([suggested.joining, suggested.leaving])
    chances = dict(proposal.ranking) if proposal else {}
    asked = questions_of(snapshot, kept.work, suggested)
    rows = vocabulary.rows(asked)
    doubts = np.array([min(it, 1 - it) for it in (chances.get(each, 0) for each in asked)])
    doubts = np.where(among(moving, rows), 0.5, doubts)
    is_open = doubts >= LEAST_DOUBT
    rows, doubts = rows[is_open], doubts[is_open]

    records = snapshot.counts.records
    if records[everything := np.union1d(suggested.members, rows)].any():
        stake = float(doubts @ records[rows] / records[everything].sum())
    else:
        stake = float(doubts.sum() / max(len(everything), 1))
    return Assessment(
        reading=_reading(found, proposal),
        questions=vocabulary.ids[rows].tolist(),
        records_in_doubt=snapshot.total_records(rows),
        stake=stake,
        flags=list(_flags(found, suggested)),
    )


def _reading(found: OpenSet, proposal: Proposal | None) -> str:
    row, vocabulary = found.place.row, found.editor.snapshot.vocabulary
    parts = proposal.reading if proposal else []
    if guess := _outdated_guess(found, parts):
        return f"{guess.taken_for} (a guess)"
    if row.source:
        guess = found.kept.guess
        return f"{row.source}, as it is" + (f": {guess.taken_for} (a guess)" if guess else "")
    told = [_meant(part) for part in parts if part.role == "wanted" and part.meaning]
    if proposal and found.kept.work.seeds:
        seeds = vocabulary.names(vocabulary.rows(proposal.seeds))
        told = [
            f"from {some(seeds, 2)}",
            *(_meant(it) for it in parts if it.role == "wanted" and it.concepts),
        ]
    for role, words in (("restriction", "only"), ("ruled out", "without")):
        if texts := [
            part.text
            for part in parts
            if part.role == role and part.matched and part.text != row.name
        ]:
            told.append(f"{words} {some(texts, 3)}")
    return "; ".join(dict.fromkeys(told))


def _outdated_guess(found: OpenSet, parts: list[ReadPart]) -> Guess | None:
    """One that the set still rests on, though its words are now read in another way."""
    guess = found.kept.guess
    is_read_so = guess and any(it.guess and str(it.meaning) in guess.taken_for for it in parts)
    return None if is_read_so else guess


def _meant(part: ReadPart) -> str:
    return f"{part.meaning}{' (a guess)' * part.guess}"


def _flags(found: OpenSet, suggested: Suggestions) -> Iterator[Flag]:
    kept, row = found.kept, found.place.row
    if row.unknown_role:
        message = (
            f'"{row.unknown_role}" is no role, so the set has no cohort. The roles are indication, '
            "exclusion, exposure, outcome, covariate and negative control."
        )
        yield Flag("unknown_role", "warning", message)
    parts = suggested.proposal.reading if suggested.proposal else []
    if (guess := kept.open_guess) and _outdated_guess(found, parts):
        message = (
            f'The set still rests on a guess: "{guess.words}" was taken for "{guess.taken_for}". '
            "Take the suggestions, or approve it as it is."
        )
        yield Flag("outdated_guess", "warning", message)
    elif guess:
        others = some(f'"{each}"' for it in parts if it.guess for each in it.alternatives)
        yield Flag("guess", "warning", str(guess) + f" Or did you mean {others}?" * bool(others))
    for part in (it for it in parts if it.overruled and not row.source):
        did = "leave out" if part.role == "wanted" else "keep in"
        message = (
            f'Against the words "{part.text}", answers or seeds {did} '
            f"{counted(part.overruled, 'concept')}."
        )
        yield Flag("overruled", "warning", message)
    if idle := [f'"{it.text}"' for it in parts if not (it.matched or row.index or row.source)]:
        yield Flag("unmatched", "advice", f"These words changed nothing: {some(idle)}.")
    if (advice := kept.work.advice) and not advice.calls and advice.notes:
        yield Flag("not_advised", "warning", advice.notes[0])
    if moving := [
        f"{verb} {counted(len(rows), 'concept')}"
        for verb, rows in (("add", suggested.joining), ("drop", suggested.leaving))
        if len(rows)
    ]:
        message = f"The set stays as it is, though the model would now {' and '.join(moving)}."
        yield Flag("suggestions", "advice", message)
    yield from _comments(found)
    audited = ImportedSet(row.name, found.draft.items, details=kept.details)
    for finding in check(found.editor.snapshot, audited).findings:
        severity = "warning" if finding.kind in _GRAVE else finding.severity
        yield Flag(finding.kind, severity, finding.message)


def _comments(found: OpenSet) -> Iterator[Flag]:
    """Notes that are no reason for an answer, and that nobody has answered since."""
    waiting: dict[tuple[int, str], str] = {}
    for entry in found.draft.standing:
        if isinstance(step := entry.step, steps.Annotate):
            waiting[step.concept_id, entry.author] = step.note
        elif isinstance(step, steps.Decide) and not step.sheet_from:
            waiting = {at: note for at, note in waiting.items() if at[0] != step.concept_id}
        elif isinstance(step, steps.Saved) and step.approved:
            waiting.clear()
    snapshot, work = found.editor.snapshot, found.kept.work
    reasons = {(it.concept_id, it.author) for it in work.answers}
    for (concept_id, author), note in waiting.items():
        if ON_THE_SET in note:
            yield Flag("comment", "advice", f"{author}: {note.partition(ON_THE_SET)[2]}")
        elif note and (concept_id, author) not in reasons:
            [name] = snapshot.vocabulary.names(known_rows(snapshot, [concept_id])) or [""]
            yield Flag("comment", "advice", f'{author}, on "{name or concept_id}": {note}')
