"""Starts, lists, opens and deletes projects."""

from fastapi import APIRouter
from pydantic import Base64Bytes, BaseModel, ConfigDict, Field

from conceptset.fields import Name, RecordId
from conceptset.store.saved import projects
from conceptset.variables.projects import start
from conceptset.variables.reading import File, read_inputs

from ..dependencies import Author, Caller, CurrentSnapshot, Saved
from ..routing import Route
from .state import Opened, ProjectState, ProjectSummary, open_review, state_of

router = APIRouter(route_class=Route)


class Upload(BaseModel):
    filename: Name
    content: Base64Bytes

    def file(self) -> File:
        return File(self.filename, self.content)


class NewProject(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name
    dictionary: Upload = Field(description="dbGaP XML, CSV or xlsx. It may be an export.")
    labelled: Upload | None = Field(None, description="Variables with a class column.")
    classes: Upload | None = Field(None, description="A table of class and description.")


@router.get("")
def list_projects(saved: Saved) -> list[ProjectSummary]:
    return [
        ProjectSummary(**vars(project), answered=answered)
        for project, answered in projects.list_projects(saved).items()
    ]


@router.post("", status_code=201)
def create_project(
    new: NewProject, saved: Saved, author: Author, snapshot: CurrentSnapshot
) -> ProjectState:
    labelled, classes = (each.file() if each else None for each in (new.labelled, new.classes))
    inputs = read_inputs([new.dictionary.file()], labelled, classes, takes_classes=True)
    project = start(saved, new.name, inputs, {}, author)
    return state_of(open_review(project.id, saved, snapshot), author)


@router.get("/{project_id}")
def open_project(review: Opened, caller: Caller) -> ProjectState:
    return state_of(review, caller.name)


@router.delete("/{project_id}", status_code=204)
def delete_project(project_id: RecordId, saved: Saved) -> None:
    """With its answers, for good."""
    projects.delete_project(saved, project_id)
