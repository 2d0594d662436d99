"""Concept-set files in and out. An import takes uploaded bytes, never a path or a URL."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, Field

from conceptset.allowance import check_allowed
from conceptset.audit.sources import with_record
from conceptset.formats.choices import Choices
from conceptset.formats.imported import MAX_DESCRIPTION, UNNAMED, ImportedSet, unknown_ids
from conceptset.formats.names import Format
from conceptset.formats.read.atlas import sets_from_json
from conceptset.formats.read.reader import read_sets
from conceptset.formats.write.atlas import expression_json
from conceptset.formats.write.writer import WRITERS, export
from conceptset.review.work import Work
from conceptset.store.saved.sets import SetVersion
from conceptset.vocabulary.concepts import Vocabulary

from .dependencies import CurrentSnapshot
from .responses import download, json_response
from .routing import Route

router = APIRouter(prefix="/v1", tags=["files"], route_class=Route)

_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
BYTES_BODY = {"requestBody": {"required": True, "content": _BYTES}}


class NamedExpression(BaseModel):
    name: str | None = Field(None, max_length=500)
    expression: dict[str, Any] = Field(description="As ATLAS exports it.")

    def concept_set(self) -> ImportedSet:
        document = [{"name": self.name, "expression": self.expression}]
        return sets_from_json(document, UNNAMED, "expression")[0]


class ExportedSet(NamedExpression):
    """A workbook also says how the set came to be."""

    description: str = Field("", max_length=MAX_DESCRIPTION)
    work: Work | None = Field(None, description="The seeds, answers and notes behind it.")
    about: SetVersion | None = Field(None, description="Of a saved set, as /v1/sets gives it.")

    def concept_set(self) -> ImportedSet:
        work = self.work.model_dump() if self.work else {}
        work["description"] = self.description or work.get("description")
        return with_record(super().concept_set(), work, self.about)


class Imported(BaseModel):
    name: str
    title: str | None = Field(description="The name, unless it is only the file's or the sheet's.")
    description: str = Field(description="What the file says that the set holds.")
    expression: dict[str, Any] = Field(description="With this vocabulary's details.")
    rejected: list[int] = Field(description='Concepts that a column such as "Include?" says no to.')
    unknown_ids: list[int]
    unknown_codes: list[str]
    notes: list[str] = Field(description="How the file was read. Show them to the user.")


class FormatName(BaseModel):
    format: Format
    label: str


async def _body(request: Request) -> bytes:
    return await request.body()


Upload = Annotated[bytes, Depends(_body)]


async def _choices(
    column: Annotated[
        list[str] | None, Query(max_length=100, description="A column that holds the concepts.")
    ] = None,
    code_system: Annotated[
        str | None, Query(max_length=200, description="The codes' vocabulary, or OMOP for ids.")
    ] = None,
    sets_by: Annotated[
        str | None,
        Query(max_length=200, description="The column that names each set, none, or columns."),
    ] = None,
) -> Choices:
    return Choices(column or (), code_system, sets_by)


Chosen = Annotated[Choices, Depends(_choices)]


@router.post("/imports", response_model=list[Imported], openapi_extra=BYTES_BODY)
def import_file(
    snapshot: CurrentSnapshot,
    data: Upload,
    chosen: Chosen,
    filename: Annotated[str, Query(max_length=300, description="Names the set.")] = UNNAMED,
) -> Response:
    """Reads a file of any known format, or pasted ids or codes. Nothing is saved."""
    sets = read_sets(data, filename, snapshot.vocabulary, chosen)
    check_allowed(sum(len(each.items) for each in sets), "items")
    return json_response([imported_json(snapshot.vocabulary, each) for each in sets])


def imported_json(vocabulary: Vocabulary, concept_set: ImportedSet) -> dict[str, Any]:
    """The set in the shape of `Imported`."""
    return {
        "name": concept_set.name,
        "title": concept_set.title,
        "description": concept_set.description,
        "expression": expression_json(vocabulary, concept_set.items, concept_set.details),
        "rejected": concept_set.rejected,
        "unknown_ids": unknown_ids(vocabulary, concept_set),
        "unknown_codes": concept_set.unknown_codes,
        "notes": concept_set.notes,
    }


@router.get("/formats")
async def formats() -> list[FormatName]:
    return [FormatName(format=name, label=writer.label) for name, writer in WRITERS.items()]


@router.post(
    "/exports",
    response_class=Response,
    responses={200: {"content": {writer.media_type: {} for writer in WRITERS.values()}}},
)
def export_file(snapshot: CurrentSnapshot, body: ExportedSet, format: Format = "atlas") -> Response:
    """The same set always gives the same bytes."""
    file = export(body.concept_set(), format, snapshot.vocabulary, snapshot.counts, snapshot.id)
    return download(file.data, file.filename, file.media_type)
