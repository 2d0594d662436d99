"""The ids that an expression resolves to, which ATLAS asks for after every edit."""

from fastapi import APIRouter, Request, Response

from conceptset.fields import Json
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Found, known_items, resolve_known

from ..dependencies import served_for
from ..responses import json_response
from ..routing import DirectRoute
from .limits import items_within_limit
from .replies import run
from .sources import SOURCE_KEY

_BRIEF_ITEMS, _BRIEF_ROWS = 200, 50_000

router = APIRouter(prefix="/WebAPI", tags=["WebAPI"], route_class=DirectRoute)


@router.post("/vocabulary/resolveConceptSetExpression", include_in_schema=False)
@router.post(f"/vocabulary/{SOURCE_KEY}/resolveConceptSetExpression")
async def resolved_ids(request: Request, expression: Json) -> Response:
    vocabulary = served_for(request).snapshot.vocabulary
    found = await run(
        lambda: known_items(vocabulary, items_within_limit(expression)),
        is_brief=_is_short(expression),
    )
    return await run(
        lambda: json_response(vocabulary.ids.take(resolve_known(vocabulary, found))),
        is_brief=_is_narrow(vocabulary, found),
    )


def _is_short(expression: Json) -> bool:
    entries = expression.get("items")
    return isinstance(entries, list) and len(entries) <= _BRIEF_ITEMS


def _is_narrow(vocabulary: Vocabulary, found: Found) -> bool:
    if len(found) > _BRIEF_ITEMS:
        return False
    size = 0
    for item, row in found:
        size += len(below := vocabulary.descendants.of(row))
        if item.mapped and size <= _BRIEF_ROWS:
            size += int(vocabulary.mapped_from.degrees(below).sum())
    return size <= _BRIEF_ROWS
