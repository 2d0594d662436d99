"""Counts on this machine, from one read of each event table, in a fixed amount of memory.

1. The rows are dealt by person into slices.
2. Each slice is counted for single concepts, and arranged into histories.
3. A pass over the histories finds the pairs that reach the threshold.
4. Another counts those pairs in every window.

What does not fit the budget waits in a spool, and steps 3 and 4 then take several passes.
"""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from conceptset.arrays import ABSENT, Ints, Rows
from conceptset.progress import track
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.warehouse.cdm import EVENT_ROWS
from conceptset.warehouse.connection import Warehouse
from conceptset.warehouse.counting import pairs
from conceptset.warehouse.counting.histories import Slice, deal
from conceptset.warehouse.counting.spool import Kept, Spool
from conceptset.warehouse.counting.tally import Tally

Item = TypeVar("Item")
Result = TypeVar("Result")

#: A slice of persons: pieces of their rows, by event table.
Pieces = dict[str, list[Kept]]

#: Concepts whose pairs one thread counts at a time.
BLOCK_CONCEPTS = 64
#: Larger slices are no quicker.
MOST_SLICE_ROWS = 4_000_000
SLICES_AT_ONCE = 2
#: What a row takes while its slice is being arranged.
_ARRANGING_BYTES = 250
#: What a row of histories takes with its index.
_INDEXED_BYTES = 30


class Budget(NamedTuple):
    """Rows wait and are arranged before any pair is counted, so those shares are used twice."""

    slice_rows: int
    #: Rows of histories in one step of a pass. Each step costs a visit to every table.
    step_rows: int
    waiting_row_bytes: int
    history_bytes: int
    candidate_bytes: int
    table_bytes: int


def share_out(memory_bytes: int) -> Budget:
    """None of these sizes depends on the number of patients."""
    arranged_rows = memory_bytes // 4 // _ARRANGING_BYTES
    return Budget(
        slice_rows=min(max(1, arranged_rows // SLICES_AT_ONCE), MOST_SLICE_ROWS),
        step_rows=memory_bytes // 8 // _INDEXED_BYTES // SLICES_AT_ONCE,
        waiting_row_bytes=memory_bytes // 2,
        history_bytes=memory_bytes // 4,
        candidate_bytes=memory_bytes // 16,
        table_bytes=memory_bytes // 2,
    )


def count_in_memory(
    warehouse: Warehouse,
    vocabulary: Vocabulary,
    threshold: int,
    sizes: dict[str, int],
    scratch: Path,
) -> Tally:
    """The tally's pairs are counted as they are taken from it."""
    budget = share_out(warehouse.memory_bytes)
    tally = Tally.empty(len(vocabulary), warehouse.event_tables)
    slices = _read(warehouse, sizes, budget.slice_rows, Spool(scratch, budget.waiting_row_bytes))
    arranged = _in_lots(_arrange(slices, vocabulary, tally), len, budget.step_rows)
    spool = Spool(scratch, budget.history_bytes)
    histories = [spool.keep(np.concatenate(lot)) for lot in arranged]

    frequent = np.flatnonzero(tally.concepts["paired_persons"] >= threshold).astype(np.int32)
    passes = _Passes(histories, frequent, len(vocabulary), budget.table_bytes)
    candidates = passes.screen(threshold, Spool(scratch, budget.candidate_bytes))
    tally.pairs = passes.count(candidates)
    return tally


def _read(
    warehouse: Warehouse, sizes: dict[str, int], slice_rows: int, spool: Spool
) -> list[Pieces]:
    count = max(math.ceil(sum(sizes.values()) / slice_rows), SLICES_AT_ONCE)
    slices: list[Pieces] = [{name: [] for name in sizes} for _ in range(count)]
    for name, size in sizes.items():
        batches = warehouse.engine.query(warehouse.event_rows(name), EVENT_ROWS, name.upper())
        lots = _in_lots(batches, len, slice_rows)
        unread = size
        for lot in track(lots, f"Reading {name.upper()}", math.ceil(size / slice_rows)):
            unread -= sum(map(len, lot))
            for pieces, rows in zip(slices, deal(pa.Table.from_batches(lot), count), strict=True):
                pieces[name].append(spool.keep(rows))
        if unread:
            raise warehouse.engine.changed(name.upper())
    return slices


def _arrange(slices: list[Pieces], vocabulary: Vocabulary, tally: Tally) -> Iterator[Ints]:
    """Each slice's histories. Its single concepts are added to the tally on the way."""
    adding = threading.Lock()

    def arrange(pieces: Pieces) -> Ints:
        events = Slice({name: [kept() for kept in pieces[name]] for name in pieces}, vocabulary)
        pieces.clear()
        histories, paired_persons = events.histories()
        with adding:
            events.add_to(tally, paired_persons)
        return histories

    with ThreadPoolExecutor(SLICES_AT_ONCE) as pool:
        yield from track(_ahead(pool, arrange, slices), "Counting concepts", len(slices))


class _Passes:
    """Passes over the histories, each for as many blocks of concepts as have room for a table."""

    def __init__(self, histories: list[Kept], frequent: Rows, rows: int, table_bytes: int) -> None:
        self._histories, self._frequent, self._table_bytes = histories, frequent, table_bytes
        self._numbers = np.full(rows, ABSENT, np.int32)
        self._numbers[frequent] = np.arange(len(frequent))

    def screen(self, threshold: int, spool: Spool) -> list[Kept]:
        concepts = len(self._frequent)
        screens = (
            pairs.Screen(first, min(first + BLOCK_CONCEPTS, concepts), concepts)
            for first in range(0, concepts, BLOCK_CONCEPTS)
        )
        return [
            spool.keep(screen.reaching(threshold))
            for screen in self._fill(screens, "Finding frequent pairs")
        ]

    def count(self, candidates: list[Kept]) -> Iterator[Ints]:
        counters = (pairs.Counter(found) for kept in candidates if len(found := kept()))
        for counter in self._fill(counters, "Counting pairs"):
            yield counter.result(self._frequent)

    def _fill(self, tables: Iterable[pairs.Table], description: str) -> Iterator[pairs.Table]:
        for lot in _in_lots(tables, lambda table: table.nbytes, self._table_bytes):
            self._pass(lot, description)
            lot.reverse()
            while lot:  # Each table is freed once it is read.
                yield lot.pop()

    def _pass(self, tables: Sequence[pairs.Screen | pairs.Counter], description: str) -> None:
        def index(kept: Kept) -> pairs.Indexed:
            return pairs.index(kept(), self._numbers, len(self._frequent))

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            slices = _ahead(pool, index, self._histories)
            for indexed in track(slices, description, len(self._histories)):
                list(pool.map(lambda table, indexed=indexed: table.add(indexed), tables))


def _in_lots(items: Iterable[Item], size: Callable[[Item], int], most: int) -> Iterator[list[Item]]:
    """Runs of items, each ending with the item that brings its sizes to `most`."""
    lot, total = [], 0
    for item in items:
        lot.append(item)
        total += size(item)
        if total >= most:
            yield lot
            lot, total = [], 0
    if lot:
        yield lot


def _ahead(
    pool: ThreadPoolExecutor, work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Like `pool.map`, which would start on every item and so hold every result."""
    started: deque[Future[Result]] = deque()
    for item in items:
        started.append(pool.submit(work, item))
        if len(started) == SLICES_AT_ONCE:
            yield started.popleft().result()
    while started:
        yield started.popleft().result()
