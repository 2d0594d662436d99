"""What a version of a study keeps, and what moved between two versions."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import BaseModel

from conceptset.audit.concepts import concept_list, known_rows
from conceptset.formats.imported import counted, some
from conceptset.formats.provenance import Signature
from conceptset.review.steps import ItemRow
from conceptset.review.work import Work
from conceptset.store.saved.studies import StudyVersion
from conceptset.store.snapshot import Snapshot
from conceptset.study.contents import Agreement, SiteCounts, StudyContents, StudySet, UnreadRow
from conceptset.study.guesses import Guess
from conceptset.study.protocol import Row
from conceptset.vocabulary.expression import Item

#: A row's fields, as a person calls them.
FIELDS = {
    "name": "name",
    "role": "role",
    "description": "description",
    "seeds": "seeds",
    "source": "existing set",
}


class Place(BaseModel):
    """Ties a row to the draft in which its set is reviewed."""

    number: int
    row: Row
    draft_id: str
    #: The items of the file or the library set that the row names, as it last had them.
    given: list[ItemRow] | None = None
    #: What the name was taken for, if nothing has just that name.
    guess: Guess | None = None


class KeptSet(Place):
    description: str
    items: list[ItemRow]
    members: list[int]
    work: Work
    details: dict[int, dict[str, str]]
    set_id: int | None = None
    version: int | None = None
    saved: Signature | None = None
    approved: Signature | None = None

    @property
    def open_guess(self) -> Guess | None:
        return None if self.approved else self.guess


class Record(BaseModel):
    snapshot: str = ""
    vocabulary_version: str = ""
    sets: list[KeptSet] = []
    #: Those whose rows have left the protocol.
    former: list[Place] = []
    unread: list[UnreadRow] = []
    notes: list[str] = []
    agreements: list[Agreement] = []
    disputes: int = 0
    sites: list[SiteCounts] = []

    def contents(self, about: StudyVersion) -> StudyContents:
        sets = (
            StudySet(
                number=each.number,
                name=each.row.name,
                items=tuple(Item(*row) for row in each.items),
                role=each.row.role,
                description=each.description,
                details=each.details,
                work=each.work,
                set_id=each.set_id,
                version=each.version,
                saved=each.saved,
                approved=each.approved,
                guess=each.guess,
            )
            for each in self.sets
        )
        return StudyContents(
            name=about.name,
            version=about.version,
            saved=Signature(about.saved_by, about.saved_at),
            snapshot=self.snapshot,
            vocabulary_version=self.vocabulary_version,
            sets=tuple(sets),
            unread=tuple(self.unread),
            agreements=tuple(self.agreements),
            disputes=self.disputes,
            sites=tuple(self.sites),
        )


class Move(BaseModel):
    """`number` is a set's, or null for the study as a whole."""

    kind: Literal["added", "removed", "changed"] = "changed"
    number: int | None = None
    name: str = ""
    message: str
    joined: list[int] = []
    dropped: list[int] = []


def moves(snapshot: Snapshot, old: Record, new: Record) -> list[Move]:
    """What moved concepts comes before what did not."""
    found = list(_moves(snapshot, old, new)) if old.snapshot else []
    if old.snapshot and not found and old != new:
        found = [Move(message="The protocol or a draft was edited, and no set has moved.")]
    return sorted(
        found,
        key=lambda it: it.kind == "changed" and bool(it.name) and not (it.joined or it.dropped),
    )


def _moves(snapshot: Snapshot, old: Record, new: Record) -> Iterator[Move]:
    if old.vocabulary_version != new.vocabulary_version:
        yield Move(
            message=f"The vocabulary is {new.vocabulary_version}, not {old.vocabulary_version}."
        )
    elif old.snapshot != new.snapshot:
        yield Move(message=f"The counts are now those of snapshot {new.snapshot}.")
    for site in new.sites:
        if site not in old.sites:
            yield Move(message=f"New counts from {site.site}.")
    before, former = {it.number: it for it in old.sets}, {it.number for it in old.former}
    for each in new.sets:
        about = {"number": each.number, "name": each.row.name}
        if (was := before.pop(each.number, None)) is None:
            how = "Came back, with its decisions" if each.number in former else "Added"
            message = f"{how}: {counted(len(each.members), 'concept')}."
            yield Move.model_validate(about | {"kind": "added", "message": message})
            continue
        joined, dropped = (
            np.setdiff1d(one.members, other.members).tolist()
            for one, other in ((each, was), (was, each))
        )
        told = [*_changes(was, each), *_told(snapshot, joined, "joined")]
        if message := " ".join([*told, *_told(snapshot, dropped, "left")]):
            moved = {"message": message, "joined": joined, "dropped": dropped}
            yield Move.model_validate(about | moved)
    unread = {each.name for each in new.unread}
    for was in before.values():
        why = "Its row can no longer be read." if was.row.name in unread else "Removed."
        kept = " Its decisions come back if the row does." * bool(was.work.answers or was.saved)
        yield Move(kind="removed", number=was.number, name=was.row.name, message=why + kept)


def _changes(old: KeptSet, new: KeptSet) -> Iterator[str]:
    if old.row.name != new.row.name:
        yield f'It was called "{old.row.name}".'
    fields = [it for it in list(FIELDS)[1:] if getattr(old.row, it) != getattr(new.row, it)]
    if fields:
        yield f"The protocol changed its {some(FIELDS[it] for it in fields)}."
    if "description" not in fields and old.description != new.description:
        yield "Its description was changed."
    if "source" not in fields and old.given != new.given:
        yield f"{new.row.source} has changed."
    said = {tuple(it) for it in (*old.work.answers, *old.work.remarks)}
    if more := [it for it in (*new.work.answers, *new.work.remarks) if tuple(it) not in said]:
        who = some(dict.fromkeys(it.author for it in more))
        yield f"{counted(len(more), 'new answer')} or note{'s' * bool(more[1:])} by {who}."
    elif len(new.work.answers) < len(old.work.answers):
        yield "An answer was taken back."
    if old.work.advice != new.work.advice:
        advice = new.work.advice
        yield f"Advised by {advice.model}." if advice else "The assistant's advice was set aside."
    if new.approved and new.approved != old.approved:
        yield f"Approved by {new.approved.author}."
    elif old.approved and not new.approved:
        yield f"It is no longer as {old.approved.author} approved it."
    elif new.saved and new.saved != old.saved:
        yield f"Saved by {new.saved.author}."


def _told(snapshot: Snapshot, ids: list[int], verb: str) -> Iterator[str]:
    """Names the most recorded."""
    if ids:
        shown = concept_list(snapshot, known_rows(snapshot, ids), 2).concepts
        names = ", ".join(f'"{each.name}"' for each in shown)
        such = f"{', such as' if len(ids) > len(shown) else ':'} {names}" * bool(shown)
        yield f"{counted(len(ids), 'concept')} {verb}{such}."
