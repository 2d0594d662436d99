"""Work in progress: a start, and steps that are only ever added to."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from conceptset.errors import ForbiddenError, NotFoundError
from conceptset.fields import Json
from conceptset.store.saved.database import SavedWork
from conceptset.store.saved.schema import now, saved_draft, saved_step, study_set

#: For a draft with nothing unsaved. Any other stays until its owner discards it.
KEPT_FOR = timedelta(days=90)


@dataclass(frozen=True)
class DraftSummary:
    id: str
    revision: int
    name: str
    owner: str
    changed_by: str
    changed_at: datetime
    has_unsaved: bool


@dataclass(frozen=True)
class StoredDraft:
    summary: DraftSummary
    start: Json
    steps: list[Json]


_SUMMARY = [saved_draft.c[field.name] for field in fields(DraftSummary)]
_IS_IN_STUDY = saved_draft.c.id.in_(select(study_set.c.draft_id))


def new_id() -> str:
    return secrets.token_hex(8)


def add_draft(connection: Connection, draft: DraftSummary, start: Json) -> None:
    """Also clears away the drafts that have expired."""
    expired = ~saved_draft.c.has_unsaved & (saved_draft.c.changed_at < now() - KEPT_FOR)
    connection.execute(delete(saved_draft).where(expired, ~_IS_IN_STUDY))
    connection.execute(insert(saved_draft), vars(draft) | {"content": start})


def lock_draft(connection: Connection, draft: DraftSummary) -> bool:
    """Whether it is still at that revision; if so, it stays there until the transaction ends."""
    touch = update(saved_draft).where(_unchanged(draft)).values(changed_at=now())
    return bool(connection.execute(touch).rowcount)


def is_current(saved: SavedWork, draft: DraftSummary) -> bool:
    """Whether it is still at that revision, which is far quicker to ask than to load it."""
    with saved.reading() as connection:
        return bool(connection.scalar(select(saved_draft.c.id).where(_unchanged(draft))))


def add_steps(connection: Connection, draft: DraftSummary, steps: Sequence[Json]) -> None:
    """`draft` is its summary after them."""
    connection.execute(update(saved_draft).where(saved_draft.c.id == draft.id).values(vars(draft)))
    rows = [
        {"draft_id": draft.id, "number": step["number"], "author": step["author"], "content": step}
        for step in steps
    ]
    connection.execute(insert(saved_step), rows)


def load_draft(saved: SavedWork, draft_id: str) -> StoredDraft:
    draft = select(*_SUMMARY, saved_draft.c.content).where(saved_draft.c.id == draft_id)
    steps = select(saved_step.c.content).where(saved_step.c.draft_id == draft_id)
    with saved.reading() as connection:
        if (row := connection.execute(draft).first()) is None:
            raise _not_found(draft_id)
        found = connection.scalars(steps.order_by(saved_step.c.number))
        return StoredDraft(DraftSummary(*row[:-1]), row[-1], list(found))


def discard_draft(saved: SavedWork, draft_id: str, person: str) -> None:
    is_it = saved_draft.c.id == draft_id
    with saved.writing() as connection:
        if (owner := connection.scalar(select(saved_draft.c.owner).where(is_it))) is None:
            raise _not_found(draft_id)
        if owner != person:
            raise ForbiddenError(f"This draft is {owner}'s, and only they can discard it.")
        if not connection.execute(delete(saved_draft).where(is_it, ~_IS_IN_STUDY)).rowcount:
            raise ForbiddenError("This draft is a study's set. Take its row out of the protocol.")


def drafts_of(saved: SavedWork, person: str) -> list[DraftSummary]:
    """Those that the person began or took a step in, newest first. A study lists its own."""
    joined_in = select(saved_step.c.draft_id).where(saved_step.c.author == person)
    query = (
        select(*_SUMMARY)
        .where((saved_draft.c.owner == person) | saved_draft.c.id.in_(joined_in))
        .where(~_IS_IN_STUDY)
        .order_by(saved_draft.c.changed_at.desc())
    )
    with saved.reading() as connection:
        return [DraftSummary(*row) for row in connection.execute(query)]


def _unchanged(draft: DraftSummary) -> ColumnElement[bool]:
    return (saved_draft.c.id == draft.id) & (saved_draft.c.revision == draft.revision)


def _not_found(draft_id: str) -> NotFoundError:
    return NotFoundError(
        f"There is no draft {draft_id}. It may have been discarded, or had nothing unsaved for "
        f"{KEPT_FOR.days} days. The page's first screen and `conceptset saved list` show yours."
    )
