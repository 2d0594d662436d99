"""Work in progress, kept after every change so that its address reopens it."""

import secrets
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from conceptset.errors import ConflictError, NotFoundError
from conceptset.store.saved.database import SavedWork
from conceptset.store.saved.schema import now, saved_draft, saved_version

#: For a draft with nothing unsaved. Any other stays until a person discards it.
KEPT_FOR = timedelta(days=90)


@dataclass(frozen=True)
class DraftSummary:
    id: str
    revision: int
    name: str
    changed_by: str
    changed_at: datetime
    has_unsaved: bool


@dataclass(frozen=True)
class Draft(DraftSummary):
    content: dict[str, Any]


def create_draft(saved: SavedWork, name: str, content: dict[str, Any], author: str) -> Draft:
    """Also clears away the drafts that have expired."""
    expired = ~saved_draft.c.has_unsaved & (saved_draft.c.changed_at < now() - KEPT_FOR)
    with saved.writing() as connection:
        connection.execute(delete(saved_draft).where(expired))
        work = content["work"]
        # One seed, picked and left, is no work to keep.
        is_begun = len(work.get("seeds", ())) > 1 or any(
            (content.get("set_id"), *map(work.get, ("answers", "description", "expression")))
        )
        has_unsaved = is_begun and not _is_saved(connection, name, content)
        draft = Draft(secrets.token_hex(8), 1, name, author, now(), has_unsaved, content)
        connection.execute(insert(saved_draft), vars(draft))
    return draft


def change_draft(
    saved: SavedWork,
    draft_id: str,
    name: str,
    content: dict[str, Any],
    author: str,
    base_revision: int,
) -> Draft:
    """Replace the content, unless someone has changed it since the author read `base_revision`."""
    unchanged = (saved_draft.c.id == draft_id) & (saved_draft.c.revision == base_revision)
    with saved.writing() as connection:
        has_unsaved = not _is_saved(connection, name, content)
        draft = Draft(draft_id, base_revision + 1, name, author, now(), has_unsaved, content)
        if connection.execute(update(saved_draft).where(unchanged).values(vars(draft))).rowcount:
            return draft
        stored = _load(connection, draft_id)
    if stored.content != content:  # If equal, this repeats a change whose answer was lost.
        raise ConflictError(
            f"{stored.changed_by} changed this draft in another window. "
            "Open that version, or keep yours as a separate draft."
        )
    return stored


def load_draft(saved: SavedWork, draft_id: str) -> Draft:
    with saved.reading() as connection:
        return _load(connection, draft_id)


def discard_draft(saved: SavedWork, draft_id: str) -> None:
    with saved.writing() as connection:
        if not connection.execute(delete(saved_draft).where(saved_draft.c.id == draft_id)).rowcount:
            raise _not_found(draft_id)


def drafts_of(saved: SavedWork, author: str) -> list[DraftSummary]:
    """Those that the author was the last to change, newest first."""
    query = (
        select(*(saved_draft.c[field.name] for field in fields(DraftSummary)))
        .where(saved_draft.c.changed_by == author)
        .order_by(saved_draft.c.changed_at.desc())
    )
    with saved.reading() as connection:
        return [DraftSummary(**row) for row in connection.execute(query).mappings()]


def _is_saved(connection: Connection, name: str, content: dict[str, Any]) -> bool:
    """Whether the version that the draft edits holds all of it."""
    columns = saved_version.c
    query = select(columns.name, columns.work).where(
        columns.set_id == content.get("set_id"), columns.version == content.get("base_version")
    )
    version = connection.execute(query).first()
    return version is not None and version.work == content["work"] and name in ("", version.name)


def _load(connection: Connection, draft_id: str) -> Draft:
    query = select(saved_draft).where(saved_draft.c.id == draft_id)
    row = connection.execute(query).mappings().first()
    if row is None:
        raise _not_found(draft_id)
    return Draft(**row)


def _not_found(draft_id: str) -> NotFoundError:
    return NotFoundError(
        f"There is no draft {draft_id}. It may have been discarded, or had nothing unsaved for "
        f"{KEPT_FOR.days} days. The page's first screen and `conceptset saved list` show yours."
    )
