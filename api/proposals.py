"""Proposals over HTTP."""

from fastapi import APIRouter, Response

from conceptset.expansion.schema import Proposal, Query

from .dependencies import CurrentProposer
from .responses import json_response

router = APIRouter(prefix="/v1", tags=["proposals"])


@router.post("/proposals", response_model=Proposal)
def propose(query: Query, proposer: CurrentProposer) -> Response:
    """Grow seeds, or a draft expression, into a whole concept set."""
    return json_response(proposer.propose(query))
