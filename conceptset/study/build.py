"""From a protocol's rows to a study's sets. It only works them out: nothing is saved here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from conceptset.arrays import among
from conceptset.assistant.advisor import Advisor
from conceptset.assistant.chat import Assistant
from conceptset.audit.sources import is_in_library, is_saved_set, saved_set_id, sets_at
from conceptset.errors import InputError
from conceptset.formats.read.reader import only_set
from conceptset.proposal.proposer import Proposer
from conceptset.proposal.query import Advice
from conceptset.review.draft import DraftLog, Start
from conceptset.review.editor import Editor
from conceptset.review.origins import start_editing, start_from
from conceptset.review.work import Work, query_of
from conceptset.store.saved.database import SavedWork
from conceptset.store.saved.drafts import new_id
from conceptset.store.saved.sets import load_set
from conceptset.study.contents import UnreadRow
from conceptset.study.protocol import Row
from conceptset.study.record import Place
from conceptset.study.rewording import revised, reworded
from conceptset.study.sets import OpenSet

#: A new row is an old one renamed if the two share this much of their concepts.
RENAMED_OVERLAP = 0.8


@dataclass
class _Task:
    row: Row
    #: The set that it had before.
    earlier: OpenSet | None = None
    start: Start | None = None
    advice: Advice | None = None
    made: OpenSet | None = None
    problem: InputError | None = None


@dataclass(frozen=True)
class Builder:
    proposer: Proposer
    saved: SavedWork
    author: str
    #: Where the files that rows name are. A server has no such folder, and opens none.
    folder: Path | None = None
    assistant: Assistant | None = None

    def sets(
        self, rows: Sequence[Row], earlier: Sequence[OpenSet]
    ) -> tuple[list[OpenSet], list[UnreadRow]]:
        """`earlier` are all the sets that the study has ever had."""
        tasks, left = _distinct(rows), {each.place.number: each for each in earlier}
        _match(tasks, left, lambda row: (row.key, row.role))
        _match(tasks, left, lambda row: row.key)
        self._each(tasks, self._find_start)
        if self.assistant:
            self._advise(tasks, self.assistant)
        self._each(tasks, self._make)
        self._each([it for it in tasks if not it.earlier], lambda it: self._rename(it, left))

        made = [task.made for task in tasks if task.made and not task.problem]
        last = max((each.place.number for each in earlier), default=0)
        for number, each in enumerate((it for it in made if it.stored is None), last + 1):
            each.place.number = number
        return made, [task.row.unread(task.problem) for task in tasks if task.problem]

    def _each(self, tasks: list[_Task], step: Callable[[_Task], None]) -> None:
        for task in (each for each in tasks if not each.problem):
            try:
                step(task)
            except InputError as error:
                task.problem = error

    def _find_start(self, task: _Task) -> None:
        row, snapshot = task.row, self.proposer.snapshot
        if not row.source:
            work = Work(name=row.name, description=row.description, seeds=list(row.seeds))
            task.start = Start(name=row.name, work=work)
            return
        if is_saved_set(row.source):
            if (set_id := saved_set_id(row.source)) is None:
                raise InputError(f'"{row.source}" needs the number of a set, as in saved:12.')
            latest = load_set(self.saved, set_id)
            task.start = start_editing(latest, latest.version)
            return
        if self.folder is None and not is_in_library(row.source):
            if not task.earlier or task.earlier.place.row.source != row.source:
                raise InputError(
                    f"The server cannot open {row.source}. Upload it under Build and save it, "
                    "then give its number here, as in saved:12."
                )
            task.start = Start(name=row.name, items=task.earlier.place.given)
            return
        path = Path(self.folder or "") / Path(row.source).expanduser()
        found = sets_at(row.source if is_in_library(row.source) else path, Path(), snapshot)
        chosen = only_set([it for it in found if it.name.casefold() == row.key] or found)
        task.start = start = start_from(snapshot.vocabulary, chosen)
        start.name = start.work.name = row.name
        start.work.description = row.description or start.work.description

    def _advise(self, tasks: list[_Task], assistant: Assistant) -> None:
        """Only on sets that are still proposals, and that have no advice on their present words."""
        asked = []
        for task in tasks:
            if task.start is None or task.row.source or (task.earlier and task.earlier.is_held):
                continue
            work = task.start.work
            if task.earlier and not task.earlier.place.row.source:
                work = reworded(task.earlier.draft.content.work, task.earlier.place.row, task.row)
            if not (work.advice and work.advice.calls):
                asked.append((task, query_of(self.proposer.snapshot.vocabulary, work)))
        advised = Advisor(self.proposer).advised([query for _, query in asked], assistant)
        for (task, _), query in zip(asked, advised, strict=True):
            task.advice = query.advice

    def _make(self, task: _Task) -> None:
        row, start = task.row, task.start
        assert start
        given = None if is_saved_set(row.source) else start.items
        start.work.advice = task.advice or start.work.advice
        if task.earlier:
            place = task.earlier.place.model_copy(update={"row": row, "given": given})
            task.made = revised(task.earlier, place, start, task.advice, self.author)
            return
        editor = Editor(self.proposer)
        place = Place(number=0, row=row, draft_id=new_id(), given=given)
        task.made = OpenSet(place, editor, self.saved, editor.begin(DraftLog(self.author, start)))

    def _rename(self, task: _Task, left: dict[int, OpenSet]) -> None:
        """A new name for the same concepts must not cost a set its decisions."""
        assert task.made
        members = task.made.first_members

        def overlap(each: OpenSet) -> float:
            olds = each.first_members, each.members
            shared = [int(among(old, members).sum()) for old in olds]
            return max(
                n / max(len(old) + len(members) - n, 1) for n, old in zip(shared, olds, strict=True)
            )

        alike = [each for each in left.values() if each.place.row.role == task.row.role]
        if task.made.guess:  # An approval under another name says nothing for this guess.
            alike = [each for each in alike if not each.kept.approved]
        if alike and overlap(best := max(alike, key=overlap)) >= RENAMED_OVERLAP:
            task.earlier = left.pop(best.place.number)
            self._make(task)


def _distinct(rows: Sequence[Row]) -> list[_Task]:
    """A row that only repeats another is dropped."""
    tasks, firsts = [], dict[object, Row]()
    for row in rows:
        first = firsts.setdefault((row.key, row.role), row)
        if first is row:
            tasks.append(_Task(row))
        elif any(
            getattr(row, it) != getattr(first, it) for it in ("description", "seeds", "source")
        ):
            message = f"Row {first.line} has the same name and role. Rename one of them."
            tasks.append(_Task(row, problem=InputError(message)))
    return tasks


def _match(tasks: list[_Task], left: dict[int, OpenSet], key: Callable[[Row], object]) -> None:
    """Gives each task the first of the sets left that has its key."""
    known = {key(each.place.row): number for number, each in reversed(left.items())}
    for task in tasks:
        if not (task.earlier or task.problem) and key(task.row) in known:
            task.earlier = left.pop(known.pop(key(task.row)))
