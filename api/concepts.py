"""Search, and what there is to know about one concept."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from conceptset.arrays import ABSENT, Rows
from conceptset.errors import NotFoundError
from conceptset.store.snapshot import Snapshot

from .dependencies import CurrentSnapshot
from .fields import ConceptId
from .responses import json_response

MAX_NEIGHBOURS = 200

router = APIRouter(prefix="/v1/concepts", tags=["concepts"])


class Concept(BaseModel):
    concept_id: int
    name: str
    domain: str
    vocabulary: str
    concept_class: str
    code: str
    standard: bool
    valid: bool
    records: int | None = Field(description="At this site; null if under the threshold.")
    descendant_records: int | None = Field(description="The same, with its descendants.")


class Neighbours(BaseModel):
    total: int
    concepts: list[Concept] = Field(description=f"The {MAX_NEIGHBOURS} with most records.")


class ConceptDetail(BaseModel):
    concept: Concept
    synonyms: list[str]
    parents: Neighbours
    children: Neighbours
    source_codes: Neighbours
    maps_to: Neighbours


@router.get("", response_model=list[Concept])
def search(
    snapshot: CurrentSnapshot,
    q: Annotated[str, Query(max_length=500, description="Words, an id or a code.")],
    domain: Annotated[list[str] | None, Query()] = None,
    standard: Annotated[bool, Query(description="Only standard concepts.")] = False,
    limit: Annotated[int, Query(ge=1, le=1_000)] = 20,
) -> Response:
    """Best first. Prefixes, word order and small typos are forgiven."""
    usage = snapshot.counts.descendant_records
    rows = snapshot.search.ranked(q, usage, domains=domain, standard_only=standard, limit=limit)
    return json_response(describe(snapshot, rows))


@router.get("/{concept_id}", response_model=ConceptDetail)
def detail(snapshot: CurrentSnapshot, concept_id: ConceptId) -> Response:
    vocabulary = snapshot.vocabulary
    rows = vocabulary.rows([concept_id])
    row = rows[0]
    if row == ABSENT:
        raise NotFoundError(
            f"Concept {concept_id} is not in vocabulary {vocabulary.version}. Search by its name."
        )
    links = {
        "parents": vocabulary.parents,
        "children": vocabulary.children,
        "source_codes": vocabulary.mapped_from,
        "maps_to": vocabulary.maps_to,
    }
    return json_response(
        {
            "concept": describe(snapshot, rows)[0],
            "synonyms": vocabulary.synonym_names.take(vocabulary.synonyms.of(row)).to_pylist(),
            **{
                name: most_recorded(snapshot, link.of(row)[link.of(row) != row])
                for name, link in links.items()
            },
        }
    )


def most_recorded(snapshot: Snapshot, rows: Rows) -> dict[str, object]:
    """The rows in the shape of `Neighbours`."""
    order = (-snapshot.counts.descendant_records[rows]).argsort(kind="stable")
    return {"total": len(rows), "concepts": describe(snapshot, rows[order[:MAX_NEIGHBOURS]])}


def describe(snapshot: Snapshot, rows: Rows) -> list[dict[str, object]]:
    """Each row in the shape of `Concept`."""
    vocabulary, counts = snapshot.vocabulary, snapshot.counts
    columns = {
        "concept_id": vocabulary.ids[rows].tolist(),
        "name": vocabulary.names(rows),
        "domain": vocabulary.domains.of(rows),
        "vocabulary": vocabulary.vocabularies.of(rows),
        "concept_class": vocabulary.classes.of(rows),
        "code": vocabulary.codes(rows),
        "standard": vocabulary.is_standard[rows].tolist(),
        "valid": vocabulary.is_valid[rows].tolist(),
        "records": [count or None for count in counts.records[rows].tolist()],
        "descendant_records": [count or None for count in counts.descendant_records[rows].tolist()],
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
