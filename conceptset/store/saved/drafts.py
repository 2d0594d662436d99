"""Work in progress, kept after every change so that its address reopens it."""

import secrets
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, insert, select, update

from conceptset.errors import ConflictError, NotFoundError
from conceptset.store.saved.database import SavedWork
from conceptset.store.saved.schema import now, saved_draft


@dataclass(frozen=True)
class DraftSummary:
    id: str
    revision: int
    name: str
    changed_by: str
    changed_at: datetime


@dataclass(frozen=True)
class Draft(DraftSummary):
    content: dict[str, Any]


def create_draft(saved: SavedWork, name: str, content: dict[str, Any], author: str) -> Draft:
    draft = Draft(secrets.token_hex(8), 1, name, author, now(), content)
    with saved.writing() as connection:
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
    draft = Draft(draft_id, base_revision + 1, name, author, now(), content)
    unchanged = (saved_draft.c.id == draft_id) & (saved_draft.c.revision == base_revision)
    with saved.writing() as connection:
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


def recent_drafts(saved: SavedWork, author: str, limit: int) -> list[DraftSummary]:
    query = (
        select(*(saved_draft.c[field.name] for field in fields(DraftSummary)))
        .where(saved_draft.c.changed_by == author)
        .order_by(saved_draft.c.changed_at.desc())
        .limit(limit)
    )
    with saved.reading() as connection:
        return [DraftSummary(**row) for row in connection.execute(query).mappings()]


def _load(connection: Connection, draft_id: str) -> Draft:
    query = select(saved_draft).where(saved_draft.c.id == draft_id)
    row = connection.execute(query).mappings().first()
    if row is None:
        raise NotFoundError(f"There is no draft {draft_id}. Check that the address is complete.")
    return Draft(**row)
