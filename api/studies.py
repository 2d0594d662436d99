"""Studies. A set of one is a draft: answer for it, and approve it, under /v1/drafts."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, Field

from conceptset.fields import RecordId
from conceptset.formats.write.writer import WRITERS
from conceptset.store.saved import studies
from conceptset.store.snapshots import Store
from conceptset.study.naming import MAX_NAME
from conceptset.study.opening import zipped_package
from conceptset.study.protocol import read_protocol
from conceptset.study.record import Move
from conceptset.study.sheet_in import MAX_REVIEWER, read_sheet
from conceptset.study.sheet_out import MEMBERS
from conceptset.study.sheet_steps import Taken
from conceptset.study.sites import read_site_counts
from conceptset.study.status import StudyStatus
from conceptset.study.study import Study

from .assistant import site_assistant
from .dependencies import Author, Caller, CurrentProposer, Saved, StoreFolder
from .drafts import DraftId
from .files import BYTES_BODY, Upload
from .responses import download, json_response
from .routing import Route

router = APIRouter(prefix="/v1", tags=["studies"], route_class=Route)

Filename = Annotated[str, Query(max_length=300)]
_XLSX, _ZIP = WRITERS["xlsx"].media_type, "application/zip"


class Version(BaseModel):
    about: studies.StudyVersion
    moves: list[Move] = Field(description="Since the version before. Empty if none was added.")
    hints: list[str] = []


def _study(study_id: RecordId, proposer: CurrentProposer, saved: Saved, caller: Caller) -> Study:
    return Study(proposer, saved, caller.name, study_id)


Opened = Annotated[Study, Depends(_study)]


@router.get("/studies")
def list_studies(saved: Saved) -> list[studies.StudyVersion]:
    """The latest version of each, newest first."""
    return studies.list_studies(saved)


@router.post("/studies", openapi_extra=BYTES_BODY)
def build(
    data: Upload,
    filename: Filename,
    request: Request,
    proposer: CurrentProposer,
    saved: Saved,
    author: Author,
    name: Annotated[
        str | None, Query(max_length=MAX_NAME, description="The study to make or go on with.")
    ] = None,
    assist: bool = False,
) -> Version:
    """Takes a protocol, as CSV or xlsx. The study's `unread` names the rows that gave no set."""
    protocol, assistant = read_protocol(data, filename), site_assistant(request) if assist else None
    return _made(Study.build(proposer, saved, author, protocol, name=name, assistant=assistant))


@router.get("/studies/{study_id}", response_model=StudyStatus)
def status(study: Opened) -> Response:
    """Each set as it stands now, those that most need a person first."""
    return json_response(study.status())


@router.get("/drafts/{draft_id}/study", response_model=StudyStatus | None)
def of_draft(
    draft_id: DraftId, proposer: CurrentProposer, saved: Saved, caller: Caller
) -> Response:
    """The status of the study whose set this is, if it is one's."""
    study_id = studies.study_of_draft(saved, draft_id)
    return json_response(study_id and _study(study_id, proposer, saved, caller).status())


@router.delete("/studies/{study_id}", status_code=204)
def archive(study: Opened, saved: Saved) -> None:
    """Marks it as archived. It still opens, and nothing of it is erased."""
    studies.set_archived(saved, study.about.study_id, True)


@router.post("/studies/{study_id}/restoration", status_code=204)
def restore(study: Opened, saved: Saved) -> None:
    studies.set_archived(saved, study.about.study_id, False)


@router.get("/studies/{study_id}/versions")
def versions(study: Opened, saved: Saved) -> list[Version]:
    """Newest first."""
    found = studies.list_versions(saved, study.about.study_id)
    return [Version.model_validate({"about": about, "moves": moves}) for about, moves in found]


@router.post("/studies/{study_id}/versions")
def save(study: Opened) -> Version:
    """Makes a version of the sets as they stand, unless the latest has them so."""
    study.save()
    return _made(study)


@router.get(
    "/studies/{study_id}/versions/{version}/package",
    response_class=Response,
    responses={200: {"content": {_ZIP: {}}}},
)
def package(study_id: RecordId, version: RecordId, store: StoreFolder, saved: Saved) -> Response:
    """A version always gives the same bytes."""
    about, data = zipped_package(Store(store), saved, study_id, version)
    return download(data, f"{about.name}, version {version}.zip", _ZIP)


@router.get(
    "/studies/{study_id}/sheet", response_class=Response, responses={200: {"content": {_XLSX: {}}}}
)
def sheet(
    study: Opened,
    role: Annotated[list[str] | None, Query(max_length=10, description="Only these sets.")] = None,
    members: Annotated[int, Query(ge=0, description="How many of each set; 0 for all.")] = MEMBERS,
    disputes: Annotated[bool, Query(description="What the reviewers differ on instead.")] = False,
) -> Response:
    """A review sheet."""
    if disputes:
        return download(study.adjudication_sheet(), f"{study.about.name}, disputes.xlsx", _XLSX)
    data = study.review_sheet(*role or (), members=members)
    return download(data, f"{study.about.name}, review.xlsx", _XLSX)


@router.post("/studies/{study_id}/sheets", openapi_extra=BYTES_BODY)
def take_sheet(
    study: Opened,
    data: Upload,
    filename: Filename,
    reviewer: Annotated[
        str, Query(max_length=MAX_REVIEWER, description="If it does not say.")
    ] = "",
) -> Taken:
    """Takes in a review sheet. Its steps name the reviewer, and the caller who brought it."""
    return study.take_sheets(read_sheet(data, filename, reviewer))[0]


@router.post("/studies/{study_id}/sites", openapi_extra=BYTES_BODY)
def take_counts(study: Opened, data: Upload, filename: Filename) -> Version:
    """Takes in the counts that a partner sent back."""
    study.save([read_site_counts(data, filename)])
    return _made(study)


def _made(study: Study) -> Version:
    return Version(about=study.about, moves=study.moved, hints=study.hints)
