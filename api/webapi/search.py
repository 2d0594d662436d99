"""The search that ATLAS posts, with its filters."""

import numpy as np
import pyarrow.compute as pc
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict

from conceptset.arrays import Flags, Rows
from conceptset.vocabulary.concepts import Vocabulary

from ..dependencies import served_for
from ..routing import DirectRoute
from .limits import Texts
from .replies import concepts_reply
from .sources import SOURCE_KEY

router = APIRouter(prefix="/WebAPI", tags=["WebAPI"], route_class=DirectRoute)


class ConceptSearch(BaseModel):
    model_config = ConfigDict(alias_generator=str.upper, coerce_numbers_to_str=True)

    query: str
    domain_id: Texts | None = None
    vocabulary_id: Texts | None = None
    concept_class_id: Texts | None = None
    standard_concept: str | None = None
    invalid_reason: str | None = None
    is_lexical: bool | None = None

    def allows(self, vocabulary: Vocabulary, rows: Rows) -> Flags:
        fits = np.ones(len(rows), bool)
        for labels, wanted in (
            (vocabulary.domains, self.domain_id),
            (vocabulary.vocabularies, self.vocabulary_id),
            (vocabulary.classes, self.concept_class_id),
        ):
            if wanted:
                fits &= labels.among(rows, wanted)
        for column, letter, null in (
            ("standard_concept", self.standard_concept, "N"),
            ("invalid_reason", self.invalid_reason, "V"),
        ):
            if letter:
                letters = vocabulary.concepts[column].take(rows).fill_null(null)
                fits &= pc.equal(letters, letter).to_numpy()
        if self.is_lexical and "Measurement" in (self.domain_id or ()):
            is_test = vocabulary.classes.among(rows, ["Lab Test", "Procedure"])
            fits &= is_test | ~vocabulary.domains.among(rows, ["Measurement"])
        return fits


@router.post("/vocabulary/search", include_in_schema=False)
@router.post(f"/vocabulary/{SOURCE_KEY}/search")
def search(request: Request, asked: ConceptSearch) -> Response:
    """WebAPI's own rules and order. `/v1/concepts` ranks, and forgives typos."""
    snapshot = served_for(request).snapshot
    vocabulary = snapshot.vocabulary
    if asked.is_lexical:
        rows = snapshot.search.lexical(asked.query, lambda rows: asked.allows(vocabulary, rows))
    else:
        rows = snapshot.search.containing(asked.query)
        rows = rows[asked.allows(vocabulary, rows)]
    return concepts_reply(vocabulary, rows)
