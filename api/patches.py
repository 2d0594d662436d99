"""Long lists in a reply, sent as what changed since a reply that the caller still has."""

import secrets
from collections import OrderedDict
from collections.abc import Sequence
from threading import Lock
from typing import Any

import numpy as np
import orjson

from conceptset.arrays import ABSENT, Ints, positions_in

#: How many rows of earlier replies a worker remembers, at 8 bytes each.
REMEMBERED_ROWS = 2_000_000
REMEMBERED_REPLIES = 500


class Patcher:
    """A patch is a list of new rows and of `[start, count]`, which stands for a run of old ones."""

    def __init__(self) -> None:
        self._sent: OrderedDict[str, list[Ints]] = OrderedDict()
        self._lock = Lock()

    def patch(self, since: str | None, *lists: Sequence[Any]) -> tuple[str, list[list[Any]]]:
        """A tag for this reply, and a patch for each list. An unknown `since` gets every row."""
        texts = [list(map(orjson.dumps, rows)) for rows in lists]
        hashes: list[Ints] = [np.fromiter(map(hash, rows), np.int64, len(rows)) for rows in texts]
        tag = secrets.token_hex(8)
        with self._lock:
            old = self._sent.get(since or "") or [each[:0] for each in hashes]
            self._sent[tag] = hashes
            while len(self._sent) > REMEMBERED_REPLIES or self._rows() > REMEMBERED_ROWS:
                self._sent.popitem(last=False)
        return tag, list(map(_patch, old, hashes, texts))

    def _rows(self) -> int:
        return sum(len(each) for lists in self._sent.values() for each in lists)


def _patch(old: Ints, new: Ints, texts: list[bytes]) -> list[Any]:
    order = np.argsort(old, kind="stable")
    places = np.append(order, ABSENT)[positions_in(old[order], new)]
    goes_on = (np.diff(places, prepend=ABSENT) == 1) & (places > 0)
    starts = np.flatnonzero(~goes_on)
    counts = np.diff(starts, append=len(new)).tolist()
    return [
        orjson.Fragment(texts[start]) if place == ABSENT else [place, count]
        for start, place, count in zip(
            starts.tolist(), places[starts].tolist(), counts, strict=True
        )
    ]
