"""Saved sets as ATLAS lists, opens and saves them. Every save that changes one is a version.

ATLAS does not say which version it started from, so its save goes on top of the latest.
"""

from datetime import datetime
from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from conceptset.formats.atlas import expression_json
from conceptset.store.saved import sets
from conceptset.vocabulary.expression import Item

from ..dependencies import Author, CurrentSnapshot, Saved
from ..fields import ConceptId, Name, Note, RecordId
from ..responses import json_response
from .sources import SOURCE_KEY, user_json

router = APIRouter(prefix="/conceptset")


class Heading(BaseModel):
    name: Name
    description: Note | None = None


class SavedItem(BaseModel):
    concept_id: ConceptId = Field(alias="conceptId")
    descendants: bool = Field(False, alias="includeDescendants")
    excluded: bool = Field(False, alias="isExcluded")
    mapped: bool = Field(False, alias="includeMapped")


@router.get("")
@router.get("/", include_in_schema=False)
def list_sets(saved: Saved) -> Response:
    return json_response([_heading(latest) for latest in sets.list_sets(saved)])


@router.post("")
@router.post("/", include_in_schema=False)
def create(snapshot: CurrentSnapshot, saved: Saved, author: Author, heading: Heading) -> Response:
    content = sets.content_of(snapshot, heading.name, (), heading.description or "")
    return json_response(_heading(sets.create_set(saved, content, author)))


@router.get("/{set_id}")
def open_set(saved: Saved, set_id: RecordId) -> Response:
    return json_response(_heading(sets.load_set(saved, set_id)))


@router.put("/{set_id}")
def rename(
    snapshot: CurrentSnapshot, saved: Saved, author: Author, set_id: RecordId, heading: Heading
) -> Response:
    """A description that is left out stays as it is."""
    latest = sets.load_set(saved, set_id)
    description = latest.description if heading.description is None else heading.description
    if (heading.name, description) != (latest.name, latest.description):
        content = sets.content_of(snapshot, heading.name, latest.items, description, latest.work)
        latest = sets.save_version(saved, set_id, content, author, latest.version)
    return json_response(_heading(latest))


@router.delete("/{set_id}", status_code=204)
def archive(saved: Saved, author: Author, set_id: RecordId) -> None:
    """Takes the set off the list. Its versions stay."""
    sets.archive_set(saved, set_id, author)


@router.get("/{set_id}/items")
def list_items(saved: Saved, set_id: RecordId) -> Response:
    return json_response(_items(sets.load_set(saved, set_id)))


@router.put("/{set_id}/items")
def save_items(
    snapshot: CurrentSnapshot,
    saved: Saved,
    author: Author,
    set_id: RecordId,
    entries: list[SavedItem],
) -> bool:
    latest, items = sets.load_set(saved, set_id), tuple(Item(**vars(entry)) for entry in entries)
    if items != latest.items:
        # The answers that led to the old items stay with the old version.
        content = sets.content_of(snapshot, latest.name, items, latest.description)
        sets.save_version(saved, set_id, content, author, latest.version)
    return True


@router.get("/{set_id}/expression")
@router.get(f"/{{set_id}}/expression/{SOURCE_KEY}")
def expression(snapshot: CurrentSnapshot, saved: Saved, set_id: RecordId) -> Response:
    return json_response(expression_json(snapshot.vocabulary, sets.load_set(saved, set_id).items))


@router.get("/{set_id}/version/")
def list_versions(saved: Saved, set_id: RecordId) -> Response:
    return json_response([_version(version) for version in sets.list_versions(saved, set_id)])


@router.get("/{set_id}/version/{version}")
def open_version(saved: Saved, set_id: RecordId, version: RecordId) -> Response:
    old = sets.load_set(saved, set_id, version)
    return json_response(
        {"versionDTO": _version(old), "entityDTO": _heading(old), "items": _items(old)}
    )


@router.get("/{set_id}/version/{version}/expression")
def version_expression(
    snapshot: CurrentSnapshot, saved: Saved, set_id: RecordId, version: RecordId
) -> Response:
    items = sets.load_set(saved, set_id, version).items
    return json_response(expression_json(snapshot.vocabulary, items))


@router.put("/{set_id}/version/{version}/createAsset")
def copy_version(
    snapshot: CurrentSnapshot, saved: Saved, author: Author, set_id: RecordId, version: RecordId
) -> Response:
    """Saves that version as a new set."""
    old = sets.load_set(saved, set_id, version)
    content = sets.content_of(snapshot, old.name, old.items, old.description, old.work)
    return json_response(_heading(sets.create_set(saved, content, author)))


def _heading(version: sets.SetVersion) -> dict[str, Any]:
    return {
        "id": version.set_id,
        "name": version.name,
        "description": version.description,
        "createdBy": user_json(version.created_by),
        "createdDate": _milliseconds(version.created_at),
        "modifiedBy": user_json(version.saved_by),
        "modifiedDate": _milliseconds(version.saved_at),
        "tags": [],
    }


def _version(version: sets.SetVersion) -> dict[str, Any]:
    return {
        "assetId": version.set_id,
        "version": version.version,
        "createdBy": user_json(version.saved_by),
        "createdDate": _milliseconds(version.saved_at),
        "comment": version.approved_by and f"Approved by {version.approved_by}",
        "archived": False,
    }


def _items(saved_set: sets.SavedSet) -> list[dict[str, int]]:
    return [
        {
            "id": number,
            "conceptSetId": saved_set.set_id,
            "conceptId": item.concept_id,
            "includeDescendants": int(item.descendants),
            "isExcluded": int(item.excluded),
            "includeMapped": int(item.mapped),
        }
        for number, item in enumerate(saved_set.items, 1)
    ]


def _milliseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)
