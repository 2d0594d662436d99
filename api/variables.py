"""Variable-mapping projects: upload a dictionary, answer questions, take the mapping away."""

from collections import Counter
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response
from pydantic import Base64Bytes, BaseModel, ConfigDict, Field

from conceptset.formats.writer import CSV_TYPE, WRITERS
from conceptset.store.saved import projects
from conceptset.variables.concepts import Concept, concepts_for
from conceptset.variables.leftovers import NewClass
from conceptset.variables.reading import File, read_task
from conceptset.variables.review import OpenReviews, Progress, Review, project_content
from conceptset.variables.task import NO_CLASS

from .dependencies import Author, CurrentSnapshot, Saved
from .fields import Name, RecordId
from .responses import download
from .routing import Route

router = APIRouter(prefix="/v1/variables/projects", tags=["study variables"], route_class=Route)

Class = Annotated[str | None, Field(alias="class", description="Null for no class.")]


class Upload(BaseModel):
    filename: Name
    content: Base64Bytes

    def file(self) -> File:
        return File(self.filename, self.content)


class NewProject(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name
    dictionary: Upload = Field(description="dbGaP XML, REDCap, CSV or xlsx.")
    labelled: Upload | None = Field(None, description="Variables with a class column.")
    classes: Upload | None = Field(None, description="A table of class and description.")
    method: Literal["classifier", "published"] = "classifier"


class NewAnswer(BaseModel):
    model_config = ConfigDict(extra="forbid")

    variable_id: str = Field(max_length=5_000)
    label: Name | None = Field(alias="class", description="Null for none. A new name is added.")


class Labelled(BaseModel):
    model_config = ConfigDict(populate_by_name=True)

    label: Class


class Answered(Labelled):
    variable_id: str


class Suggestion(Labelled):
    confidence: float


class Mapped(Answered, Suggestion):
    name: str
    description: str
    answered: bool


class ClassProgress(Labelled):
    answered: int
    predicted: int


class Question(BaseModel):
    variable_id: str
    name: str
    description: str
    study: str
    suggestions: list[Suggestion]


class Contradiction(BaseModel):
    description: str
    answers: list[Answered]


class ProjectSummary(BaseModel):
    id: int
    name: str
    variables: int
    answered: int


class ProjectState(ProjectSummary):
    classes: list[str]
    notes: list[str]
    question: Question | None
    contradictions: list[Contradiction]
    progress: list[ClassProgress]


class MappingPage(BaseModel):
    total: int
    rows: list[Mapped]


_reviews = OpenReviews()


def _review(project_id: RecordId, saved: Saved, snapshot: CurrentSnapshot) -> Review:
    meaning = snapshot.names.meaning
    return _reviews.open(saved, project_id, meaning.encode if meaning else None)


Opened = Annotated[Review, Depends(_review)]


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
    optional = (upload.file() if upload else None for upload in (new.labelled, new.classes))
    content = project_content(read_task([new.dictionary.file()], *optional), new.method, {})
    project = projects.create_project(saved, new.name, content, author)
    return _state(_review(project.id, saved, snapshot))


@router.get("/{project_id}")
def open_project(review: Opened) -> ProjectState:
    return _state(review)


@router.delete("/{project_id}", status_code=204)
def delete_project(project_id: RecordId, saved: Saved) -> None:
    """With its answers, for good."""
    projects.delete_project(saved, project_id)


@router.post("/{project_id}/answers")
def add_answer(answer: NewAnswer, review: Opened, author: Author) -> ProjectState:
    review.answer(answer.variable_id, answer.label or NO_CLASS, author)
    return _state(review)


@router.delete("/{project_id}/answers/last")
def undo_answer(review: Opened, author: Author) -> ProjectState:
    """Takes back the caller's own latest answer."""
    review.undo(author)
    return _state(review)


@router.get("/{project_id}/mapping")
def read_mapping(
    review: Opened,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
) -> MappingPage:
    progress, variables = review.progress(), review.task.variables
    rows = [
        Mapped(
            variable_id=variable.id,
            name=variable.name,
            description=variable.description,
            label=progress.mapping.labels[row] or None,
            confidence=round(float(progress.mapping.confidence[row]), 3),
            answered=row in progress.answers,
        )
        for row, variable in enumerate(variables[offset : offset + limit], offset)
    ]
    return MappingPage(total=len(variables), rows=rows)


@router.get("/{project_id}/export", response_class=Response)
def export_mapping(
    review: Opened,
    snapshot: CurrentSnapshot,
    file_format: Annotated[Literal["csv", "xlsx", "usagi"], Query(alias="format")] = "csv",
) -> Response:
    ending = "usagi.csv" if file_format == "usagi" else file_format
    media_type = WRITERS["xlsx"].media_type if file_format == "xlsx" else CSV_TYPE
    data = review.export(snapshot).to(file_format)
    return download(data, f"{review.project.name}.{ending}", media_type)


@router.get("/{project_id}/new-classes")
def suggest_new_classes(review: Opened) -> list[NewClass]:
    """Groups of similar variables that no class took, largest first."""
    return review.new_classes()


@router.get("/{project_id}/concepts")
def find_concepts(
    review: Opened, snapshot: CurrentSnapshot, name: Annotated[Name, Query(alias="class")]
) -> list[Concept]:
    """Standard concepts for a class, best first: seeds for a proposal."""
    return concepts_for(snapshot, name, review.task.classes.get(name, ""))


def _state(review: Review) -> ProjectState:
    progress = review.progress()
    answered, labelled = Counter(progress.answers.values()), Counter(progress.mapping.labels)
    return ProjectState(
        **vars(review.project),
        answered=len(progress.answers),
        classes=progress.mapping.classes[1:],
        notes=review.notes,
        question=_question(review, progress) if progress.mapping.questions else None,
        contradictions=[
            Contradiction(
                description=group[0][0].text,
                answers=[Answered(variable_id=v.id, label=label or None) for v, label in group],
            )
            for group in progress.contradictions
        ],
        progress=[
            ClassProgress(
                label=name or None,
                answered=answered[name],
                predicted=labelled[name] - answered[name],
            )
            for name in progress.mapping.classes
        ],
    )


def _question(review: Review, progress: Progress) -> Question:
    row = progress.mapping.questions[0]
    variable, suggestions = review.task.variables[row], progress.mapping.suggestions(row)
    return Question(
        variable_id=variable.id,
        name=variable.name,
        description=variable.description,
        study=variable.study,
        suggestions=[Suggestion(label=name, confidence=chance) for name, chance in suggestions],
    )
