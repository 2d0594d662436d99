"""Limits on a request's size and nesting, and on a caller's rate."""

import codecs
import time
from collections import Counter
from collections.abc import Hashable

from pydantic_core import from_json
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from conceptset.formats.files import MAX_VALUES

from .responses import refusal

MAX_BODY_BYTES = 64 * 2**20
MAX_NESTING = 200  # Fixed by pydantic's parser.

TOO_LARGE = f"The body is over the limit of {MAX_BODY_BYTES // 2**20} MiB. Send it in parts."


class RateLimit:
    """Counts each caller's requests in the current minute."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._minute_ends = 0.0
        self._counts: Counter[Hashable] = Counter()

    def count(self, caller: Hashable) -> Response | None:
        """A refusal, if this request takes the caller past the limit."""
        now = time.monotonic()
        if now >= self._minute_ends:
            self._minute_ends = now + 60
            self._counts.clear()
        self._counts[caller] += 1
        if self._counts[caller] <= self._per_minute:
            return None
        wait = int(self._minute_ends - now) + 1
        message = f"That is over {self._per_minute:,} requests a minute. Try again in {wait} s."
        return refusal(429, message, {"Retry-After": str(wait)})


class BodyLimit:
    """Middleware that hands a body on only if it is small enough and, if JSON, well formed."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD"):
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return await refusal(413, TOO_LARGE)(scope, receive, send)

        chunks, size, more = [], 0, True
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            chunks.append(message.get("body", b""))
            size, more = size + len(chunks[-1]), message.get("more_body", False)
            if size > MAX_BODY_BYTES:
                return await refusal(413, TOO_LARGE)(scope, receive, send)
        body = b"".join(chunks)
        chunks.clear()
        is_json = body and "json" in headers.get("content-type", "").lower()
        app = (_refuse_bad_json(body) if is_json else None) or self._app
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await app(scope, replay, send)


def _refuse_bad_json(body: bytes) -> Response | None:
    # Counted first, because tiny values take thirty times their size once they are parsed.
    if len(body) > MAX_VALUES and sum(map(body.count, b",[{")) > MAX_VALUES:
        return refusal(413, f"The JSON holds over {MAX_VALUES:,} values. Send it in parts.")
    # FastAPI's own parser lets deep nesting, NaN and half a surrogate pair through to the routes.
    try:
        from_json(body.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        if "recursion limit" in str(error):
            return refusal(413, f"The JSON is nested deeper than the limit of {MAX_NESTING}.")
        return refusal(400, f"The body is not JSON in UTF-8: {error}.")
    return None
