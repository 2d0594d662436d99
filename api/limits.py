"""Limits on the bytes that requests and replies hold, and on a caller's rate."""

import asyncio
import time
from collections import Counter
from collections.abc import Hashable

from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from conceptset.store.memory import give_back_memory

from .responses import refusal

MAX_BODY_BYTES = 64 * 2**20
#: Of all the bodies and replies under way in a worker.
MAX_BYTES_IN_FLIGHT = 128 * 2**20
#: Everyday messages may go past that by half again, so that large ones cannot crowd them out.
SMALL_BYTES = 2**20
#: How long a client may keep the server waiting, and the slowest upload that is not stalled.
PATIENCE_SECONDS = 15
MIN_BYTES_A_SECOND = 10_000
#: In the state of a request that is all there, and so needs no timer.
HAS_ARRIVED = "has_arrived"
#: After a request that took longer or held more, freed memory is returned to the system.
LONG_SECONDS, LARGE_BYTES = 0.5, 8 * 2**20

#: The most that one step of a request may take, which keeps its memory under 512 MiB.
ALLOWANCE = {
    "items": 125_000,
    "listed concepts": 200_000,
    "concepts in a set": 2_500_000,
    "links between concepts": 6_000_000,
    "rows in a workbook": 125_000,
    # Of an uploaded file:
    "bytes unpacked": MAX_BODY_BYTES,
    "bytes to read a workbook": 400 * 2**20,
    "bytes of text": 80 * 2**20,
    "rows": 250_000,
    "ids or codes": 125_000,
    "cells": 2_000_000,
    "values": 2_000_000,
}

TOO_LARGE = f"The body is over the limit of {MAX_BODY_BYTES // 2**20} MiB. Send it in parts."
STALLED = "The body stopped arriving. Check the connection, and send it again."
BUSY = "The server is busy with other large requests. Try again in a few seconds."
TRY_AGAIN = {"Retry-After": "5"}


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


class ByteLimits:
    """Middleware that takes a body in whole and hands a reply out, while there is room for them."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self.in_flight = 0
        self._tidying: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        exchange, started = _Exchange(self, scope, receive, send), time.monotonic()
        try:
            refused = None if scope["method"] in ("GET", "HEAD") else await exchange.take_body()
            await (refused or self._app)(scope, exchange.receive, exchange.send)
        except ClientDisconnect:
            return None
        finally:
            self.in_flight -= exchange.held
            if exchange.held > LARGE_BYTES or time.monotonic() - started > LONG_SECONDS:
                self._tidying = self._tidying or asyncio.create_task(self._tidy())

    async def _tidy(self) -> None:
        await asyncio.sleep(1)  # Once for all the requests that end meanwhile.
        self._tidying = None
        await asyncio.to_thread(give_back_memory)


class _Exchange:
    """One request and its reply."""

    def __init__(self, limits: ByteLimits, scope: Scope, receive: Receive, send: Send) -> None:
        self._limits, self._scope, self._receive, self._send = limits, scope, receive, send
        self._unread: list[Message] = []
        self._is_reply_refused = False
        self.held = 0

    async def take_body(self) -> Response | None:
        """A refusal, unless the whole body has arrived."""
        if _declared_size(self._scope) > MAX_BODY_BYTES:
            return refusal(413, TOO_LARGE)
        body, more, started = bytearray(), True, time.monotonic()
        while more:
            try:
                message = await self._next_piece(len(body), started)
            except TimeoutError:
                return refusal(408, STALLED, {"Connection": "close"})
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            chunk, more = message.get("body", b""), message.get("more_body", False)
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                return refusal(413, TOO_LARGE)
            if chunk and not self._hold(len(chunk)):
                return _busy()
        self._unread.append({"type": "http.request", "body": bytes(body)})
        return None

    async def _next_piece(self, size: int, started: float) -> Message:
        if HAS_ARRIVED in self._scope.get("state", ()):
            return await self._receive()
        seconds_ahead = size / MIN_BYTES_A_SECOND - (time.monotonic() - started)
        async with asyncio.timeout(PATIENCE_SECONDS + min(seconds_ahead, 0)):
            return await self._receive()

    async def receive(self) -> Message:
        return self._unread.pop() if self._unread else await self._receive()

    async def send(self, message: Message) -> None:
        """In slices, each of which waits for the client: a reply counts until it is taken."""
        if message["type"] == "http.response.start":
            size = _declared_size(message)
            if size > SMALL_BYTES and not self._hold(size):
                self._is_reply_refused = True
                await _busy()(self._scope, self._receive, self._send)
        if self._is_reply_refused:
            return None
        body = message.get("body", b"")
        if len(body) <= SMALL_BYTES:
            return await self._send(message)
        for start in range(0, len(body), SMALL_BYTES):
            end = start + SMALL_BYTES
            more = end < len(body) or message.get("more_body", False)
            await self._send({**message, "body": body[start:end], "more_body": more})
        return None

    def _hold(self, size: int) -> bool:
        """Whether there is room. A request that is alone always has it."""
        room = MAX_BYTES_IN_FLIGHT * (1.5 if self.held + size <= SMALL_BYTES else 1)
        in_flight = self._limits.in_flight
        if in_flight > self.held + SMALL_BYTES and in_flight + size > room:
            return False
        self.held, self._limits.in_flight = self.held + size, in_flight + size
        return True


def _declared_size(message: Message) -> int:
    return next((int(size) for name, size in message["headers"] if name == b"content-length"), 0)


def _busy() -> Response:
    return refusal(503, BUSY, TRY_AGAIN)
