"""A draft is a start and a log of steps. Each step records what it did to the set's items, so
reading a draft back needs no model and no vocabulary, and always gives the same set."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from pydantic import BaseModel, Field

from conceptset.review.steps import ChangeStep, ItemRow, Recorded, Undo
from conceptset.review.work import DraftContent
from conceptset.vocabulary.expression import Item


class Start(DraftContent):
    items: list[ItemRow] | None = Field(None, description="A given set. Else it is proposed.")
    details: dict[int, dict[str, str]] = Field({}, description="Of concepts that the site lacks.")


class Event(BaseModel):
    """A step as people read it."""

    number: int
    key: str
    author: str
    at: datetime
    label: str
    note: str
    undone: bool


class LogEntry(BaseModel):
    number: int
    author: str
    at: datetime
    snapshot: str
    label: str
    step: Recorded
    added: list[ItemRow] = []
    removed: list[ItemRow] = []


@dataclass(frozen=True)
class DraftLog:
    owner: str
    start: Start
    entries: tuple[LogEntry, ...] = ()
    #: The revision before the first entry.
    first_revision: int = 0

    @property
    def revision(self) -> int:
        return self.entries[-1].number if self.entries else self.first_revision

    def then(self, entry: LogEntry) -> "DraftLog":
        return DraftLog(self.owner, self.start, (*self.entries, entry), self.first_revision)

    def until(self, revision: int) -> "DraftLog":
        earlier = tuple(entry for entry in self.entries if entry.number <= revision)
        return DraftLog(self.owner, self.start, earlier, self.first_revision)

    def follows(self, snapshot_id: str) -> bool:
        """Whether each step proposes the set anew: only under the model that first proposed it."""
        return self.start.items is None and all(
            it.snapshot == snapshot_id and not it.step.holds_set for it in self.entries
        )

    @cached_property
    def stacks(self) -> dict[str, list[LogEntry]]:
        """What can be undone, and what can be redone. The next of each is last."""
        stacks: dict[str, list[LogEntry]] = {"undo": [], "redo": []}
        for entry in self.entries:
            if isinstance(entry.step, ChangeStep):
                stacks["undo"].append(entry)
                stacks["redo"].clear()
            elif isinstance(entry.step, Undo) and stacks[entry.step.kind]:
                other = "redo" if entry.step.kind == "undo" else "undo"
                stacks[other].append(stacks[entry.step.kind].pop())
        return stacks

    @cached_property
    def standing(self) -> list[LogEntry]:
        """The entries but for the changes that were undone."""
        done = {entry.number for entry in self.stacks["undo"]}
        return [
            it for it in self.entries if it.number in done or not isinstance(it.step, ChangeStep)
        ]

    @cached_property
    def content(self) -> DraftContent:
        start = self.start
        # An expression can be long, and no step changes it in place.
        work = start.work.model_copy(update={"expression": None}).model_copy(deep=True)
        work.expression = start.work.expression
        content = DraftContent(
            name=start.name, work=work, set_id=start.set_id, base_version=start.base_version
        )
        for entry in self.standing:
            entry.step.apply(content, entry.author)
        return content

    @cached_property
    def items(self) -> tuple[Item, ...]:
        """An item that leaves and comes back has its old place."""
        rows = list(self.start.items or ())
        is_in = dict.fromkeys(rows, True)
        for entry in self.standing:
            rows += [row for row in entry.added if row not in is_in]
            is_in.update(dict.fromkeys(entry.removed, False) | dict.fromkeys(entry.added, True))
        return tuple(Item(*row) for row in rows if is_in[row])

    def unseen(self, revision: int, own_keys: list[str]) -> list[LogEntry]:
        """The steps since a revision, but for one's own, that changed anything."""
        own = set(own_keys)
        later = (it for it in self.entries if it.number > revision and it.step.key not in own)
        return [it for it in later if isinstance(it.step, ChangeStep | Undo)]

    def events(self, entries: list[LogEntry] | tuple[LogEntry, ...]) -> list[Event]:
        standing = {entry.number for entry in self.standing}
        return [
            Event(
                **entry.model_dump(include={"number", "author", "at", "label"}),
                key=entry.step.key,
                note=entry.step.note,
                undone=entry.number not in standing,
            )
            for entry in entries
        ]
