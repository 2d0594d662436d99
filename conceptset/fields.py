"""Types of plain values. The bounds keep each within an array or a database column."""

from typing import Annotated, Any

from pydantic import Field, StringConstraints

Json = dict[str, Any]

WITHOUT_NUL = r"^[^\x00]*$"  # PostgreSQL cannot store it.
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500, pattern=WITHOUT_NUL)
]
Note = Annotated[str, StringConstraints(max_length=5_000, pattern=WITHOUT_NUL)]
RecordId = Annotated[int, Field(ge=0, lt=2**31 - 1)]
