"""Recommendations, where ATLAS asks for PHOEBE's."""

import numpy as np
from fastapi import APIRouter, Request, Response

from conceptset.formats.write.atlas import concepts_json

from ..dependencies import served_for
from ..responses import json_response
from ..routing import DirectRoute
from .limits import ConceptIds
from .replies import run

#: Up to here, the lookup takes about as long as reading the request did.
_BRIEF_IDS = 20_000

router = APIRouter(prefix="/WebAPI", tags=["WebAPI"], route_class=DirectRoute)


@router.post("/vocabulary/{source_key}/lookup/recommended")
async def recommended(request: Request, concept_ids: ConceptIds, source_key: str) -> Response:
    """What the set is likely to lack. Any source key will do, so a proxy can pass a site's own."""
    served = served_for(request)
    vocabulary = served.snapshot.vocabulary
    found = await run(
        lambda: served.proposer.recommend(vocabulary.rows(concept_ids)),
        is_brief=len(concept_ids) <= _BRIEF_IDS,
    )
    concepts = concepts_json(vocabulary, np.array([row for row, _ in found], np.int64))
    for concept, (_, label) in zip(concepts, found, strict=True):
        concept["RELATIONSHIPS"] = [label]
    return json_response(concepts)
