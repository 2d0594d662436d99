"""Counts in our own memory, from event rows that the warehouse streams in slices of persons."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from conceptset.arrays import ABSENT, Ints
from conceptset.progress import track
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.warehouse import pairs
from conceptset.warehouse.cdm import EVENT_ROWS
from conceptset.warehouse.connection import Warehouse
from conceptset.warehouse.histories import Slice
from conceptset.warehouse.tally import Tally

_RANGES = pa.schema({"first_person": pa.int64(), "last_person": pa.int64()})

#: Concepts whose pairs one thread counts at a time.
BLOCK_CONCEPTS = 64
#: Larger slices are no quicker.
MOST_SLICE_ROWS = 4_000_000


class Budget(NamedTuple):
    #: Event rows fetched at a time. One slice is fetched while another is arranged.
    slice_rows: int
    #: Rows of histories held at a time.
    batch_rows: int
    #: Bytes of unfinished pairs carried from one batch to the next.
    pair_bytes: int


def share_out(memory_gib: float) -> Budget:
    """None of these sizes depends on the number of patients."""
    memory = int(memory_gib * 2**30)
    # A row takes some 200 bytes while it is arranged, and about 16 in a history and its index.
    return Budget(
        slice_rows=min(max(1, memory // 4 // 200), MOST_SLICE_ROWS),
        batch_rows=min(memory * 3 // 4 // 16, 2**31 - 2),
        pair_bytes=memory // 2,
    )


def count_in_memory(warehouse: Warehouse, vocabulary: Vocabulary, threshold: int) -> Tally:
    """Reads the warehouse once if the histories fit the budget, else once more for each pass."""
    budget = share_out(warehouse.memory_gib)
    sql = warehouse.render(
        "person_slices", slice_rows=budget.slice_rows, fewest_slices=warehouse.engine.fewest_slices
    )
    bounds = warehouse.engine.table(sql, _RANGES, "the event tables").to_pydict()
    ranges = list(zip(*bounds.values(), strict=True))
    tally = Tally.empty(len(vocabulary), warehouse.event_tables)

    def read(counting: Tally | None) -> Iterator[tuple[Ints, bool]]:
        return _batches(_histories(warehouse, vocabulary, ranges, counting), budget.batch_rows)

    batches = read(tally)
    histories, is_whole = next(batches)
    whole = [(histories, True)] if is_whole else None
    del histories
    for _ in batches:
        pass

    rows = np.flatnonzero(tally.concepts["paired_persons"] >= threshold).astype(np.int32)
    numbers = np.full(len(vocabulary), ABSENT)
    numbers[rows] = np.arange(len(rows))
    waiting = list(range(0, len(rows), BLOCK_CONCEPTS))
    while waiting:
        found = _pass(whole or read(None), numbers, waiting, threshold, budget.pair_bytes)
        waiting = waiting[len(found) :]
        tally.pairs += [(rows[part[:, 0]], rows[part[:, 1]], part[:, 2:]) for part in found]
    return tally


def _histories(
    warehouse: Warehouse, vocabulary: Vocabulary, ranges: list[tuple[int, int]], tally: Tally | None
) -> Iterator[Ints]:
    def arrange(tables: dict[str, pa.Table]) -> Ints:
        events = Slice(tables, vocabulary)
        tables.clear()
        histories, paired_persons = events.histories()
        if tally:
            events.add_to(tally, paired_persons)
        return histories

    with ThreadPoolExecutor(1) as worker:
        previous: Future[Ints] | None = None
        for persons in track(ranges, "Reading slices of persons"):
            tables = {
                name: warehouse.engine.table(
                    warehouse.event_rows(name, persons), EVENT_ROWS, name.upper()
                )
                for name in warehouse.event_tables
            }
            if previous:
                yield previous.result()
            previous = worker.submit(arrange, tables)
        if previous:
            yield previous.result()


def _batches(slices: Iterable[Ints], capacity: int) -> Iterator[tuple[Ints, bool]]:
    """Histories joined up to a capacity, and whether they are the last. One buffer is reused."""
    buffer, size = np.empty((capacity, 2), np.int32), 0
    for histories in slices:
        if size and size + len(histories) > len(buffer):
            yield buffer[:size], False
            size = 0
        if len(histories) > len(buffer):
            buffer = np.empty_like(histories)
        buffer[size : size + len(histories)] = histories
        size += len(histories)
    yield buffer[:size], True


def _pass(
    batches: Iterable[tuple[Ints, bool]],
    numbers: Ints,
    blocks: list[int],
    threshold: int,
    most_bytes: int,
) -> list[Ints]:
    """The pairs of as many leading blocks of concepts as fit in memory: one at least."""
    concepts = int(numbers.max()) + 1
    found = dict.fromkeys(blocks, pairs.NO_PAIRS)

    def add(batch: pairs.Batch, first: int, fewest: int) -> Ints:
        stop = min(first + BLOCK_CONCEPTS, concepts)
        return pairs.count_pairs(batch, first, stop, found.pop(first), fewest)

    for histories, is_last in batches:
        batch = pairs.index(histories, numbers, concepts)
        kept: dict[int, Ints] = {}
        held = 0
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            jobs = {at: pool.submit(add, batch, at, threshold if is_last else 1) for at in [*found]}
            try:
                for first, job in track(jobs.items(), "Counting pairs"):
                    held += job.result().nbytes
                    if kept and held > most_bytes and not is_last:
                        break
                    kept[first] = job.result()
            finally:
                pool.shutdown(cancel_futures=True)
        found = kept
        del jobs, batch
    return list(found.values())
