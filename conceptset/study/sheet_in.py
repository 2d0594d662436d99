"""A review sheet that has come back. Its verdicts and comments become its reviewer's steps."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from conceptset.errors import InputError
from conceptset.formats.tables import Table, key, read_tables, whole_number
from conceptset.review import steps
from conceptset.study import sheet_out as titles
from conceptset.study.sets import OpenSet
from conceptset.study.verdicts import disputes, sheet_verdicts, with_verdict

MAX_REVIEWER, MAX_COMMENT = 200, 4_000
MAX_VERDICTS = 20_000

_VERDICT = re.compile(
    r"(?:(?P<yes>y|yes|include|in|keep|accept|add|true|1)|n|no|exclude|out|drop|reject|remove|false|0)"
    r"(?P<branch> with all under it)?"
)
_UNSURE = ("unsure", "not sure", "uncertain", "maybe", "don t know", "?")


@dataclass(frozen=True)
class SheetLine:
    line: int
    set_name: str
    set_key: str
    concept_id: str
    verdict: str
    comment: str


@dataclass(frozen=True)
class Sheet:
    source: str
    reviewer: str
    #: Whether its verdicts settle disputes.
    settles: bool
    #: Those with a verdict or a comment.
    lines: list[SheetLine]


@dataclass
class Taken:
    """What a sheet brought. What the study had from that reviewer already is `repeated`."""

    reviewer: str
    verdicts: int = 0
    comments: int = 0
    repeated: int = 0
    #: The lines that were not taken, each with its cause and what it said.
    problems: list[str] = field(default_factory=list)


def read_sheet(data: bytes, filename: str, reviewer: str = "") -> Sheet:
    """`reviewer` goes before the name on the sheet."""
    answers = set(map(key, (titles.VERDICT, titles.DECISION)))

    def is_header(keys: list[str]) -> bool:
        has_answers = key(titles.CONCEPT_ID) in keys and not answers.isdisjoint(keys)
        return has_answers or key(titles.ABOUT) in keys

    tables = read_tables(data, filename, is_header)
    answered = [table for table in tables if not answers.isdisjoint(table.keys)]
    if len(answered) != 1:
        raise InputError(
            f'{filename} needs one table with the columns "{titles.CONCEPT_ID}" and '
            f'"{titles.VERDICT}", as `conceptset study sheet` writes it.'
        )
    [table] = answered
    start = (row for each in tables if each is not table for row in each.rows)
    written = (" ".join(row[1:]) for row in start if key(row[0]) == key(titles.REVIEWER))
    name = " ".join((reviewer or next(written, "")).replace("\0", "").split())
    if not 0 < len(name) <= MAX_REVIEWER:
        raise InputError(
            f'{filename} does not say who reviewed it. Fill in "{titles.REVIEWER}" on its first '
            f"sheet, in up to {MAX_REVIEWER} characters, or name the reviewer (--reviewer)."
        )
    if not (lines := list(_lines(table))):
        raise InputError(
            f"{filename} has no verdict and no comment. Was it saved after the review?"
        )
    if len(lines) > MAX_VERDICTS:
        raise InputError(f"{filename} has over {MAX_VERDICTS:,} verdicts. Split it.")
    return Sheet(filename, name, key(titles.DECISION) in table.keys, lines)


def _lines(table: Table) -> Iterator[SheetLine]:
    wanted = [[titles.SET], [titles.KEY], [titles.CONCEPT_ID], [titles.DECISION, titles.VERDICT]]
    columns = [table.column(*it) or [""] * len(table.rows) for it in [*wanted, [titles.COMMENT]]]
    lines = map(SheetLine, table.lines, *columns)
    return (line for line in lines if line.verdict or line.comment)


def take_sheet(sets: Sequence[OpenSet], sheet: Sheet, sender: str) -> tuple[list[OpenSet], Taken]:
    """A line with a fault is named, and loses no other."""
    found = {titles.key_of(each.place.draft_id): each for each in sets}
    if any(keys := {line.set_key for line in sheet.lines}) and keys.isdisjoint(found):
        raise InputError(f"{sheet.source} has no set of this study. Is it another study's sheet?")
    known = (entry.author for each in sets for entry in each.draft.entries)
    reviewer = next(
        (it for it in known if it.casefold() == sheet.reviewer.casefold()), sheet.reviewer
    )
    taken, given = Taken(reviewer), dict[tuple[str, int], bool]()
    read: list[tuple[str, SheetLine, steps.Decide | steps.Annotate]] = []

    def refuse(line: SheetLine, error: InputError) -> None:
        said = f' Its comment: "{line.comment[:MAX_COMMENT]}"' * bool(line.comment)
        taken.problems.append(f"{sheet.source}, line {line.line}: {error}{said}")

    for line in sheet.lines:
        try:
            at, step = _set_of(line, found), _step(line, None if sheet.settles else sender)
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


def _set_of(line: SheetLine, sets: dict[str, OpenSet]) -> str:
    name = " ".join(line.set_name.casefold().split())
    named = [at for at, each in sets.items() if each.place.row.key == name]
    # A line that was copied to another set still has the first one's key.
    if line.set_key in (named or sets):
        return line.set_key
    if len(named) != 1:
        raise InputError(
            f'The study has {"several sets" if named else "no set"} called "{line.set_name}".'
        )
    return named[0]


def _step(line: SheetLine, sender: str | None) -> steps.Decide | steps.Annotate:
    if (concept_id := whole_number(line.concept_id)) is None:
        raise InputError("It has no concept id.")
    if len(comment := line.comment.replace("\0", "")) > MAX_COMMENT:
        raise InputError(f"A comment has up to {MAX_COMMENT:,} characters.")
    words = " ".join(re.findall(r"\w+|\?", line.verdict.casefold()))
    if not line.verdict or words in _UNSURE:
        note = f"{'Unsure.' * bool(words)} {comment}".strip()
        return steps.Annotate(concept_id=concept_id, note=note)
    if not (verdict := _VERDICT.fullmatch(words)):
        raise InputError(f'"{line.verdict[:100]}" is no verdict. Write yes, no or unsure.')
    return steps.Decide(
        concept_id=concept_id,
        accepted=bool(verdict["yes"]),
        branch=bool(verdict["branch"]),
        note=comment,
        sheet_from=sender,
    )


def _breadth(found: OpenSet, step: steps.Action) -> int:
    if not (isinstance(step, steps.Decide) and step.branch):
        return 0
    vocabulary = found.editor.snapshot.vocabulary
    rows = vocabulary.rows([step.concept_id])
    return 1 + int(vocabulary.descendants.degrees(rows[rows >= 0]).sum())


def _with_step(found: OpenSet, step: steps.Decide | steps.Annotate, taken: Taken) -> OpenSet:
    editor, draft, work = found.editor, found.draft, found.draft.content.work
    own = [it for it in (*work.answers, *work.remarks) if it.concept_id == step.concept_id]
    if isinstance(step, steps.Decide):
        if not _is_known(found, step, taken.reviewer):
            draft = with_verdict(editor, draft, step, taken.reviewer)
            taken.verdicts += 1
            return replace(found, draft=draft)
        step = steps.Annotate(concept_id=step.concept_id, note=step.note)
    if not step.note or any(it.author == taken.reviewer and step.note in it.note for it in own):
        taken.repeated += 1
        return found
    taken.comments += 1
    return replace(found, draft=editor.record(draft, step, taken.reviewer))


def _is_known(found: OpenSet, step: steps.Decide, reviewer: str) -> bool:
    """A sheet that is sent again must not reopen what was settled since."""
    if step.sheet_from:
        last = sheet_verdicts(found.draft)[step.concept_id].get(reviewer)
        return last is not None and (last.accepted, last.branch) == (step.accepted, step.branch)
    answers = [it for it in found.draft.content.work.answers if it.concept_id == step.concept_id]
    is_last = answers[-1:] == [step.answer(reviewer)]
    return is_last and step.concept_id not in disputes(found.draft)
