"""Saved sets: versions, approval and the archive."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from conceptset.audit.check import Check, check
from conceptset.audit.concepts import known_rows
from conceptset.audit.findings import Edit
from conceptset.audit.sources import imported_from
from conceptset.audit.versions import Held, compare_versions, repaired
from conceptset.fields import WITHOUT_NUL, Name, RecordId
from conceptset.formats.imported import lacking_details
from conceptset.formats.read.atlas import sets_from_json
from conceptset.formats.write.atlas import expression_json
from conceptset.proposal.query import MAX_ANSWERS, MAX_DESCRIPTION
from conceptset.review.origins import work_behind
from conceptset.review.view import Comment, said_in
from conceptset.review.work import Work
from conceptset.store.saved import sets
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.expression import ConceptSet

from .dependencies import Author, CurrentProposer, CurrentSnapshot, Saved
from .responses import json_response
from .routing import Route

router = APIRouter(prefix="/v1/sets", tags=["saved sets"], route_class=Route)


class NewSet(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name
    description: str = Field("", max_length=MAX_DESCRIPTION, pattern=WITHOUT_NUL)
    expression: dict[str, Any] = Field(description="As ATLAS writes it.")
    work: Work | None = Field(None, description="The seeds, answers and notes behind it.")


class NewVersion(NewSet):
    base_version: RecordId = Field(description="The version that these changes start from.")


class OpenedSet(BaseModel):
    about: sets.SetVersion
    expression: dict[str, Any]
    work: Work | None
    said: list[Comment] = Field(description="Its answers and remarks, with their concepts' names.")


class Repairs(BaseModel):
    model_config = ConfigDict(extra="forbid")

    edits: list[Edit] = Field(
        max_length=MAX_ANSWERS, description="As findings and drift give them."
    )


class CheckedSet(BaseModel):
    about: sets.SetVersion
    check: Check


@router.get("")
def list_sets(saved: Saved, archived: bool = False) -> list[sets.SetVersion]:
    """The latest version of each set, or of each archived one."""
    return sets.list_sets(saved, archived)


@router.get("/checks", response_model=list[CheckedSet])
def check_sets(snapshot: CurrentSnapshot, saved: Saved) -> Response:
    """The latest version of each set with its findings, short of missing concepts."""
    return json_response(
        [
            {"about": each.about(), "check": check(snapshot, ConceptSet(each.name, each.items))}
            for each in sets.latest_sets(saved)
        ]
    )


@router.post("", status_code=201)
def create(new: NewSet, snapshot: CurrentSnapshot, saved: Saved, author: Author) -> sets.SetVersion:
    return sets.create_set(saved, _content(snapshot, new), author).about()


@router.get("/{set_id}", response_model=OpenedSet)
def open_set(
    set_id: RecordId,
    snapshot: CurrentSnapshot,
    saved: Saved,
    version: Annotated[int | None, Query(ge=0, lt=2**31, description="Else the latest.")] = None,
) -> Response:
    found = sets.load_set(saved, set_id, version)
    vocabulary = snapshot.vocabulary
    return json_response(
        {
            "about": found.about(),
            "expression": expression_json(vocabulary, found.items, found.details),
            "work": found.work,
            "said": said_in(vocabulary, work_behind(found), known_rows(snapshot, found.members)),
        }
    )


@router.get("/{set_id}/check", response_model=Check)
def check_set(
    set_id: RecordId,
    snapshot: CurrentSnapshot,
    proposer: CurrentProposer,
    saved: Saved,
    version: Annotated[int | None, Query(ge=0, lt=2**31, description="Else the latest.")] = None,
) -> Response:
    """All its findings, given its description and its author's answers."""
    found = imported_from(snapshot.vocabulary, sets.load_set(saved, set_id, version))
    return json_response(check(snapshot, found, proposer))


@router.get("/{set_id}/versions")
def list_versions(set_id: RecordId, saved: Saved) -> list[sets.SetVersion]:
    """Newest first."""
    return sets.list_versions(saved, set_id)


@router.post("/{set_id}/versions", status_code=201)
def save_version(
    set_id: RecordId, new: NewVersion, snapshot: CurrentSnapshot, saved: Saved, author: Author
) -> sets.SetVersion:
    """Refused with 409 if someone has saved since `base_version`."""
    content = _content(snapshot, new)
    return sets.save_version(saved, set_id, content, author, new.base_version).about()


@router.put("/{set_id}/versions/{version}/approval")
def approve(set_id: RecordId, version: RecordId, saved: Saved, author: Author) -> sets.SetVersion:
    return sets.approve(saved, set_id, version, author).about()


@router.get("/{set_id}/versions/{version}/difference/{other}", response_model=list[Held])
def compare(
    set_id: RecordId, version: RecordId, other: RecordId, snapshot: CurrentSnapshot, saved: Saved
) -> Response:
    """What each of two versions held when it was saved, and the other did not."""
    left, right = (sets.load_set(saved, set_id, each) for each in (version, other))
    return json_response(compare_versions(snapshot, left, right))


@router.post("/{set_id}/versions/{version}/repairs", status_code=201)
def repair(
    set_id: RecordId,
    version: RecordId,
    repairs: Repairs,
    snapshot: CurrentSnapshot,
    saved: Saved,
    author: Author,
) -> sets.SetVersion:
    """Saves the next version, with these edits and no other change. 409 unless it is the latest."""
    content = repaired(snapshot, sets.load_set(saved, set_id, version), repairs.edits)
    return sets.save_version(saved, set_id, content, author, version).about()


@router.post("/{set_id}/versions/{version}/copy", status_code=201)
def go_back(
    set_id: RecordId,
    version: RecordId,
    base_version: Annotated[RecordId, Body(embed=True)],
    saved: Saved,
    author: Author,
) -> sets.SetVersion:
    """Saves an earlier version again, as the next. 409 unless `base_version` is the latest."""
    content = replace(sets.load_set(saved, set_id, version).content(), note=f"As version {version}")
    return sets.save_version(saved, set_id, content, author, base_version).about()


@router.delete("/{set_id}", status_code=204)
def archive(set_id: RecordId, saved: Saved, author: Author) -> None:
    """Take the set off the lists. Its versions still open by their address."""
    sets.archive_set(saved, set_id, author)


@router.post("/{set_id}/restoration", status_code=204)
def restore(set_id: RecordId, saved: Saved) -> None:
    """List an archived set again, just as it was."""
    sets.restore_set(saved, set_id)


def _content(snapshot: Snapshot, new: NewSet) -> sets.Content:
    work = new.work.model_dump() if new.work else None
    [found] = sets_from_json([{"expression": new.expression}], new.name, "expression")
    content = sets.content_of(snapshot, new.name, found.items, new.description, work)
    return replace(content, details=lacking_details(snapshot.vocabulary, found))
