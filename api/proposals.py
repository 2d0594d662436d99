"""Proposals over HTTP."""

from typing import Annotated

from fastapi import APIRouter, Body, Request, Response
from fastapi import Query as Option
from pydantic import Field

from conceptset.proposal.query import Proposal, Query
from conceptset.review.brief import Brief, in_brief
from conceptset.review.outline import Outline, outline
from conceptset.review.work import Work

from .assistant import site_assistant
from .dependencies import CurrentProposer, CurrentSnapshot, served_for
from .responses import json_response
from .routing import Route

EXAMPLE = {"seeds": ["type 2 diabetes"], "description": "excluding neonatal"}

router = APIRouter(prefix="/v1", tags=["proposals"], route_class=Route)


class AssistedQuery(Query):
    assist: bool = Field(False, description="Whether to ask the site's language model.")


@router.post("/proposals", response_model=Proposal | Brief)
def propose(
    query: Annotated[AssistedQuery, Body(examples=[EXAMPLE])],
    request: Request,
    brief: Annotated[bool, Option(description="Give only the telling lines.")] = False,
) -> Response:
    """Grow seeds, or a draft expression, into a whole concept set."""
    served = served_for(request)
    if query.assist:
        query.advice = served.advisor.advise(query, site_assistant(request))
    proposal = served.proposer.propose(query)
    return json_response(in_brief(served.snapshot, query, proposal) if brief else proposal)


@router.post("/outlines", response_model=Outline)
def lay_out(
    work: Annotated[Work, Body(examples=[EXAMPLE])],
    snapshot: CurrentSnapshot,
    proposer: CurrentProposer,
) -> Response:
    """The proposal for the page's work, as a hierarchy."""
    return json_response(outline(snapshot, proposer, work))
