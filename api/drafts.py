"""Drafts: the page's work in progress, kept after every answer."""

from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import BaseModel

from conceptset.review.work import DraftContent
from conceptset.store.saved import drafts

from .dependencies import Author, Caller, Saved
from .fields import RecordId
from .routing import Route

router = APIRouter(prefix="/v1/drafts", tags=["drafts"], route_class=Route)

DraftId = Annotated[str, Path(pattern="^[0-9a-f]{1,32}$")]


class DraftChange(BaseModel):
    content: DraftContent
    base_revision: RecordId


@router.get("")
def list_drafts(saved: Saved, caller: Caller) -> list[drafts.DraftSummary]:
    """The drafts that the caller was the last to change, newest first."""
    return drafts.drafts_of(saved, caller.name)


@router.post("", status_code=201)
def create(content: DraftContent, saved: Saved, author: Author) -> drafts.DraftSummary:
    return drafts.create_draft(saved, content.name, content.model_dump(), author)


@router.get("/{draft_id}")
def open_draft(draft_id: DraftId, saved: Saved) -> drafts.Draft:
    return drafts.load_draft(saved, draft_id)


@router.put("/{draft_id}")
def change(
    draft_id: DraftId, change: DraftChange, saved: Saved, author: Author
) -> drafts.DraftSummary:
    """Refused with 409 if someone has changed it since `base_revision`."""
    name, content = change.content.name, change.content.model_dump()
    return drafts.change_draft(saved, draft_id, name, content, author, change.base_revision)


@router.delete("/{draft_id}", status_code=204)
def discard(draft_id: DraftId, saved: Saved) -> None:
    """For good. Versions that were saved from it stay."""
    drafts.discard_draft(saved, draft_id)
