"""Who waits for whom. Requests wait here, where they hold no thread that another could use."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from fastapi import HTTPException

from .limits import BUSY, TRY_AGAIN

WAIT_SECONDS = 60
MAX_OF_A_CALLER = 64


@dataclass
class Queues:
    """For each key, a few requests run at once, and the others wait in the order they came."""

    at_once: int
    #: The refusal for one that waits too long, or finds `longest` there already.
    status: int
    message: str
    longest: int | None = None
    _places: dict[Hashable, asyncio.Semaphore] = field(default_factory=dict)
    _present: Counter[Hashable] = field(default_factory=Counter)

    @asynccontextmanager
    async def turn(self, key: Hashable) -> AsyncIterator[None]:
        if self._present[key] == self.longest:
            raise HTTPException(self.status, self.message, TRY_AGAIN)
        places = self._places.setdefault(key, asyncio.Semaphore(self.at_once))
        self._present[key] += 1
        try:
            await self._wait_for(places)
            try:
                yield
            finally:
                places.release()
        finally:
            self._present[key] -= 1
            if not self._present[key]:
                del self._present[key], self._places[key]

    async def _wait_for(self, places: asyncio.Semaphore) -> None:
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                await places.acquire()
        except TimeoutError:
            raise HTTPException(self.status, self.message, TRY_AGAIN) from None


class Turns:
    """A worker's queues. It has 40 threads, so those for saved work can never take them all."""

    def __init__(self) -> None:
        #: One for reading and one for writing.
        self.saved_work = Queues(8, 503, "The saved work is busy or out of reach. Try again.")
        #: One for each token. A count of requests alone would let slow ones fill the worker.
        self.callers = Queues(
            4,
            429,
            "This token has too many requests under way. Send fewer at once.",
            MAX_OF_A_CALLER,
        )
        #: For work that takes much memory: one for routes that use saved work, one for the rest.
        self.large = Queues(1, 503, BUSY)
