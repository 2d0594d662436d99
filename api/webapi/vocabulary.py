"""Search by address, one concept and its relatives, and the vocabulary's own tables."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
from fastapi import APIRouter, Query, Response

from conceptset.arrays import ABSENT
from conceptset.errors import NotFoundError
from conceptset.formats.write.atlas import concepts_json
from conceptset.proposal.query import ConceptId
from conceptset.vocabulary import relations
from conceptset.vocabulary.concepts import Vocabulary

from ..dependencies import CurrentSnapshot
from ..responses import json_response
from ..routing import Route
from .replies import concepts_reply, written_once
from .sources import DIALECT

router = APIRouter(route_class=Route)


@router.get("/search")
def search_by_parameter(
    snapshot: CurrentSnapshot,
    query: str,
    rows: Annotated[int, Query(gt=0, description="Ignored, as WebAPI ignores it.")] = 20_000,
) -> Response:
    return search_by_path(snapshot, query)


@router.get("/search/{query:path}")
def search_by_path(snapshot: CurrentSnapshot, query: str) -> Response:
    return concepts_reply(snapshot.vocabulary, snapshot.search.containing(query))


@router.get("/concept/{concept_id}")
async def concept(snapshot: CurrentSnapshot, concept_id: ConceptId) -> Response:
    vocabulary = snapshot.vocabulary
    rows = vocabulary.rows([concept_id])
    if rows[0] == ABSENT:
        raise NotFoundError(f"There is no concept {concept_id}. Search by its name or code.")
    return json_response(concepts_json(vocabulary, rows)[0])


@router.get("/concept/{concept_id}/related")
def related(snapshot: CurrentSnapshot, concept_id: ConceptId) -> Response:
    return _related_reply(snapshot.vocabulary, concept_id, relations.related)


@router.get("/concept/{concept_id}/ancestorAndDescendant")
def lineage(snapshot: CurrentSnapshot, concept_id: ConceptId) -> Response:
    return _related_reply(snapshot.vocabulary, concept_id, relations.lineage)


@router.get("/concept/{concept_id}/descendants")
def descendants(snapshot: CurrentSnapshot, concept_id: ConceptId) -> Response:
    return _related_reply(snapshot.vocabulary, concept_id, lambda *at: [relations.descendants(*at)])


@router.get("/info")
async def vocabulary_info(snapshot: CurrentSnapshot) -> Response:
    return json_response({"version": snapshot.vocabulary.version, "dialect": DIALECT})


@router.get("/domains")
async def domains(snapshot: CurrentSnapshot) -> Response:
    return json_response(_by_name(snapshot.vocabulary.domain_table, "domain_name"))


@router.get("/vocabularies")
async def vocabularies(snapshot: CurrentSnapshot) -> Response:
    return json_response(_by_name(snapshot.vocabulary.vocabulary_table, "vocabulary_name"))


def _by_name(table: pa.Table, name: str) -> list[dict[str, Any]]:
    ordered = table.take(pc.sort_indices(pc.utf8_lower(table[name])))
    return ordered.rename_columns([column.upper() for column in table.column_names]).to_pylist()


def _related_reply(
    vocabulary: Vocabulary,
    concept_id: int,
    find: Callable[[Vocabulary, int], list[relations.Relatives]],
) -> Response:
    """One object for each concept, with every relation in which it stands."""
    row = vocabulary.rows([concept_id])[0]
    if row == ABSENT:
        return json_response([])
    groups = find(vocabulary, row)
    rows = np.concatenate([group.rows for group in groups])
    keys = np.concatenate([g.distances.astype(np.int64) << 16 | n for n, g in enumerate(groups)])
    order = np.argsort(rows, kind="stable")
    rows, keys = rows[order], keys[order]
    bounds = np.append(np.flatnonzero(np.diff(rows, prepend=ABSENT)), len(rows))

    def joined(block: slice, write: Callable[[str, int], bytes], separator: str) -> pa.Array:
        ends = bounds[block.start : block.stop + 1]
        texts = written_once(
            keys[ends[0] : ends[-1]],
            lambda some: [write(groups[k & 0xFFFF].name, k >> 16) for k in some.tolist()],
        )
        return pc.binary_join(pa.ListArray.from_arrays(ends - ends[0], texts), separator)

    def relationship(name: str, distance: int) -> bytes:
        return orjson.dumps({"RELATIONSHIP_NAME": name, "RELATIONSHIP_DISTANCE": distance})

    def more(block: slice) -> pa.Array:
        return pc.binary_join_element_wise(
            ',"RELATIONSHIPS":[',
            joined(block, relationship, ","),
            '],"RELATIONSHIP_CAPTION":"',
            joined(block, lambda name, _: orjson.dumps(name)[1:-1], ", "),
            '"',
            "",
        )

    return concepts_reply(vocabulary, rows[bounds[:-1]], more)
