"""Reads a project's mapping: as a table, as a file, and by class."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel, Field

from conceptset.fields import Name
from conceptset.formats.write.writer import CSV_TYPE, WRITERS
from conceptset.variables.concepts import Concept, concepts_for
from conceptset.variables.leftovers import NewClass
from conceptset.variables.review import MappingReview, Progress
from conceptset.variables.table import Filter, Order, Status, find_rows, status_of

from ..dependencies import CurrentSnapshot
from ..responses import download
from ..routing import Route
from .state import Described, Labelled, Opened, Row, described

router = APIRouter(route_class=Route)

Share = Annotated[float, Query(ge=0, le=1)]


class Mapped(Described, Labelled):
    confidence: float | None = Field(
        description="Null while too few answers show how many variables have no class. "
        "Filters and sorting take null as 0."
    )
    answered: bool
    status: Status
    author: str | None = Field(description="Of the answer. Empty if it came with the dictionary.")


class MappingPage(BaseModel):
    revision: int
    total: int
    rows: list[Mapped]


class Listing(BaseModel):
    revision: int
    rows: list[Row]
    classes: list[str] = Field(description='The first is "", for no class.')
    labels: list[int] = Field(description="For each of `rows`, a position in `classes`.")


async def _filter(
    q: Annotated[str, Query(max_length=500, description="Words, in any order.")] = "",
    label: Annotated[Name | None, Query(alias="class", description="A name, or `none`.")] = None,
    status: Status | Literal["unanswered"] | None = None,
    min_confidence: Share = 0,
    max_confidence: Share = 1,
    sort: Order = "row",
    descending: bool = False,
) -> Filter:
    return Filter(q, label, status, min_confidence, max_confidence, sort, descending)


Wanted = Annotated[Filter, Depends(_filter)]


@router.get("/{project_id}/mapping")
def read_mapping(
    review: Opened,
    wanted: Wanted,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
    row: Annotated[
        list[Row] | None, Query(max_length=500, description="In place of a filter.")
    ] = None,
) -> MappingPage:
    now, variables = review.progress(), review.task.variables
    found = [n for n in row if n < len(variables)] if row else find_rows(variables, now, wanted)
    rows = [_mapped(review, now, each) for each in found[offset : offset + limit]]
    return MappingPage(revision=len(now.history.steps), total=len(found), rows=rows)


@router.get("/{project_id}/rows")
def list_rows(review: Opened, wanted: Wanted) -> Listing:
    """Every row that passes the filter, so that a list can hold still while it is answered."""
    now = review.progress()
    rows, classes = find_rows(review.task.variables, now, wanted), now.mapping.classes
    positions = {name: position for position, name in enumerate(classes)}
    labels = [positions[now.mapping.labels[row]] for row in rows]
    return Listing(revision=len(now.history.steps), rows=rows, classes=classes, labels=labels)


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
    """Groups of similar, unanswered variables that no class took, largest first."""
    return review.new_classes()


@router.get("/{project_id}/concepts")
def find_concepts(
    review: Opened, snapshot: CurrentSnapshot, name: Annotated[Name, Query(alias="class")]
) -> list[Concept]:
    """Standard concepts for a class, best first: seeds for a proposal."""
    return concepts_for(snapshot, name, review.descriptions().get(name, ""))


def _mapped(review: MappingReview, now: Progress, row: int) -> Mapped:
    answer = now.standing.answers.get(row)
    return Mapped(
        **dict(described(review, row)),
        label=now.mapping.labels[row] or None,
        confidence=now.mapping.confidence[row],
        answered=answer is not None,
        status=status_of(now, row),
        author=answer.author if answer else None,
    )
