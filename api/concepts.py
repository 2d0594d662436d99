"""Search, and what there is to know about one concept."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from conceptset.arrays import ABSENT, Links
from conceptset.audit.concepts import Concept, ConceptList, concept_list, describe
from conceptset.audit.search import search
from conceptset.errors import NotFoundError
from conceptset.proposal.query import ConceptId

from .dependencies import CurrentSnapshot
from .responses import json_response
from .routing import Route

MAX_LISTED = 200

router = APIRouter(prefix="/v1/concepts", tags=["concepts"], route_class=Route)


class ConceptDetail(BaseModel):
    concept: Concept
    synonyms: list[str]
    parents: ConceptList
    children: ConceptList
    source_codes: ConceptList
    maps_to: ConceptList


@router.get("", response_model=list[Concept])
def search_concepts(
    snapshot: CurrentSnapshot,
    q: Annotated[str, Query(max_length=500, description="Words, an id or a code.")],
    domain: Annotated[list[str] | None, Query()] = None,
    standard: Annotated[bool, Query(description="Only standard concepts.")] = False,
    limit: Annotated[int, Query(ge=1, le=1_000)] = 20,
) -> Response:
    """Best first. Prefixes, word order and small typos are forgiven."""
    return json_response(describe(snapshot, search(snapshot, q, domain, standard, limit)))


@router.get("/{concept_id}", response_model=ConceptDetail)
def detail(snapshot: CurrentSnapshot, concept_id: ConceptId) -> Response:
    vocabulary = snapshot.vocabulary
    rows = vocabulary.rows([concept_id])
    row = rows[0]
    if row == ABSENT:
        raise NotFoundError(
            f"Concept {concept_id} is not in vocabulary {vocabulary.version}. Search by its name."
        )

    def linked(links: Links) -> ConceptList:
        return concept_list(snapshot, links.of(row)[links.of(row) != row], MAX_LISTED)

    return json_response(
        ConceptDetail(
            concept=describe(snapshot, rows)[0],
            synonyms=vocabulary.synonym_names.take(vocabulary.synonyms.of(row)).to_pylist(),
            parents=linked(vocabulary.parents),
            children=linked(vocabulary.children),
            source_codes=linked(vocabulary.mapped_from),
            maps_to=linked(vocabulary.maps_to),
        )
    )
