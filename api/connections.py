"""Closes connections whose client has gone quiet, and makes room when there are too many.

uvicorn times only the pause between two requests, and takes headers of any length.
"""

import asyncio
import resource
import time
from typing import cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from . import limits
from .access import CONNECTION

MAX_HEAD_BYTES = 2**16
_OPEN_FILES = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
#: Half of the files that the process may open are left for snapshots and the database.
MAX_CONNECTIONS = 1_000 if _OPEN_FILES == resource.RLIM_INFINITY else min(_OPEN_FILES // 2, 1_000)


class Connection(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._heard_at = time.monotonic()
        #: Received since the last headers ended or the last piece of a body.
        self._head_bytes = 0
        #: Counts requests, and the times that the client has caught up with a reply.
        self._steps = 0
        self.app_state = {**self.app_state, CONNECTION: {}}
        self._watch(None)
        if len(self.connections) > MAX_CONNECTIONS:
            peers = cast(set[Connection], self.connections)
            quietest = min(peers, key=lambda peer: (peer._is_being_served(), peer._heard_at))
            peers.discard(quietest)
            quietest.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        self._heard_at = time.monotonic()
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The headers are over {MAX_HEAD_BYTES // 2**10} KiB.")

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        self._steps += 1
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self.scope["state"][limits.HAS_ARRIVED] = True
        super().on_message_complete()

    def resume_writing(self) -> None:
        self._steps += 1
        super().resume_writing()

    def _is_being_served(self) -> bool:
        return bool(self.cycle and not self.cycle.more_body and not self.cycle.response_complete)

    def _watch(self, before: tuple[int, int] | None) -> None:
        """Abort if the client owes headers or leaves a reply untaken, just as at the last look."""
        unsent = self.transport.get_write_buffer_size()
        has_request = self.cycle and not self.cycle.response_complete
        is_owing = unsent or not (has_request or self.timeout_keep_alive_task)
        now = (self._steps, unsent) if is_owing else None
        if now and now == before:
            self.transport.abort()
        else:
            self._timer = self.loop.call_later(limits.PATIENCE_SECONDS, self._watch, now)
