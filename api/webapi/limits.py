"""How much a WebAPI request may hold or ask for. A list is checked up to its first fault only."""

from typing import Annotated, Any

from pydantic import Field

from conceptset.errors import LimitError
from conceptset.formats.read.atlas import items_from_json
from conceptset.proposal.query import ConceptId
from conceptset.vocabulary.expression import Item

#: In a request's list or in a reply's. ATLAS sends the whole resolved set.
MAX_CONCEPTS = 1_000_000
MAX_ITEMS = 100_000
MAX_MESSAGES = 1_000

ConceptIds = Annotated[list[ConceptId], Field(fail_fast=True, max_length=MAX_CONCEPTS)]
_Code = Annotated[str, Field(max_length=255)]
Texts = Annotated[list[_Code], Field(fail_fast=True, max_length=MAX_ITEMS)]


def items_within_limit(expression: Any) -> tuple[Item, ...]:
    entries = expression.get("items")
    if isinstance(entries, list) and len(entries) > MAX_ITEMS:
        raise LimitError(f"An expression has at most {MAX_ITEMS:,} items. Use descendants.")
    return items_from_json(expression)


def check_reply(size: int, unit: str = "concepts") -> None:
    if size > MAX_CONCEPTS:
        raise LimitError(f"The answer would hold over {MAX_CONCEPTS:,} {unit}. Ask for less.")
