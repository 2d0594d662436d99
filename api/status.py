"""Readiness, what is being served, and where to sign in."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

import conceptset
from conceptset.errors import NotFoundError, StoreError
from conceptset.evaluation.report import Table, sections
from conceptset.store.snapshots import RefreshRecord

from .callers import Identity
from .dependencies import Caller, CurrentSnapshot, StoreFolder
from .oidc import SignIn
from .responses import download
from .routing import Route

router = APIRouter(tags=["status"], route_class=Route)


class Health(BaseModel):
    status: Literal["ready"] = "ready"
    snapshot: str


class Status(BaseModel):
    release: str
    caller: Identity
    snapshot: str
    created_at: datetime
    age_seconds: int
    vocabulary_version: str
    concepts: int
    persons: int
    threshold: int = Field(description="Counts under this many persons are not kept.")
    library_sets: int
    missing_evidence: list[str]
    evaluation: dict[str, Any] = Field(description="What the refresh measured of its model.")
    has_report: bool = Field(description="Whether `conceptset evaluate` has written a report.")
    last_refresh: RefreshRecord | None
    problem: str | None = Field(description="What cannot be served, and why.")


class ReportSection(BaseModel):
    title: str
    paragraphs: list[str]
    tables: list[Table]


class Evaluation(BaseModel):
    snapshot: str
    created_at: datetime
    sections: list[ReportSection]


@router.get("/health")
async def health(snapshot: CurrentSnapshot) -> Health:
    """The server listens only once it is ready, so any answer means that it is."""
    return Health(snapshot=snapshot.id)


@router.get("/v1/sign-in")
async def sign_in(request: Request) -> SignIn | None:
    """Where the page sends a person for a token. Null without OIDC."""
    return request.app.state.sign_in


@router.get("/v1/status")
def status(request: Request, snapshot: CurrentSnapshot, caller: Caller) -> Status:
    live, manifest = request.app.state.live, snapshot.manifest
    return Status(
        release=conceptset.__version__,
        caller=caller,
        snapshot=snapshot.id,
        created_at=manifest.created_at,
        age_seconds=int((datetime.now(UTC) - manifest.created_at).total_seconds()),
        vocabulary_version=manifest.vocabulary_version,
        concepts=len(snapshot.vocabulary),
        persons=snapshot.counts.total_persons,
        threshold=snapshot.counts.threshold,
        library_sets=len(snapshot.library),
        missing_evidence=list(manifest.missing_evidence.values()),
        evaluation=manifest.evaluation,
        has_report=os.access(live.store.path / "evaluation" / "report.html", os.R_OK),
        last_refresh=live.store.last_refresh(),
        problem=" ".join(filter(None, [live.problem, request.app.state.saved.problem])) or None,
    )


@router.get("/v1/status/report", response_class=Response)
def report(store: StoreFolder) -> Response:
    """The report that `conceptset evaluate` wrote, as one HTML file."""
    return download(_evaluated(store, "report.html"), "evaluation.html", "text/html")


@router.get("/v1/status/evaluation")
def evaluation(store: StoreFolder) -> Evaluation:
    """The text and tables of that report."""
    try:
        measured = json.loads(_evaluated(store, "report.json"))
        return Evaluation(
            snapshot=measured["snapshot"],
            created_at=measured["created_at"],
            sections=[ReportSection(**vars(section)) for section in sections(measured)],
        )
    except (ValueError, KeyError, TypeError):
        raise StoreError("The report is damaged. Run `conceptset evaluate` again.") from None


def _evaluated(store: Path, name: str) -> bytes:
    try:
        return (store / "evaluation" / name).read_bytes()
    except FileNotFoundError:
        raise NotFoundError("There is no report yet. Run `conceptset evaluate`.") from None
