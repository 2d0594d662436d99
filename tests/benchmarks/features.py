"""The 21 pair features against a plain loop, and a stream of 23 million pairs.

For the stream: python -m tests.benchmarks.features STORE
"""

import json
import resource
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np

from conceptset.store.snapshots import Store
from conceptset.training.pair_model import PairModel
from conceptset.vocabulary.expression import resolve
from tests.benchmarks.harness import Comparison
from tests.features.loop import PlainLoop

#: Left rows by right rows: from one request's pairs to a training batch.
BATCHES = [(4, 250)] * 20 + [(20, 500)] * 5 + [(50, 1_000)] * 2
STREAMED_PAIRS = 23_000_000
STREAMED_BATCH = (100, 1_000)


def compare(bench):
    snapshot = bench.snapshot
    loop = PlainLoop(snapshot.vocabulary, snapshot.counts, snapshot.pairs.embedding)
    sets = [resolve(snapshot.vocabulary, each.items) for each in snapshot.library]
    sets = [rows for rows in sets if len(rows)]
    members = np.unique(np.concatenate(sets))
    random = np.random.default_rng(0)
    ours, baseline = [], []
    for lefts, rights in BATCHES:
        # As among a set's candidates, some of the right rows belong with the left ones.
        own = sets[random.integers(len(sets))]
        candidates = np.r_[random.choice(own, rights // 2), random.choice(members, rights // 2)]
        left, right = _cross(random.choice(own, lefts), candidates)
        # This also warms both sides, and fills the loop's caches.
        found, expected = snapshot.pairs.compute(left, right), loop.compute(left, right)
        np.testing.assert_allclose(found, expected, atol=1e-4)
        ours.append(_seconds(snapshot.pairs.compute, left, right))
        baseline.append(_seconds(loop.compute, left, right))
    pairs = sum(lefts * rights for lefts, rights in BATCHES)
    note = f"{pairs:,} pairs; each side has one core; the loop caches all it can for each concept"
    return {"features_vs_loop": Comparison(ours, baseline, note)}


def stream(snapshot):
    """Time and memory for the features and scores of random pairs, a batch at a time."""
    standard = np.flatnonzero(snapshot.vocabulary.is_standard)
    random = np.random.default_rng(0)

    def features():
        sides = (random.choice(standard, size) for size in STREAMED_BATCH)
        return snapshot.pairs.compute(*_cross(*sides))

    # Only the model's size matters here, so any labels that grow whole trees will do.
    sample = features()
    model = PairModel(sample, sample[:, 1] + random.normal(0, 0.1, len(sample)) > 0.3, seed=0)

    def compute_batch():
        model.predict(features())

    compute_batch()
    started = time.perf_counter(), time.process_time()
    for _ in range(STREAMED_PAIRS // np.prod(STREAMED_BATCH)):
        compute_batch()
    seconds, cpu_seconds = time.perf_counter() - started[0], time.process_time() - started[1]
    tracemalloc.start()
    compute_batch()
    return {
        "pairs": STREAMED_PAIRS,
        "concepts": len(snapshot.vocabulary),
        "seconds": seconds,
        "cpu_seconds": cpu_seconds,
        "batch_peak_mib": tracemalloc.get_traced_memory()[1] / 2**20,
        "process_peak_mib": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10,
    }


def _cross(lefts, rights):
    return np.repeat(lefts, len(rights)), np.tile(rights, len(lefts))


def _seconds(compute, left, right):
    start = time.perf_counter()
    compute(left, right)
    return time.perf_counter() - start


if __name__ == "__main__":
    print(json.dumps(stream(Store(Path(sys.argv[1])).current()), indent=1))
