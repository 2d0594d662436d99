"""Answers that FastAPI sends as they are, without validating them a second time."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import orjson
from fastapi import Response
from pydantic import BaseModel
from pydantic_core import to_json, to_jsonable_python


def json_response(content: Any, status_code: int = 200) -> Response:
    """Takes dicts, lists, numpy arrays, dataclasses and pydantic models."""
    if isinstance(content, BaseModel):
        body = to_json(content, inf_nan_mode="null")
    else:
        body = orjson.dumps(
            content,
            default=to_jsonable_python,
            option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS | orjson.OPT_UTC_Z,
        )
    return Response(body, status_code, media_type="application/json")


def refusal(status_code: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    response = json_response({"detail": message}, status_code)
    response.headers.update(headers or {})
    return response


def download(data: bytes, filename: str, media_type: str) -> Response:
    name = re.sub(r'[\x00-\x1f\\/:*?"<>|]', "_", filename)
    plain = re.sub(r"[^\w .-]", "_", name, flags=re.ASCII)  # curl reads only this one.
    names = f"filename=\"{plain}\"; filename*=UTF-8''{quote(name)}"
    headers = {"Content-Disposition": f"attachment; {names}"}
    return Response(data, media_type=media_type, headers=headers)
