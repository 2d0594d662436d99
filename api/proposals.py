"""Proposals over HTTP."""

from typing import Annotated

from fastapi import APIRouter, Body, Response

from conceptset.proposal.query import Proposal, Query
from conceptset.review.outline import Outline, outline
from conceptset.review.work import Work

from .dependencies import CurrentProposer, CurrentSnapshot
from .responses import json_response
from .routing import Route

EXAMPLE = {"seeds": ["type 2 diabetes"], "description": "excluding neonatal"}

router = APIRouter(prefix="/v1", tags=["proposals"], route_class=Route)


@router.post("/proposals", response_model=Proposal)
def propose(
    query: Annotated[Query, Body(examples=[EXAMPLE])], proposer: CurrentProposer
) -> Response:
    """Grow seeds, or a draft expression, into a whole concept set."""
    return json_response(proposer.propose(query))


@router.post("/outlines", response_model=Outline)
def lay_out(
    work: Annotated[Work, Body(examples=[EXAMPLE])],
    snapshot: CurrentSnapshot,
    proposer: CurrentProposer,
) -> Response:
    """The proposal for the page's work, as a hierarchy."""
    return json_response(outline(snapshot, proposer, work))
