"""A review sheet's verdicts and comments, as steps of its reviewer in the sets' drafts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from conceptset.arrays import ABSENT
from conceptset.audit.concepts import known_rows
from conceptset.errors import InputError
from conceptset.formats.tables import whole_number
from conceptset.review import steps
from conceptset.study.guesses import unmarked
from conceptset.study.protocol import name_key
from conceptset.study.sets import OpenSet
from conceptset.study.sheet_in import Sheet, SheetLine
from conceptset.study.sheet_out import key_of
from conceptset.study.verdicts import ON_THE_SET, disputes, sheet_verdicts, with_verdict
from conceptset.vocabulary.drugs import is_ingredient

#: With its prefix, and beside an earlier one, it must fit in a note.
MAX_COMMENT, MAX_NOTE = 2_000, 5_000

_VERDICT = re.compile(
    r"(?:(?P<yes>y|yes|include|in|keep|accept|add|true|1)"
    r"|n|no|exclude|out|drop|reject|remove|false|0)(?P<branch> with all under it)?"
)
_UNSURE = ("unsure", "not sure", "uncertain", "maybe", "don t know", "?")

Said = steps.Decide | steps.Annotate


@dataclass
class Taken:
    """What a sheet brought. What the study had from that reviewer already is `repeated`."""

    reviewer: str
    verdicts: int = 0
    comments: int = 0
    repeated: int = 0
    #: The lines that were not taken, each with its cause and what it said.
    problems: list[str] = field(default_factory=list)


def take_sheet(sets: Sequence[OpenSet], sheet: Sheet, sender: str) -> tuple[list[OpenSet], Taken]:
    """A line with a fault is named, and loses no other."""
    found = {key_of(each.place.draft_id): each for each in sets}
    if any(keys := {line.set_key for line in sheet.lines}) and keys.isdisjoint(found):
        raise InputError(f"{sheet.source} has no set of this study. Is it another study's sheet?")
    by_name: dict[str, list[str]] = {}
    for at, each in found.items():
        by_name.setdefault(each.place.row.key, []).append(at)
    known = {entry.author.casefold(): entry.author for it in sets for entry in it.draft.entries}
    taken = Taken(known.get(sheet.reviewer.casefold(), sheet.reviewer))
    given: dict[tuple[str, int], bool] = {}
    read: list[tuple[str, SheetLine, Said]] = []

    def refuse(line: SheetLine, error: InputError) -> None:
        said = f' Its comment: "{line.comment[:MAX_COMMENT]}"' * bool(line.comment)
        taken.problems.append(f"{line.place}: {error}{said}")

    for line in sheet.lines:
        try:
            at = _set_of(line, found, by_name)
            step = _step(found[at], line, None if sheet.settles else sender)
            if (
                isinstance(step, steps.Decide)
                and given.setdefault((at, step.concept_id), step.accepted) != step.accepted
            ):
                raise InputError("An earlier line says the opposite of this concept.")
            read.append((at, line, step))
        except InputError as error:
            refuse(line, error)

    # The closer word holds, however the reviewer sorted the lines: broad branches go first.
    for at, line, step in sorted(read, key=lambda it: -_breadth(found[it[0]], it[2])):
        try:
            found[at] = _with_step(found[at], step, taken)
        except InputError as error:
            refuse(line, error)
    return list(found.values()), taken


def _set_of(line: SheetLine, sets: dict[str, OpenSet], by_name: dict[str, list[str]]) -> str:
    named = by_name.get(unmarked(name_key(line.set_name)), [])
    # A line that was copied to another set still has the first one's key.
    if line.set_key in (named or sets):
        return line.set_key
    if len(named) != 1:
        raise InputError(
            f'The study has {"several sets" if named else "no set"} called "{line.set_name}".'
        )
    return named[0]


def _step(found: OpenSet, line: SheetLine, sender: str | None) -> Said:
    vocabulary = found.editor.snapshot.vocabulary
    if len(comment := line.comment.replace("\0", "")) > MAX_COMMENT:
        raise InputError(f"A comment has up to {MAX_COMMENT:,} characters.")
    if not (line.concept_id or line.verdict):
        # A note belongs to a concept, so one on the set goes with its first item.
        first = found.first_items or found.draft.items
        if first:
            note = f"{ON_THE_SET}{f'{line.concept[:300]}: ' * bool(line.concept)}{comment}"
            return steps.Annotate(concept_id=first[0].concept_id, note=note.replace("\0", ""))
    if (concept_id := whole_number(line.concept_id)) is None:
        raise InputError(f'"{line.concept[:100]}" needs its concept id.')
    if (rows := vocabulary.rows([concept_id]))[0] == ABSENT:
        raise InputError(f"Concept {concept_id} is not in this vocabulary.")
    words = " ".join(re.findall(r"\w+|\?", line.verdict.casefold()))
    if not line.verdict or words in _UNSURE:
        note = f"{'Unsure.' * bool(words)} {comment}".strip()
        return steps.Annotate(concept_id=concept_id, note=note)
    if not (verdict := _VERDICT.fullmatch(words)):
        raise InputError(f'"{line.verdict[:100]}" is no verdict. Write yes, no or unsure.')
    # A clinician who turns down an ingredient means the drug. To confirm one adds no product.
    accepted = bool(verdict["yes"])
    is_drug = is_ingredient(vocabulary, rows)[0] and not (accepted and rows[0] in found.members)
    return steps.Decide(
        concept_id=concept_id,
        accepted=accepted,
        branch=bool(verdict["branch"] or is_drug),
        note=comment,
        sheet_from=sender,
    )


def _breadth(found: OpenSet, step: Said) -> int:
    """Comments come last, so that they join the verdict on their concept."""
    if not isinstance(step, steps.Decide):
        return -1
    snapshot = found.editor.snapshot
    below = snapshot.vocabulary.descendants.degrees(known_rows(snapshot, [step.concept_id]))
    return int(np.sum(below)) * step.branch


def _with_step(found: OpenSet, step: Said, taken: Taken) -> OpenSet:
    editor, draft = found.editor, found.draft
    if isinstance(step, steps.Decide) and not _is_known(found, step, taken.reviewer):
        draft = with_verdict(editor, draft, step, taken.reviewer)
        taken.verdicts += 1
        return replace(found, draft=draft)
    if not step.note:
        taken.repeated += 1
        return found
    work = draft.content.work
    said = [it for it in (*work.answers, *work.remarks) if it.concept_id == step.concept_id]
    own = [it.note for it in said if it.author == taken.reviewer]
    if any(step.note in note for note in own):
        taken.repeated += 1
        return found
    # A note takes the place of its author's last, and nothing that they wrote may be lost.
    if len(note := " ".join([*own[-1:], step.note]).strip()) > MAX_NOTE:
        raise InputError("The reviewer's comments on this concept would be too long.")
    taken.comments += 1
    comment = steps.Annotate(concept_id=step.concept_id, note=note)
    return replace(found, draft=editor.record(draft, comment, taken.reviewer))


def _is_known(found: OpenSet, step: steps.Decide, reviewer: str) -> bool:
    """A sheet that is sent again must not reopen what was settled since."""
    if step.sheet_from:
        last = sheet_verdicts(found.draft)[step.concept_id].get(reviewer)
        if last is None or last.accepted != step.accepted:
            return False
        # An ingredient that this reviewer added is a member now, and so reads as confirmed.
        vocabulary = found.editor.snapshot.vocabulary
        is_drug = is_ingredient(vocabulary, vocabulary.rows([step.concept_id]))[0]
        return last.branch == step.branch or bool(is_drug and last.branch)
    answers = [it for it in found.draft.content.work.answers if it.concept_id == step.concept_id]
    is_last = answers[-1:] == [step.answer(reviewer)]
    return is_last and step.concept_id not in disputes(found.draft)
