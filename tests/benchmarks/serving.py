"""A server on a large store: start-up, memory, proposals by size, and the nearest-name search.

python -m tests.benchmarks.serving STORE
"""

import json
import sys
import threading
import time
from pathlib import Path

import httpx
import numpy as np
import psutil

from conceptset.proposal.candidates import SOURCE_DEPTH
from conceptset.search.names import described_rows
from conceptset.store.snapshots import Store
from tests.servers import serve

#: Descendants of the seed, and how many proposals to time.
SIZES = {(1, 100): 60, (100, 10_000): 30, (10_000, 100_000): 10, (100_000, 10**7): 3}


def measure(store):
    snapshot, random = Store(store).current(), np.random.default_rng(0)
    vocabulary = snapshot.vocabulary
    standard = np.flatnonzero(vocabulary.is_standard)
    sizes = vocabulary.descendants.degrees(standard)

    def queries(low, high, count):
        fitting = standard[(low <= sizes) & (sizes < high)]
        rows = random.choice(fitting, min(count, len(fitting)), replace=False)
        # The name differs from the seed's, so that the encoder runs.
        named = zip(vocabulary.ids[rows].tolist(), vocabulary.names(rows), strict=True)
        return [{"seeds": [seed], "name": f"{name} (broad)"} for seed, name in named]

    started = time.perf_counter()
    with serve(store) as server:
        report = {"ready_seconds": time.perf_counter() - started}
        for (low, high), count in SIZES.items():
            if asked := queries(low, high, count):
                report[f"milliseconds, {low:,} to {high:,} descendants"] = _timed(server.url, asked)
                largest = asked
        beside = threading.Thread(target=_timed, args=(server.url, largest * 5))
        beside.start()
        report["milliseconds, small beside the largest"] = _timed(server.url, queries(1, 100, 20))
        beside.join()
        memory = psutil.Process(server.process.pid).memory_info()
        report["own_mib"] = (memory.rss - memory.shared) / 2**20
    if snapshot.names.meaning:
        report["nearest_recall"] = _recall(snapshot, random)
    return report


def _timed(url, queries):
    times = []
    with httpx.Client(base_url=url, timeout=120) as client:
        for query in queries:
            started = time.perf_counter()
            client.post("/v1/proposals", json=query).raise_for_status()
            times.append(1000 * (time.perf_counter() - started))
    return dict(zip(("median", "p95"), np.percentile(times, [50, 95]).round(1), strict=True))


def _recall(snapshot, random):
    """The share of an exact search's best concepts that the search of the nearest cells finds."""
    meaning, vocabulary = snapshot.names.meaning, snapshot.vocabulary
    shares = {20: [], SOURCE_DEPTH: []}
    for row in random.choice(described_rows(vocabulary), 100):
        asked = meaning.vectors(np.array([row]))[0], vocabulary.domains.codes[[row]]
        found = meaning.nearest(*asked, SOURCE_DEPTH)
        exact = meaning.nearest(*asked, SOURCE_DEPTH, budget=len(vocabulary))
        for depth, each in shares.items():
            each.append(np.isin(exact[:depth], found).mean())
    return {f"best {depth}": np.mean(each) for depth, each in shares.items()}


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1])), indent=1))
