"""Recommendations, where ATLAS asks for PHOEBE's."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
from fastapi import APIRouter, Response

from ..dependencies import CurrentProposer, CurrentSnapshot
from ..fields import ConceptId
from .lookups import known_rows
from .replies import concepts_reply, members

router = APIRouter()


@router.post("/vocabulary/{source_key}/lookup/recommended")
def recommended(
    snapshot: CurrentSnapshot,
    proposer: CurrentProposer,
    source_key: str,
    concept_ids: list[ConceptId],
) -> Response:
    """What the set is likely to lack. Any source key will do, so a proxy can pass a site's own."""
    seeds = known_rows(snapshot.vocabulary, concept_ids)
    labels = defaultdict(list)
    for row, label in proposer.recommend(seeds) if len(seeds) else ():
        labels[row].append(label)
    more = pa.array([members({"RELATIONSHIPS": some}) for some in labels.values()], pa.string())
    return concepts_reply(snapshot.vocabulary, np.fromiter(labels, np.int64), more)
