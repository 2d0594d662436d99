"""Bounded values for requests, so that none is too large for an array or a database column."""

from typing import Annotated

from pydantic import Field, StringConstraints

from conceptset.proposal.query import ConceptId

__all__ = ["ConceptId", "Name", "Note", "RecordId"]

WITHOUT_NUL = r"^[^\x00]*$"  # PostgreSQL cannot store it.

RecordId = Annotated[int, Field(ge=0, lt=2**31 - 1)]
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500, pattern=WITHOUT_NUL)
]
Note = Annotated[str, StringConstraints(max_length=5_000, pattern=WITHOUT_NUL)]
