"""Times each feature through each interface, on a usual input and on ten times that.

Prints milliseconds by the clock, and then of CPU in all processes, as Markdown tables. A figure is
the median of three calls after a first one, and a command's is the quicker of two whole processes.
A step that changes a study or a project is timed once. Each part says what its inputs are.
The store is only read.
"""

import argparse
import sys
from collections import defaultdict

from tests.benchmarks.interfaces import pages, repairs, sets, studies, tools, words
from tests.benchmarks.interfaces.timing import INTERFACES, Spent, measure, open_bench

PARTS = {
    part.__name__.rpartition(".")[2]: part for part in (sets, words, tools, studies, repairs, pages)
}


def print_table(times, kind):
    print(f"\n| {kind} ms, usual / tenfold | {' | '.join(INTERFACES.values())} |")
    print("|---" + "|--:" * len(INTERFACES) + "|")
    for name, by_scale in times.items():
        cells = (
            " / ".join(f"{getattr(each[way], kind):,}" if way in each else "-" for each in by_scale)
            * any(way in each for each in by_scale)
            for way in INTERFACES
        )
        print(f"| {name} | {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("parts", nargs="*", help=f"Of {', '.join(PARTS)}. By default, all.")
    parser.add_argument("--only", default="", metavar="TEXT", help="Part of a feature's name.")
    parser.add_argument("--scales", nargs="+", type=int, default=[1, 10], metavar="N")
    asked, times = parser.parse_args(), defaultdict(list)
    with open_bench(asked.store) as bench:
        for part in [PARTS[name] for name in asked.parts or PARTS]:
            for scale in asked.scales:
                for feature in part.features(bench, scale):
                    # Later features rest on what a step has done.
                    if asked.only in feature.name or feature.is_step:
                        times[feature.name].append(spent := measure(feature))
                        print(feature.name, scale, spent, file=sys.stderr)
    for kind in Spent._fields:
        print_table(times, kind)


if __name__ == "__main__":
    main()
