"""Turns every expected failure into a status and one message."""

import logging

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from conceptset import errors

from .responses import refusal

STATUSES: dict[type[Exception], int] = {
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.LimitError: 413,
    errors.InputError: 422,
}
WRONG_BODIES = {
    "missing": "JSON, and is empty",
    "model_attributes_type": "a JSON object",
    "dict_type": "a JSON object",
    "list_type": "a JSON list",
}
SEE_DOCS = "See /docs for what this route takes."

log = logging.getLogger(__name__)


class Problem(BaseModel):
    detail: str


def add_error_handlers(app: FastAPI) -> None:
    app.exception_handler(errors.ConceptsetError)(_on_known_error)
    app.exception_handler(OSError)(_on_unusable_file)
    app.exception_handler(RequestValidationError)(_on_invalid_request)
    app.exception_handler(404)(_on_unknown_route)
    app.exception_handler(405)(_on_wrong_method)
    app.exception_handler(Exception)(_on_fault)


def explain(error: errors.ConceptsetError) -> Response:
    status = next((code for kind, code in STATUSES.items() if isinstance(error, kind)), 503)
    if status == 503:
        log.error("%s", error)
    return refusal(status, str(error))


async def _on_known_error(_request: Request, error: errors.ConceptsetError) -> Response:
    return explain(error)


async def _on_unusable_file(_request: Request, error: OSError) -> Response:
    log.error("%s", error, exc_info=error)
    cause = error.strerror or type(error).__name__
    return refusal(503, f"The server cannot use a file that this needs: {cause}. See its log.")


async def _on_invalid_request(_request: Request, error: RequestValidationError) -> Response:
    if isinstance(error.body, bytes):
        return refusal(415, "Send the body as JSON, with Content-Type: application/json.")
    problem = error.errors()[0]
    if problem["loc"] == ("body",) and problem["type"] in WRONG_BODIES:
        return refusal(422, f"The body must be {WRONG_BODIES[problem['type']]}. {SEE_DOCS}")
    # Unions add their branches' type names, such as constrained-int, to the location.
    path = [str(step) for step in problem["loc"] if "constrained-" not in str(step)]
    place = ".".join(path[1:] or path)[:200]
    cause = "there is no such field" if problem["type"] == "extra_forbidden" else problem["msg"]
    return refusal(422, f"{place}: {cause.removeprefix('Value error, ').rstrip('.')}. {SEE_DOCS}")


async def _on_unknown_route(_request: Request, _error: Exception) -> Response:
    return refusal(404, "There is no such route. /docs lists those there are.")


async def _on_wrong_method(request: Request, error: HTTPException) -> Response:
    return refusal(405, f"This route does not take {request.method}. {SEE_DOCS}", error.headers)


async def _on_fault(_request: Request, _error: Exception) -> Response:
    return refusal(500, "The server failed on this request. Its log has the details.")
