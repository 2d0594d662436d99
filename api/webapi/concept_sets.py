"""Saved sets as ATLAS lists, opens and saves them. Every save that changes one is a version.

ATLAS does not say which version it started from, so its save goes on top of the latest.
"""

from dataclasses import replace
from datetime import datetime
from itertools import count
from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from conceptset.fields import WITHOUT_NUL, Name, RecordId
from conceptset.formats.write.atlas import expression_json
from conceptset.proposal.query import MAX_DESCRIPTION, ConceptId
from conceptset.store.saved import sets
from conceptset.store.saved.database import SavedWork
from conceptset.vocabulary.expression import Item

from ..dependencies import Author, CurrentSnapshot, Saved
from ..responses import json_response
from ..routing import Route
from .limits import MAX_ITEMS
from .sources import SOURCE_KEY, user_json

router = APIRouter(prefix="/conceptset", route_class=Route)


class Heading(BaseModel):
    name: Name
    description: str | None = Field(None, max_length=MAX_DESCRIPTION, pattern=WITHOUT_NUL)


class SavedItem(BaseModel):
    concept_id: ConceptId = Field(alias="conceptId")
    descendants: bool = Field(False, alias="includeDescendants")
    excluded: bool = Field(False, alias="isExcluded")
    mapped: bool = Field(False, alias="includeMapped")


SavedItems = Annotated[list[SavedItem], Field(fail_fast=True, max_length=MAX_ITEMS)]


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
def rename(saved: Saved, author: Author, set_id: RecordId, heading: Heading) -> Response:
    """A blank description leaves the old one: Atlas3 saves it without having read it."""
    latest = sets.load_set(saved, set_id)
    description, work = latest.description, latest.work
    if (words := (heading.description or "").split()) and words != description.split():
        description = heading.description or ""
        if work and work.get("description") == latest.description:
            work = work | {"description": description}
    if (heading.name, description) != (latest.name, latest.description):
        content = replace(latest.content(), name=heading.name, description=description, work=work)
        latest = sets.save_version(saved, set_id, content, author, latest.version)
    return json_response(_heading(latest))


@router.get("/{set_id}/exists")
def count_namesakes(saved: Saved, set_id: RecordId, name: str = "") -> int:
    """How many other sets have the name. A set that is not saved yet asks with id 0."""
    return sum(it.name == name.strip() and it.set_id != set_id for it in sets.list_sets(saved))


@router.get("/{set_id}/copy-name")
def name_for_copy(saved: Saved, set_id: RecordId) -> Response:
    return json_response({"copyName": _copy_name(saved, sets.load_set(saved, set_id).name)})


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
    entries: SavedItems,
) -> bool:
    latest, items = sets.load_set(saved, set_id), tuple(Item(**vars(entry)) for entry in entries)
    # The same items in another order must not put an unapproved version over an approved one.
    if set(items) != set(latest.items):
        content = sets.content_of(snapshot, latest.name, items, latest.description, latest.work)
        sets.save_version(saved, set_id, content, author, latest.version)
    return True


@router.get("/{set_id}/expression")
@router.get(f"/{{set_id}}/expression/{SOURCE_KEY}")
def expression(snapshot: CurrentSnapshot, saved: Saved, set_id: RecordId) -> Response:
    latest = sets.load_set(saved, set_id)
    return json_response(expression_json(snapshot.vocabulary, latest.items, latest.details))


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
@router.get(f"/{{set_id}}/version/{{version}}/expression/{SOURCE_KEY}")
def version_expression(
    snapshot: CurrentSnapshot, saved: Saved, set_id: RecordId, version: RecordId
) -> Response:
    items = sets.load_set(saved, set_id, version).items
    return json_response(expression_json(snapshot.vocabulary, items))


@router.put("/{set_id}/version/{version}/createAsset")
def copy_version(saved: Saved, author: Author, set_id: RecordId, version: RecordId) -> Response:
    """Saves that version as a new set."""
    old = sets.load_set(saved, set_id, version)
    content = replace(old.content(), name=_copy_name(saved, old.name))
    return json_response(_heading(sets.create_set(saved, content, author)))


def _copy_name(saved: SavedWork, name: str) -> str:
    """One that no set has, since ATLAS 2 saves no set under another's name."""
    taken, first = {it.name for it in sets.list_sets(saved)}, f"COPY OF {name[:480]}".strip()
    names = (f"{first} ({number})" if number else first for number in count())
    return next(each for each in names if each not in taken)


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
