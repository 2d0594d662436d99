"""JSON bodies: parsed once, within limits, and validated only as far as the first error."""

import codecs
from typing import Any

from fastapi import HTTPException
from fastapi.exceptions import RequestValidationError
from pydantic import TypeAdapter, ValidationError
from pydantic_core import SchemaValidator, core_schema, from_json

MAX_NESTING = 200  # Fixed by pydantic's parser.
#: These, more than bytes, decide what a body costs. An item from ATLAS has 16 values in 2 objects.
MAX_VALUES = 2_000_000
MAX_OBJECTS = 260_000
#: One object with a million fields takes a second to build, and nothing else runs meanwhile.
MAX_FIELDS, FIELDS_AN_OBJECT = 10_000, 50
#: One emoji makes Python keep four bytes for every letter of its string.
MAX_BYTES_WITH_EMOJI = 20 * 2**20
_EMOJI_STARTS = (
    *(bytes([first]) for first in range(0xF0, 0xF5)),
    *(f"\\u{start}".encode() for start in ("d8", "d9", "da", "db", "D8", "D9", "DA", "DB")),
)


def parse(body: bytes) -> Any:
    # Counted first, because tiny values take thirty times their size once they are parsed.
    objects = body.count(b"{")
    if body.count(b",") > MAX_VALUES or max(objects, body.count(b"[")) > MAX_OBJECTS:
        raise HTTPException(
            413,
            f"The JSON holds over {MAX_VALUES:,} values, or over {MAX_OBJECTS:,} objects or "
            "lists. Send it in parts, or use the command line.",
        )
    if body.count(b'":') > MAX_FIELDS + FIELDS_AN_OBJECT * objects:
        raise HTTPException(413, "The JSON's objects have more fields than any route takes.")
    if len(body) > MAX_BYTES_WITH_EMOJI and any(start in body for start in _EMOJI_STARTS):
        raise HTTPException(
            413,
            f"JSON that holds an emoji may have up to {MAX_BYTES_WITH_EMOJI // 2**20} MiB. "
            "Send it in parts, or use the command line.",
        )
    # FastAPI's own parser lets deep nesting, NaN and half a surrogate pair through to the routes.
    try:
        text = body.removeprefix(codecs.BOM_UTF8)
        # To cache values too would double the time in which nothing else runs.
        return from_json(text, allow_inf_nan=False, cache_strings="keys")
    except ValueError as error:
        if "recursion limit" in str(error):
            message = f"The JSON is nested deeper than the limit of {MAX_NESTING}."
            raise HTTPException(413, message) from None
        raise HTTPException(400, f"The body is not JSON in UTF-8: {error}.") from None


class FirstError:
    """FastAPI describes every error in a body: a million of them take ten seconds and a GiB."""

    def __init__(self, annotation: Any) -> None:
        schema = _failing_fast(TypeAdapter(annotation).core_schema)
        self._validator = SchemaValidator(schema, _use_prebuilt=False)

    def check(self, document: Any) -> None:
        try:
            self._validator.validate_python(document, from_attributes=True)
        except ValidationError as error:
            first = error.errors(include_url=False)[0]
            raise RequestValidationError([{**first, "loc": ("body", *first["loc"])}]) from None


def _failing_fast(schema: Any) -> Any:
    if isinstance(schema, list | tuple):
        return type(schema)(map(_failing_fast, schema))
    if not isinstance(schema, dict):
        return schema
    changed = {
        key: value if key in ("default", "metadata") and "type" in schema else _failing_fast(value)
        for key, value in schema.items()
    }
    if schema.get("type") in ("list", "tuple", "set", "frozenset", "dict"):
        return changed | {"fail_fast": True}
    if schema.get("type") == "model":  # Each unknown field would be an error of its own.
        return core_schema.no_info_before_validator_function(
            _few_fields, changed, ref=changed.pop("ref", None)
        )
    return changed


def _few_fields(value: Any) -> Any:
    if isinstance(value, dict) and len(value) > MAX_FIELDS:
        raise ValueError(f"an object may have up to {MAX_FIELDS:,} fields")
    return value
