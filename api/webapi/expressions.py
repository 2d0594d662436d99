"""Resolving, shortening and comparing expressions."""

import re
from collections import defaultdict
from typing import Annotated, Any

import numpy as np
import pyarrow as pa
from fastapi import APIRouter, Body, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field

from conceptset.arrays import Rows, among, distinct
from conceptset.formats.write.atlas import concepts_json, expression_json
from conceptset.formats.write.scripts import sql_query
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import resolve
from conceptset.vocabulary.shortest import optimize

from ..dependencies import CurrentSnapshot
from ..responses import json_response
from ..routing import Route
from .limits import items_within_limit
from .replies import Shape, concepts_reply, members

_SIDES = ("conceptIn1Only", "conceptIn2Only", "conceptIn1And2")

Expression = dict[str, Any]
Two = Annotated[list[Expression], Field(min_length=2, max_length=2)]

router = APIRouter(route_class=Route)


class Targets(BaseModel):
    expressions: Two = Field(alias="compareTargets")


@router.post("/included-concepts/count")
def resolved_count(snapshot: CurrentSnapshot, expression: Expression) -> Response:
    return json_response(len(resolve(snapshot.vocabulary, items_within_limit(expression))))


@router.post("/optimize")
def optimized(snapshot: CurrentSnapshot, expression: Expression) -> Response:
    """The same concepts in no more items, and the items that were not kept."""
    vocabulary, items = snapshot.vocabulary, items_within_limit(expression)
    shorter = optimize(vocabulary, items)
    kept = {(item.concept_id, item.descendants, item.excluded) for item in shorter}
    removed = [i for i in items if (i.concept_id, i.descendants, i.excluded) not in kept]
    return json_response(
        {
            "optimizedConceptSet": expression_json(vocabulary, shorter),
            "removedConceptSet": expression_json(vocabulary, removed),
        }
    )


@router.post("/compare")
def compare(snapshot: CurrentSnapshot, expressions: Annotated[Two, Body()]) -> Response:
    """Each concept of either set, and which of them hold it."""
    vocabulary = snapshot.vocabulary
    first, second = (resolve(vocabulary, items_within_limit(given)) for given in expressions)
    rows = distinct(np.concatenate([first, second]))
    sides = among(first, rows) + 2 * among(second, rows) - 1
    marks = [members({side: int(side == true) for side in _SIDES}) for true in _SIDES]
    texts = pa.array(marks, pa.string())
    shape = Shape(_compared, ("conceptId", "conceptName", "conceptCode"))
    return concepts_reply(vocabulary, rows, lambda block: texts.take(sides[block]), shape=shape)


@router.post("/compare-arbitrary")
def compare_targets(snapshot: CurrentSnapshot, targets: Targets) -> Response:
    return compare(snapshot, targets.expressions)


@router.post("/conceptSetExpressionSQL", response_class=PlainTextResponse)
def expression_sql(expression: Expression) -> str:
    """A query for SqlRender, with its usual parameter for the schema."""
    query = sql_query("Concept set", items_within_limit(expression), defaultdict(str), "conceptset")
    return re.sub(r"\b(FROM|JOIN) (?=concept)", r"\1 @vocabulary_database_schema.", query)


def _compared(vocabulary: Vocabulary, rows: Rows) -> list[dict[str, Any]]:
    """Unlike everywhere else, nulls stay null."""
    return [
        {
            "conceptClassId": concept["CONCEPT_CLASS_ID"],
            "domainId": concept["DOMAIN_ID"],
            "vocabularyId": concept["VOCABULARY_ID"],
            "standardConcept": concept["STANDARD_CONCEPT"].strip("N") or None,
            "invalidReason": concept["INVALID_REASON"].strip("V") or None,
            "validStartDate": concept["VALID_START_DATE"],
            "validEndDate": concept["VALID_END_DATE"],
            "nameMismatch": False,
        }
        for concept in concepts_json(vocabulary, rows)
    ]
