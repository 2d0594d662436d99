"""The assistant over HTTP: the site's own, or one in the caller's chat window."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Request
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from conceptset.assistant.chat import (
    MAX_MODEL_NAME,
    MAX_REPLY,
    Assistant,
    Pasted,
    UnansweredError,
    Watched,
)
from conceptset.assistant.endpoint import NOT_SET_UP, Endpoint
from conceptset.assistant.settings import AssistantSettings
from conceptset.errors import InputError
from conceptset.proposal.query import Advice, Query

from .dependencies import served_for
from .routing import Route

router = APIRouter(prefix="/v1", tags=["proposals"], route_class=Route)


class AssistantOffer(BaseModel):
    model: str | None = Field(description="The site's language model, if it has one.")


class Consultation(BaseModel):
    model_config = ConfigDict(extra="forbid")

    query: Query
    replies: list[Annotated[str, StringConstraints(max_length=MAX_REPLY)]] | None = Field(
        None,
        max_length=3,
        description="Those pasted from a chat window so far. If null, the site's model is asked.",
    )
    model: str = Field("", max_length=MAX_MODEL_NAME, description="The one that wrote `replies`.")


class Consulted(BaseModel):
    advice: Advice | None = Field(description="Give it as a query's `advice`.")
    request: str | None = Field(description="Until there is advice, the text to paste next.")
    sent: list[str] = Field(description="All that the model is given.")


def site_endpoint(store: Path) -> Endpoint | None:
    settings = AssistantSettings.load(store=store)
    return Endpoint(settings) if settings.assistant_url else None


def site_assistant(request: Request) -> Assistant:
    endpoint: Endpoint | None = request.app.state.assistant
    if endpoint is None:
        raise InputError(NOT_SET_UP)
    return endpoint.for_user(request.user.name)


@router.get("/assistant")
async def offer(request: Request) -> AssistantOffer:
    """Whether `assist` can be used here. Pasting needs no model of the site's."""
    endpoint: Endpoint | None = request.app.state.assistant
    return AssistantOffer(model=endpoint.model if endpoint else None)


@router.post("/advice")
def consult(
    asked: Annotated[Consultation, Body(examples=[{"query": {"name": "Asthma"}, "replies": []}])],
    request: Request,
) -> Consulted:
    """An assistant's advice on a query, or the next request to paste into a chat window."""
    sent: list[str] = []
    assistant = (
        site_assistant(request) if asked.replies is None else Pasted(asked.replies, asked.model)
    )
    try:
        advice = served_for(request).advisor.advise(asked.query, Watched(assistant, sent.append))
    except UnansweredError as error:
        return Consulted(advice=None, request=error.prompts[0].text, sent=sent)
    return Consulted(advice=advice, request=None, sent=sent)
