"""Checking and comparing sets, their source codes, drift, and the library."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from conceptset.audit.check import Check, check
from conceptset.audit.codes import SourceCodes, source_codes
from conceptset.audit.compare import Comparison, compare
from conceptset.audit.drift import Drift, drift
from conceptset.errors import NotFoundError
from conceptset.formats.imported import ImportedSet
from conceptset.formats.writer import CSV_TYPE
from conceptset.proposal.query import MAX_ANSWERS, MAX_DESCRIPTION, ConceptId
from conceptset.store.saved.sets import latest_sets
from conceptset.store.snapshot import Snapshot
from conceptset.store.snapshots import Store

from .dependencies import CurrentProposer, CurrentSnapshot, Saved, StoreFolder
from .fields import RecordId
from .files import Imported, NamedExpression, imported_json
from .responses import download, json_response
from .routing import Route

router = APIRouter(prefix="/v1", tags=["audit"], route_class=Route)

Limit = Annotated[int, Query(ge=0, le=1_000_000, description="Concepts to give of each list.")]


class MeantExpression(NamedExpression):
    description: str = Field("", max_length=MAX_DESCRIPTION, description="What it should hold.")
    rejected: list[ConceptId] = Field(
        [], max_length=MAX_ANSWERS, description="Never to be called missing."
    )

    def concept_set(self) -> ImportedSet:
        found = super().concept_set()
        return replace(found, description=self.description, rejected=tuple(self.rejected))


class Pair(BaseModel):
    left: NamedExpression
    right: NamedExpression


@router.post("/check", response_model=Check)
def check_set(
    snapshot: CurrentSnapshot,
    proposer: CurrentProposer,
    body: MeantExpression,
    missing: Annotated[bool, Query(description="Look for missing and misplaced concepts.")] = True,
) -> Response:
    return json_response(check(snapshot, body.concept_set(), proposer if missing else None))


@router.post("/compare", response_model=Comparison)
def compare_sets(snapshot: CurrentSnapshot, body: Pair, limit: Limit = 500) -> Response:
    """Source codes count as the standard concepts that they map to."""
    left, right = body.left.concept_set(), body.right.concept_set()
    return json_response(compare(snapshot, left, right, limit))


@router.post("/codes", response_model=SourceCodes, responses={200: {"content": {CSV_TYPE: {}}}})
def list_source_codes(
    snapshot: CurrentSnapshot,
    body: NamedExpression,
    vocabulary: Annotated[list[str] | None, Query(max_length=200)] = None,
    format: Literal["json", "csv"] = "json",
) -> Response:
    found = source_codes(snapshot, body.concept_set(), vocabulary)
    if format == "csv":
        return download(found.csv(), f"{found.name} codes.csv", CSV_TYPE)
    return json_response(found)


@router.get("/drift", response_model=Drift)
def drift_report(
    snapshot: CurrentSnapshot,
    store: StoreFolder,
    saved: Saved,
    since: Annotated[str | None, Query(max_length=50, description="The old snapshot.")] = None,
    limit: Limit = 50,
) -> Response:
    """What changed in each saved and library set. To accept its repairs, save `repaired`."""
    return json_response(drift(Store(store), snapshot, latest_sets(saved), since, limit))


@router.get("/library", response_model=list[Check])
def library(snapshot: CurrentSnapshot) -> Response:
    """Every set with its findings, short of missing concepts. Its position is its number."""
    return json_response([check(snapshot, each) for each in snapshot.library])


@router.get("/library/{number}", response_model=Imported)
def library_set(snapshot: CurrentSnapshot, number: RecordId) -> Response:
    return json_response(imported_json(snapshot.vocabulary, _numbered(snapshot, number)))


@router.get("/library/{number}/check", response_model=Check)
def check_library_set(
    snapshot: CurrentSnapshot, proposer: CurrentProposer, number: RecordId
) -> Response:
    """All its findings, missing concepts included."""
    return json_response(check(snapshot, _numbered(snapshot, number), proposer))


def _numbered(snapshot: Snapshot, number: int) -> ImportedSet:
    if number >= len(snapshot.library):
        raise NotFoundError(f"The library has no set {number}. GET /v1/library lists them from 0.")
    return snapshot.library[number]
