"""Concepts for lists of ids or codes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from fastapi import APIRouter, Response
from pydantic import BaseModel

from conceptset.arrays import ABSENT, Rows, among, distinct
from conceptset.formats.write.atlas import expression_json
from conceptset.vocabulary.codes import find_exact_codes
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item
from conceptset.vocabulary.relations import equivalents

from ..dependencies import CurrentSnapshot
from ..responses import json_response
from ..routing import Route
from .limits import ConceptIds, Texts, check_reply
from .replies import concepts_reply, members

_LINEAGES_AT_ONCE = 20_000

router = APIRouter(route_class=Route)


class Lineages(BaseModel):
    ancestors: ConceptIds = []
    descendants: ConceptIds = []


@router.post("/lookup/identifiers")
def by_ids(snapshot: CurrentSnapshot, concept_ids: ConceptIds) -> Response:
    """By name. Unknown ids are dropped."""
    rows = known_rows(snapshot.vocabulary, concept_ids)
    return concepts_reply(snapshot.vocabulary, snapshot.search.by_name(rows))


@router.post("/lookup/identifiers/ancestors")
def ancestors_among(snapshot: CurrentSnapshot, asked: Lineages) -> Response:
    """For each of the descendants, those of the ancestors that it is or lies under."""
    vocabulary = snapshot.vocabulary
    ancestors, descendants = (
        known_rows(vocabulary, ids) for ids in (asked.ancestors, asked.descendants)
    )
    found, size = defaultdict(list), 0
    for begin in range(0, len(descendants), _LINEAGES_AT_ONCE):
        below = descendants[begin : begin + _LINEAGES_AT_ONCE]
        owners, above = vocabulary.ancestors.pairs(below)
        wanted = among(ancestors, above)
        check_reply(size := size + int(wanted.sum()), "pairs")
        pairs = vocabulary.ids[[below[owners[wanted]], above[wanted]]].tolist()
        for descendant, ancestor in zip(*pairs, strict=True):
            found[descendant].append(ancestor)
    return json_response(found)


@router.post("/lookup/sourcecodes")
def by_codes(snapshot: CurrentSnapshot, codes: Texts) -> Response:
    """The concepts of every vocabulary that have exactly one of these codes, by name."""
    rows = find_exact_codes(snapshot.vocabulary, codes)
    return concepts_reply(snapshot.vocabulary, snapshot.search.by_name(rows))


@router.post("/lookup/mapped")
def mapped(snapshot: CurrentSnapshot, concept_ids: ConceptIds) -> Response:
    """The concepts themselves, those that map to them, and the site's own codes for them."""
    vocabulary = snapshot.vocabulary
    targets = known_rows(vocabulary, concept_ids)
    rows = distinct(np.concatenate([targets, vocabulary.mapped_from.pairs(targets)[1]]))
    return concepts_reply(vocabulary, rows, then=_local_codes(vocabulary, targets))


@router.post("/related-standard")
def standard_targets(snapshot: CurrentSnapshot, concept_ids: ConceptIds) -> Response:
    """The standard and classification concepts that these map to, each with `mapped_from`.

    ATLAS swaps an item for its target, so a target that needs a "Maps to value" is left out.
    """
    vocabulary = snapshot.vocabulary
    sources = known_rows(vocabulary, concept_ids)
    owners, targets = equivalents(vocabulary, sources)
    kept = np.flatnonzero(vocabulary.is_standard[targets] | vocabulary.is_classification[targets])
    kept = kept[np.argsort(targets[kept], kind="stable")]
    rows, starts = np.unique(targets[kept], return_index=True)
    origins = pa.ListArray.from_arrays(
        np.append(starts, len(kept)), vocabulary.ids[sources[owners[kept]]]
    )

    def mapped_from(block: slice) -> pa.Array:
        texts = [members({"mapped_from": ids}) for ids in origins[block].to_pylist()]
        return pa.array(texts, pa.string())

    return concepts_reply(vocabulary, rows, mapped_from)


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
