"""What ATLAS 2 alone asks for, to start and around a save."""

import html
from typing import Any

from fastapi import APIRouter, Response

from conceptset.audit.check import check
from conceptset.fields import RecordId
from conceptset.store.saved import sets
from conceptset.vocabulary.expression import ConceptSet

from ..dependencies import Author, CurrentSnapshot, Saved
from ..responses import json_response
from ..routing import Route
from .limits import MAX_MESSAGES, items_within_limit

_SEVERITIES = {"warning": "WARNING", "advice": "INFO"}

router = APIRouter(route_class=Route)


@router.get("/i18n/locales")
async def locales() -> Response:
    return json_response([{"code": "en", "name": "English", "default": True}])


@router.get("/i18n")
@router.get("/i18n/", include_in_schema=False)
async def translations() -> Response:
    """None, which leaves ATLAS its built-in English."""
    return json_response({})


@router.get("/notifications")
async def notifications() -> Response:
    """They tell of jobs, and this server runs none."""
    return json_response([])


@router.post("/conceptset/check")
def messages(snapshot: CurrentSnapshot, concept_set: dict[str, Any]) -> Response:
    """The audit's gravest findings on the set's `expression`, short of missing concepts."""
    expression = concept_set.get("expression")
    findings = []
    if isinstance(expression, dict) and "items" in expression:
        findings = check(snapshot, ConceptSet("", items_within_limit(expression))).findings
    shown = [(_SEVERITIES[each.severity], each.message) for each in findings[:MAX_MESSAGES]]
    if left_out := len(findings) - len(shown):
        shown.append(("INFO", f"`conceptset check` lists {left_out:,} more findings."))
    warnings = [
        # ATLAS puts a message in its table as HTML.
        {"type": "DefaultWarning", "severity": severity, "message": html.escape(text, quote=False)}
        for severity, text in shown
    ]
    return json_response({"warnings": warnings})


@router.get("/conceptset/{set_id}/annotation")
def annotations(saved: Saved, set_id: RecordId) -> Response:
    """Always empty. An annotation is ATLAS's record of the search that found a concept."""
    sets.list_versions(saved, set_id)
    return json_response([])


@router.put("/conceptset/{set_id}/annotation")
def drop_annotations(saved: Saved, set_id: RecordId) -> bool:
    """Keeps nothing. ATLAS calls a save failed unless this is answered."""
    sets.list_versions(saved, set_id)
    return True


@router.post("/conceptset/copy-annotations", status_code=204)
async def copy_annotations(author: Author) -> None:
    """There are none to copy. ATLAS calls a copy failed unless this is answered."""
