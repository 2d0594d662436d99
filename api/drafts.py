"""Drafts: a start and its steps, kept on the server or, for who may only read, by the caller."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Path, Query, Response
from pydantic import BaseModel, Field

from conceptset.errors import ForbiddenError
from conceptset.fields import RecordId
from conceptset.formats.write.atlas import expression_json
from conceptset.proposal import query as proposal
from conceptset.review import steps
from conceptset.review.draft import DraftLog, Event, LogEntry
from conceptset.review.editor import MAX_STEPS, Editor
from conceptset.review.origins import Offer, Origin, offers_in_file, offers_in_text, start_at
from conceptset.review.session import DraftStanding, Review, begun, standing, title_of
from conceptset.review.view import view_of
from conceptset.review.work import DraftContent
from conceptset.store.saved import drafts

from .dependencies import Author, Caller, CurrentProposer, CurrentSnapshot, Saved, SavedToRead
from .files import BYTES_BODY, Chosen, Upload
from .patches import Patcher
from .responses import json_response
from .routing import Route

router = APIRouter(prefix="/v1", tags=["drafts"], route_class=Route)
patcher = Patcher()

DraftId = Annotated[str, Path(pattern="^[0-9a-f]{1,32}$")]
Since = Annotated[
    str | None, Query(max_length=32, description="The `tag` of a view that the caller still has.")
]
VIEW = """The set, its suggestions, answers and next steps. `lines` and `said` are patches: in them
`[start, count]` stands for so many rows of the view that `since` names."""


@dataclass(frozen=True)
class Draft(drafts.DraftSummary):
    """`content` is what its steps amount to."""

    content: DraftContent


class DraftChange(BaseModel):
    content: DraftContent
    base_revision: RecordId


class Trial(BaseModel):
    origin: Origin
    entries: list[LogEntry] = Field([], max_length=MAX_STEPS, description="Of all earlier replies.")
    step: steps.Step | None = None


async def _editor(proposer: CurrentProposer) -> Editor:
    return Editor(proposer)


CurrentEditor = Annotated[Editor, Depends(_editor)]


def _review(draft_id: DraftId, editor: CurrentEditor, saved: Saved, caller: Caller) -> Review:
    return Review(editor, saved, caller.name, draft_id)


Opened = Annotated[Review, Depends(_review)]


@router.post("/starts/text", response_model=list[Offer])
def read_text(
    text: Annotated[str, Body(embed=True, max_length=2_000_000)],
    chosen: Chosen,
    snapshot: CurrentSnapshot,
) -> Response:
    """What a name, a description, codes or ids would start. Post an `origin` to /v1/drafts."""
    return json_response(offers_in_text(snapshot.vocabulary, text, chosen))


@router.post("/starts/file", response_model=list[Offer], openapi_extra=BYTES_BODY)
def read_file(
    data: Upload,
    filename: Annotated[str, Query(max_length=300)],
    chosen: Chosen,
    snapshot: CurrentSnapshot,
) -> Response:
    """The same for each set in a file."""
    return json_response(offers_in_file(snapshot.vocabulary, data, filename, chosen))


@router.get("/drafts")
def list_drafts(saved: Saved, caller: Caller) -> list[drafts.DraftSummary]:
    """The drafts that the caller began or took a step in, newest first."""
    return drafts.drafts_of(saved, caller.name)


@router.post("/drafts", status_code=201)
def create(
    origin: Origin, editor: CurrentEditor, saved: Saved, author: Author
) -> drafts.DraftSummary:
    return Review.begin(editor, saved, author, start_at(origin, editor.snapshot, saved)).summary


@router.get("/drafts/{draft_id}", response_model=Draft)
def open_draft(review: Opened) -> Response:
    return json_response(Draft(**vars(review.summary), content=review.draft.content))


@router.put("/drafts/{draft_id}")
def replace(review: Opened, change: DraftChange) -> drafts.DraftSummary:
    """One step that replaces the content. 409 if there are others since `base_revision`."""
    if change.content != review.draft.content:
        review.take(steps.Replace(content=change.content, revision=change.base_revision))
    return review.summary


@router.delete("/drafts/{draft_id}", status_code=204)
def discard(draft_id: DraftId, saved: Saved, author: Author) -> None:
    """For good, and only by its owner. Versions that were saved from it stay."""
    drafts.discard_draft(saved, draft_id, author)


@router.get("/drafts/{draft_id}/view", description=VIEW)
def view(review: Opened, since: Since = None) -> Response:
    return json_response(_view(review.editor, review.draft, review.standing(), since))


@router.get("/drafts/{draft_id}/expression")
def expression(review: Opened) -> Response:
    """Its name and its ATLAS expression, as /v1/exports takes them."""
    return json_response(_named_expression(review.editor, review.draft))


@router.get("/drafts/{draft_id}/query", response_model=proposal.Query)
def query(review: Opened) -> Response:
    """What to ask /v1/advice. Its advice is then taken as a step."""
    return json_response(review.editor.query(review.draft))


@router.get("/drafts/{draft_id}/steps")
def history(review: Opened) -> list[Event]:
    return review.draft.events(review.draft.entries)


@router.post("/drafts/{draft_id}/steps")
def take_step(review: Opened, step: Annotated[steps.Step, Body()], since: Since = None) -> Response:
    """Takes the step, and gives the view after it."""
    review.take(step)
    return view(review, since)


@router.post("/trials")
def try_out(
    trial: Trial, editor: CurrentEditor, saved: SavedToRead, caller: Caller, since: Since = None
) -> Response:
    """A draft that the server does not keep: its view and its steps, with the new `entries`."""
    draft = _tried(trial, editor, saved, caller.name)
    shown = _view(editor, draft, standing(editor, saved, draft), since)
    new: Sequence[LogEntry] = draft.entries[len(trial.entries) :]
    return json_response(shown | {"entries": new, "steps": draft.events(draft.entries)})


@router.post("/trials/expression")
def tried_expression(
    trial: Trial, editor: CurrentEditor, saved: SavedToRead, caller: Caller
) -> Response:
    return json_response(_named_expression(editor, _tried(trial, editor, saved, caller.name)))


@router.post("/trials/query", response_model=proposal.Query)
def tried_query(
    trial: Trial, editor: CurrentEditor, saved: SavedToRead, caller: Caller
) -> Response:
    return json_response(editor.query(_tried(trial, editor, saved, caller.name)))


def _tried(trial: Trial, editor: Editor, saved: SavedToRead, author: str) -> DraftLog:
    start = start_at(trial.origin, editor.snapshot, saved)
    draft = begun(editor, DraftLog(author, start, tuple(trial.entries)))
    if isinstance(trial.step, steps.Save):
        raise ForbiddenError("A trial cannot be saved. Export it, or start a draft.")
    return editor.take(draft, trial.step, author) if trial.step else draft


def _named_expression(editor: Editor, draft: DraftLog) -> dict[str, Any]:
    written = expression_json(editor.snapshot.vocabulary, draft.items, draft.start.details)
    work = draft.content.work.model_dump(exclude_defaults=True)
    return {
        "name": title_of(draft),
        "expression": written,
        "work": work,
        "revision": draft.revision,
    }


def _view(
    editor: Editor, draft: DraftLog, saved: DraftStanding | None, since: str | None
) -> dict[str, Any]:
    found = view_of(editor, draft)
    shown = {field.name: getattr(found, field.name) for field in fields(found)}
    tag, (lines, said) = patcher.patch(since, found.layout.lines, found.said)
    layout = dict(shown.pop("layout"))
    return shown | layout | {"lines": lines, "said": said, "tag": tag, "saved": saved}
