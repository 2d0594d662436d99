"""Bounded values for requests, so that none is too large for an array or a database column."""

from typing import Annotated

from pydantic import StringConstraints

from conceptset.proposal.query import ConceptId
from conceptset.review.work import WITHOUT_NUL, Note, RecordId

__all__ = ["WITHOUT_NUL", "ConceptId", "Name", "Note", "RecordId"]

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500, pattern=WITHOUT_NUL)
]
