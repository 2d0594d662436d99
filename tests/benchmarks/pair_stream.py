"""Time and memory for the features and scores of 23 million pairs.

python -m tests.benchmarks.pair_stream STORE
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

STREAMED_PAIRS = 23_000_000
STREAMED_BATCH = (100, 1_000)


def stream(snapshot):
    """Random pairs, a batch at a time."""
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


if __name__ == "__main__":
    print(json.dumps(stream(Store(Path(sys.argv[1])).current()), indent=1))
