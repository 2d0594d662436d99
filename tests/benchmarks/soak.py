"""Hold 50 clients on a server across a snapshot swap, and report errors and memory.

python -m tests.benchmarks.soak STORE [--seconds 300] [--pause 3]
"""

import argparse
import json
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np

from conceptset.store.snapshots import Store
from tests.api.snapshots import add_copy
from tests.servers import serve

CLIENTS = 50
SAMPLES = 10
#: How much the server's memory may grow over the second half, after the swap.
MAX_GROWTH = 1.1


def act(client, chance, concepts):
    concept_id, name = chance.choice(concepts)
    item = {"concept": {"CONCEPT_ID": concept_id}, "includeDescendants": True}
    requests = [
        ("POST", "/v1/proposals", None, {"seeds": [concept_id]}),
        ("GET", "/v1/concepts", {"q": name[:12]}, None),
        ("GET", f"/v1/concepts/{concept_id}", None, None),
        ("POST", "/v1/sets", None, {"name": name, "expression": {"items": [item]}}),
    ]
    [(method, path, parameters, body)] = chance.choices(requests, weights=[3, 3, 3, 1])
    return client.request(method, path, params=parameters, json=body)


def run_client(url, number, concepts, pause, deadline):
    """The outcome and seconds of each request, over one connection."""
    chance, results = random.Random(number), []
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        while time.monotonic() < deadline:
            time.sleep(chance.uniform(0, 2 * pause))
            started = time.perf_counter()
            try:
                reply = act(client, chance, concepts)
                outcome = "ok" if reply.is_success else f"status {reply.status_code}"
            except httpx.TransportError as error:
                outcome = type(error).__name__
            results.append((outcome, time.perf_counter() - started))
    return results


def own_mib(pid):
    """Memory of the process itself, without the mapped snapshot."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("RssAnon")) // 1024


def soak(store, seconds, pause):
    vocabulary, records = store.current().vocabulary, store.current().counts.records
    rows = np.flatnonzero(vocabulary.is_standard & (records > 0))
    concepts = list(zip(vocabulary.ids[rows].tolist(), vocabulary.names(rows), strict=True))
    memory = []
    with serve(store.path) as server, ThreadPoolExecutor(CLIENTS) as pool:
        deadline = time.monotonic() + seconds
        clients = [
            pool.submit(run_client, server.url, number, concepts, pause, deadline)
            for number in range(CLIENTS)
        ]
        for sample in range(SAMPLES):
            if sample == SAMPLES // 3:
                store.promote(add_copy(store))
            time.sleep(seconds / SAMPLES)
            memory.append(own_mib(server.process.pid))
        outcomes, times = zip(*(row for client in clients for row in client.result()), strict=True)
        swapped = server.client.get("/health").json()["snapshot"] == store.current_id()
    return {
        "outcomes": Counter(outcomes),
        "swapped": swapped,
        "memory_mib": memory,
        "median_ms": round(np.median(times) * 1000),
        "p95_ms": round(np.percentile(times, 95) * 1000),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path, help="Left as it is: the run uses a linked copy.")
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--pause", type=float, default=3, help="A client's mean wait, in seconds.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.store.absolute().parent) as folder:
        copy = Store(folder)
        shutil.copytree(options.store / "snapshots", copy.snapshots, copy_function=os.link)
        copy.promote(Store(options.store).current_id())
        report = soak(copy, options.seconds, options.pause)
    print(json.dumps(report))
    is_flat = report["memory_mib"][-1] <= MAX_GROWTH * report["memory_mib"][SAMPLES // 2]
    sys.exit(0 if set(report["outcomes"]) == {"ok"} and report["swapped"] and is_flat else 1)


if __name__ == "__main__":
    main()
