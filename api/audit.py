"""Checking and comparing sets, their source codes, drift, and the library."""

from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, Field

from conceptset.audit.check import Check, check
from conceptset.audit.codes import SourceCodes, source_codes
from conceptset.audit.compare import Comparison, compare
from conceptset.audit.drift import Drift, drift
from conceptset.audit.sources import library_addresses, library_set_at, saved_id
from conceptset.audit.versions import save_repaired
from conceptset.formats.imported import ImportedSet
from conceptset.formats.write.writer import CSV_TYPE
from conceptset.proposal.query import MAX_ANSWERS, MAX_DESCRIPTION, ConceptId
from conceptset.store.saved.sets import SetVersion, latest_sets
from conceptset.store.snapshots import Store

from .dependencies import Author, CurrentProposer, CurrentSnapshot, Saved, StoreFolder
from .files import Imported, NamedExpression, imported_json
from .responses import download, json_response
from .routing import Route
from .sets import Repairs

router = APIRouter(prefix="/v1", tags=["audit"], route_class=Route)

Limit = Annotated[int, Query(ge=0, le=1_000_000, description="Concepts to give of each list.")]
Address = Annotated[str, Path(max_length=200, description="Its address, or its position from 0.")]


class MeantExpression(NamedExpression):
    description: str = Field("", max_length=MAX_DESCRIPTION, description="What it should hold.")
    rejected: list[ConceptId] = Field(
        [], max_length=MAX_ANSWERS, description="Never to be called missing."
    )

    def concept_set(self) -> ImportedSet:
        found = super().concept_set()
        return replace(found, description=self.description, rejected=tuple(self.rejected))


@dataclass
class LibraryCheck(Check):
    """`address` outlasts refreshes. `set_id` is the saved set that it is, if approved here."""

    address: str
    set_id: int | None


class LibrarySet(Imported):
    source: str
    description: str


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
    """What changed in each saved and library set. Its edits go to the `repairs` routes."""
    return json_response(drift(Store(store), snapshot, latest_sets(saved), since, limit))


@router.get("/library", response_model=list[LibraryCheck])
def library(snapshot: CurrentSnapshot) -> Response:
    """Every set with its findings, short of missing concepts."""
    sets = snapshot.library
    return json_response(
        [
            _fields(check(snapshot, each)) | {"address": address, "set_id": saved_id(each)}
            for each, address in zip(sets, library_addresses(sets), strict=True)
        ]
    )


@router.get("/library/{address}", response_model=LibrarySet)
def library_set(snapshot: CurrentSnapshot, address: Address) -> Response:
    found = library_set_at(snapshot.library, address)
    about = {"source": found.source, "description": found.description}
    return json_response(imported_json(snapshot.vocabulary, found) | about)


@router.get("/library/{address}/check", response_model=Check)
def check_library_set(
    snapshot: CurrentSnapshot, proposer: CurrentProposer, address: Address
) -> Response:
    """All its findings, missing concepts included."""
    return json_response(check(snapshot, library_set_at(snapshot.library, address), proposer))


@router.post("/library/{address}/repairs", status_code=201)
def repair_library_set(
    snapshot: CurrentSnapshot, address: Address, repairs: Repairs, saved: Saved, author: Author
) -> SetVersion:
    """Saves a copy of the set as version 1, and that with the edits as version 2."""
    found = library_set_at(snapshot.library, address)
    return save_repaired(snapshot, saved, found, repairs.edits, author).about()


def _fields(found: Check) -> dict[str, Any]:
    return {field.name: getattr(found, field.name) for field in fields(found)}
