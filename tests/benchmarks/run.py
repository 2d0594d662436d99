"""`make bench`: runs each comparison side by side and writes build/bench.json.

Its top-level numbers are the baseline's total time over ours; the rest is under "details".
"""

import argparse
import json
import os
import platform
import sys
from importlib import import_module
from pathlib import Path

import psutil

from conceptset.progress import configure_logging
from conceptset.simulation.site import SIZES
from tests.benchmarks.harness import Bench

BUILD = Path(__file__).parents[2] / "build"
MODULES = ("counting", "lookups")
GOALS = {
    "count_vs_postgresql": 20,
    "count_vs_duckdb": 5,
    "resolve_vs_circe": 30,
    "search_vs_trigram": 6,
    "recommended_vs_phoebe": 2,
    "proposal_vs_lookups": 2,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="full")
    parser.add_argument("--only", choices=MODULES, action="append", help="May be repeated.")
    parser.add_argument(
        "--keep-snapshot", action="store_true", help="Do not refresh, though the code has changed."
    )
    arguments = parser.parse_args()
    configure_logging("plain")

    details = {}
    with Bench(arguments.size, BUILD / "bench" / arguments.size, arguments.keep_snapshot) as bench:
        for name in arguments.only or MODULES:
            for key, comparison in import_module(f"tests.benchmarks.{name}").compare(bench).items():
                details[key] = comparison.summary()
                print(describe(key, details[key]), flush=True)
            # After each module, so that a failure in a later one loses nothing.
            write_report(bench, details)
    print(f"Wrote {BUILD / 'bench.json'}", file=sys.stderr)


def describe(key, summary):
    ours, baseline = summary["ours_seconds"], summary["baseline_seconds"]
    times = "  ".join(
        f"{name} {ours[name] * 1000:,.1f} ms against {baseline[name] * 1000:,.1f}"
        for name in ("median", "p95")
    )
    return f"{key:24}{summary['ratio_total']:8.1f}x  goal {GOALS[key]:<3} {times}"


def write_report(bench, details):
    stages = bench.snapshot.manifest.stages
    report = {key: round(summary["ratio_total"], 2) for key, summary in details.items()}
    report["details"] = {
        "size": bench.size,
        "machine": {
            "platform": platform.platform(),
            "cores": os.cpu_count(),
            "memory_gib": round(psutil.virtual_memory().total / 2**30),
        },
        "site": bench.snapshot.manifest.sizes,
        "refresh": {name: s.model_dump(exclude={"key", "files"}) for name, s in stages.items()},
        "comparisons": details,
    }
    (BUILD / "bench.json").write_text(json.dumps(report, indent=1) + "\n")


if __name__ == "__main__":
    main()
