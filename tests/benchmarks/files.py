"""Processor time of each writer, reader and audit: python -m tests.benchmarks.files STORE"""

import sys
import time
from collections import defaultdict
from functools import partial

import numpy as np

from conceptset.audit.check import check
from conceptset.audit.codes import source_codes
from conceptset.audit.compare import compare
from conceptset.audit.drift import set_drift
from conceptset.formats.reader import read_sets
from conceptset.formats.writer import WRITERS, export
from conceptset.store.snapshots import Store
from conceptset.vocabulary.expression import ConceptSet, Item

SIZES = (2_000, 20_000)


def tasks(snapshot, size):
    vocabulary = snapshot.vocabulary
    ids = vocabulary.ids[np.flatnonzero(vocabulary.is_standard)[:size]].tolist()
    flat, half = (ConceptSet("Flat", tuple(map(Item, some))) for some in (ids, ids[::2]))
    for format in WRITERS:
        write = partial(export, flat, format, vocabulary, snapshot.counts)
        yield f"write {format}", write
        if format not in ("sql", "capr"):
            yield f"read {format}", partial(read_sets, write().data, "set", vocabulary)
    yield "read pasted ids", partial(read_sets, str(ids).encode(), "set", vocabulary)
    yield "check", partial(check, snapshot, flat)
    yield "compare", partial(compare, snapshot, flat, half)
    yield "codes", partial(source_codes, snapshot, flat)
    yield "drift", partial(set_drift, snapshot, snapshot, flat)


def milliseconds(task):
    start = time.process_time()
    task()
    return 1_000 * (time.process_time() - start)


if __name__ == "__main__":
    snapshot, times = Store(sys.argv[1]).current(), defaultdict(str)
    for size in SIZES:
        for name, task in tasks(snapshot, size):
            times[name] += f"{min(milliseconds(task) for _ in range(2)):10,.0f}"
    print(f"{'ms for items:':24}", "".join(f"{size:10,}" for size in SIZES))
    for name, line in times.items():
        print(f"{name:24}", line)
