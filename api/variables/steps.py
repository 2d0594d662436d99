"""What changes a project: answers, changes to its classes, and undoing them."""

from typing import Annotated, Literal
from uuid import uuid4

from fastapi import APIRouter, Body
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from conceptset.fields import WITHOUT_NUL, Name
from conceptset.variables.steps import Step
from conceptset.variables.task import MAX_CLASSES, MAX_VARIABLES, NO_CLASS

from ..dependencies import Author
from ..routing import Route
from .state import Opened, ProjectState, Row, state_of

router = APIRouter(route_class=Route)

Key = Annotated[str, StringConstraints(min_length=1, max_length=100, pattern=WITHOUT_NUL)]
Label = Annotated[str, StringConstraints(max_length=500, pattern=WITHOUT_NUL)]
Rows = Annotated[list[Row], Field(max_length=MAX_VARIABLES)]


class NewAnswer(BaseModel):
    model_config = ConfigDict(extra="forbid")

    variable_id: str = Field(max_length=5_000)
    label: Name | None = Field(alias="class", description="Null for none. A new name is added.")


class Keyed(BaseModel):
    model_config = ConfigDict(extra="forbid")

    key: Key = Field(default_factory=lambda: uuid4().hex, description="A key counts only once.")


class AnswerStep(Keyed):
    """`confirm` spares rows that have an answer. `settle` ends the rows' contradictions."""

    kind: Literal["answer", "confirm", "settle"]
    labels: dict[Label, Rows] = Field(
        max_length=MAX_CLASSES + 1, description='Rows by class, with "" for no class.'
    )


class OnRows(Keyed):
    """`clear` leaves the rows to the model again."""

    kind: Literal["skip", "clear"]
    rows: Rows


class Renaming(Keyed):
    kind: Literal["rename", "merge"]
    old: Name
    new: Name


class Deletion(Keyed):
    """The class's variables become unanswered."""

    kind: Literal["delete"]
    old: Name


class Reversal(Keyed):
    kind: Literal["undo", "redo"]
    target: Key = Field(description="The key of one of the caller's own steps.")


@router.post("/{project_id}/steps")
def take_step(
    step: Annotated[
        AnswerStep | OnRows | Renaming | Deletion | Reversal, Body(discriminator="kind")
    ],
    review: Opened,
    author: Author,
) -> ProjectState:
    review.take(Step(author=author, **dict(step)))
    return state_of(review, author)


@router.post("/{project_id}/answers")
def add_answer(answer: NewAnswer, review: Opened, author: Author) -> ProjectState:
    review.answer(answer.variable_id, answer.label or NO_CLASS, author)
    return state_of(review, author)


@router.delete("/{project_id}/answers/last")
def undo_answer(review: Opened, author: Author) -> ProjectState:
    """Takes back the caller's own latest step."""
    review.undo(author)
    return state_of(review, author)
