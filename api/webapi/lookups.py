"""Concepts for lists of ids or codes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from fastapi import APIRouter, Response
from pydantic import BaseModel

from conceptset.arrays import ABSENT, Rows, among, distinct
from conceptset.formats.atlas import expression_json
from conceptset.vocabulary.codes import find_exact_codes
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item

from ..dependencies import CurrentSnapshot
from ..fields import ConceptId
from ..responses import json_response
from .replies import concepts_reply

router = APIRouter()


class Lineages(BaseModel):
    ancestors: list[ConceptId] = []
    descendants: list[ConceptId] = []


@router.post("/lookup/identifiers")
def by_ids(snapshot: CurrentSnapshot, concept_ids: list[ConceptId]) -> Response:
    """By name. Unknown ids are dropped."""
    rows = known_rows(snapshot.vocabulary, concept_ids)
    return concepts_reply(snapshot.vocabulary, snapshot.search.by_name(rows))


@router.post("/lookup/identifiers/ancestors")
def ancestors_among(snapshot: CurrentSnapshot, asked: Lineages) -> Response:
    """For each of the descendants, those of the ancestors that it is or lies under."""
    vocabulary = snapshot.vocabulary
    below = known_rows(vocabulary, asked.descendants)
    owners, above = vocabulary.ancestors.pairs(below)
    wanted = among(known_rows(vocabulary, asked.ancestors), above)
    pairs = vocabulary.ids[[below[owners[wanted]], above[wanted]]].tolist()
    found = defaultdict(list)
    for descendant, ancestor in zip(*pairs, strict=True):
        found[descendant].append(ancestor)
    return json_response(found)


@router.post("/lookup/sourcecodes")
def by_codes(snapshot: CurrentSnapshot, codes: list[str]) -> Response:
    """The concepts of every vocabulary that have exactly one of these codes, by name."""
    rows = find_exact_codes(snapshot.vocabulary, codes)
    return concepts_reply(snapshot.vocabulary, snapshot.search.by_name(rows))


@router.post("/lookup/mapped")
def mapped(snapshot: CurrentSnapshot, concept_ids: list[ConceptId]) -> Response:
    """The concepts themselves, those that map to them, and the site's own codes for them."""
    vocabulary = snapshot.vocabulary
    targets = known_rows(vocabulary, concept_ids)
    rows = distinct(np.concatenate([targets, vocabulary.mapped_from.pairs(targets)[1]]))
    return concepts_reply(vocabulary, rows, then=_local_codes(vocabulary, targets))


@router.post("/related-standard")
def standard_targets(snapshot: CurrentSnapshot, concept_ids: list[ConceptId]) -> Response:
    """The standard and classification concepts that these map to."""
    vocabulary = snapshot.vocabulary
    rows = vocabulary.maps_to.union(known_rows(vocabulary, concept_ids))
    rows = rows[vocabulary.is_standard[rows] | vocabulary.is_classification[rows]]
    return concepts_reply(vocabulary, rows)


def known_rows(vocabulary: Vocabulary, concept_ids: Sequence[int]) -> Rows:
    rows = vocabulary.rows(distinct(np.fromiter(concept_ids, np.int64, len(concept_ids))))
    return rows[rows != ABSENT]


def _local_codes(vocabulary: Vocabulary, targets: Rows) -> list[dict[str, Any]]:
    """As concept 0. The domain is empty, as WebAPI's null makes Atlas3 refuse the whole list."""
    codes = vocabulary.local_code_table.take(vocabulary.local_codes.union(targets)).to_pylist()
    blank = expression_json(vocabulary, [Item(ABSENT)])["items"][0]["concept"]
    return [
        {
            **blank,
            "CONCEPT_ID": 0,
            "CONCEPT_CODE": code or "",
            "VOCABULARY_ID": vocabulary_id or "",
            "CONCEPT_NAME": name or "",
            "STANDARD_CONCEPT": "N",
            "STANDARD_CONCEPT_CAPTION": "Non-Standard",
            "INVALID_REASON": "V",
            "INVALID_REASON_CAPTION": "Valid",
        }
        for code, vocabulary_id, name in dict.fromkeys(tuple(row.values()) for row in codes)
    ]
