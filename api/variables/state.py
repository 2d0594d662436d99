"""An open project, and what is said of it after each step."""

from collections import Counter
from typing import Annotated

from fastapi import Depends
from pydantic import BaseModel, ConfigDict, Field

from conceptset.fields import RecordId
from conceptset.variables.review import MappingReview, OpenReviews, Progress
from conceptset.variables.standing import Contradiction as Group
from conceptset.variables.steps import Step

from ..dependencies import CurrentSnapshot, Saved

MAX_CONTRADICTIONS, MAX_NAMED_STEPS = 100, 50

Row = Annotated[int, Field(ge=0, lt=2**31, description="A position in the dictionary, from 0.")]

_reviews = OpenReviews()


def open_review(project_id: RecordId, saved: Saved, snapshot: CurrentSnapshot) -> MappingReview:
    meaning = snapshot.names.meaning
    return _reviews.open(saved, project_id, meaning.exact_encoder.encode if meaning else None)


Opened = Annotated[MappingReview, Depends(open_review)]


class Labelled(BaseModel):
    model_config = ConfigDict(populate_by_name=True)

    label: str | None = Field(alias="class", description="Null for no class.")


class Answered(Labelled):
    row: Row
    variable_id: str
    author: str


class Suggestion(Labelled):
    confidence: float


class ClassProgress(Labelled):
    answered: int
    predicted: int


class Described(BaseModel):
    row: Row
    variable_id: str
    name: str
    description: str
    study: str


class Question(Described):
    suggestions: list[Suggestion]


class Contradiction(BaseModel):
    description: str
    answers: list[Answered]


class NamedStep(BaseModel):
    key: str
    name: str


class ProjectSummary(BaseModel):
    id: int
    name: str
    variables: int
    answered: int


class ProjectState(ProjectSummary):
    revision: int = Field(description="How many steps have been taken, undoing included.")
    skipped: int
    classes: list[str]
    descriptions: dict[str, str] = Field(description="Of the classes that have one.")
    notes: list[str]
    columns: list[str] = Field(description="How the columns of each file were taken.")
    question: Question | None
    later_questions: list[Question] = Field(description="As things stand, these come after it.")
    contradictions: list[Contradiction] = Field(description=f"The first {MAX_CONTRADICTIONS}.")
    contradicted: int = Field(description="How many contradictions there are.")
    progress: list[ClassProgress]
    undoable: list[NamedStep] = Field(description="The caller's latest steps, the next last.")
    redoable: list[NamedStep]


def described(review: MappingReview, row: int) -> Described:
    found = review.task.variables[row]
    return Described(
        row=row,
        variable_id=found.id,
        name=found.name,
        description=found.description,
        study=found.study,
    )


def state_of(review: MappingReview, caller: str) -> ProjectState:
    now = review.progress()
    answered, labelled = Counter(now.answers.values()), Counter(now.mapping.labels)
    questions = [_question(review, now, row) for row in now.mapping.questions]
    return ProjectState(
        **vars(review.project),
        answered=len(now.answers),
        revision=len(now.history.steps),
        skipped=len(now.standing.skipped),
        classes=now.mapping.classes[1:],
        descriptions=review.task.descriptions(now.standing.renamed),
        notes=review.notes,
        columns=review.columns,
        question=questions[0] if questions else None,
        later_questions=questions[1:],
        contradictions=[_contradiction(review, g) for g in now.contradictions[:MAX_CONTRADICTIONS]],
        contradicted=len(now.contradictions),
        progress=[
            ClassProgress(
                label=name or None,
                answered=answered[name],
                predicted=labelled[name] - answered[name],
            )
            for name in now.mapping.classes
        ],
        undoable=_named(review, now.history.undoable(caller)),
        redoable=_named(review, now.history.redoable(caller)),
    )


def _question(review: MappingReview, now: Progress, row: int) -> Question:
    likeliest = [Suggestion(label=name, confidence=p) for name, p in now.mapping.suggestions(row)]
    return Question(**dict(described(review, row)), suggestions=likeliest)


def _contradiction(review: MappingReview, group: Group) -> Contradiction:
    variables = review.task.variables
    answers = [
        Answered(row=row, variable_id=variables[row].id, label=label or None, author=author)
        for row, (label, author, _) in group
    ]
    return Contradiction(description=variables[group[0][0]].text, answers=answers)


def _named(review: MappingReview, steps: list[Step]) -> list[NamedStep]:
    variables = review.task.variables
    return [NamedStep(key=s.key, name=s.name(variables)) for s in steps[-MAX_NAMED_STEPS:]]
