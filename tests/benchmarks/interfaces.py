"""Each feature through Python, the command line and HTTP, on a usual input and on ten times that.

python -m tests.benchmarks.interfaces STORE [PART OF A FEATURE'S NAME]...

Prints wall-clock milliseconds as a Markdown table. Python and HTTP are timed warm, as the median of
three calls; a command is the quicker of two whole processes (an import also writes ATLAS JSON).
The usual input is one seed, 20 hits, 10 branches to resolve, a flat list of 1,000 concepts, or 10
saved sets beside the library. The store is only read.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from conceptset import Client, ConceptSet, Item
from conceptset.formats.write.writer import WRITERS
from tests.servers import serve
from tests.support import CLI

SCALES = (1, 10)
#: At scale 1: the concepts of a flat list, the branches of an expression, hits, and saved sets.
LISTED, BRANCHES, HITS, SAVED = 1_000, 10, 20, 10
WEBAPI = "/WebAPI/vocabulary"


class Feature(NamedTuple):
    python: Callable[[], object]
    command: list[object]
    http: Callable[[], object]


def draw_branches(vocabulary, random, count):
    standard = np.flatnonzero(vocabulary.is_standard & vocabulary.is_valid)
    sizes = vocabulary.descendants.degrees(standard)
    return random.permutation(standard[(sizes >= 10) & (sizes <= 500)])[:count]


def draw_list(vocabulary, random, count):
    """Branches, less a tenth of their concepts, as a person's flat list of ids."""
    rows = vocabulary.descendants.pairs(draw_branches(vocabulary, random, count // 20))[1]
    ids = vocabulary.ids[rows[random.random(len(rows)) < 0.9]].tolist()
    return list(dict.fromkeys(ids))[:count]


def features(site, http, scale, folder):
    vocabulary, random = site.snapshot.vocabulary, np.random.default_rng(scale)

    def post(path, body):
        headers = {"Content-Type": "application/json"}
        return partial(http.post, path, content=json.dumps(body), headers=headers)

    def as_input(name, items):
        concept_set = ConceptSet(name, tuple(items))
        body = {"name": name, "expression": site.expression(concept_set)}
        return concept_set, site.export(concept_set, folder / f"{name}.json"), body

    seeds = draw_branches(vocabulary, random, scale)
    [name] = vocabulary.names(seeds[:1])
    query = {"seeds": vocabulary.ids[seeds].tolist(), "name": f"{name} (broad)"}
    answered = query | {"accepted": site.propose_all([query])[0].questions[:1]}
    for title, asked in (("propose", query), ("review, one answer", answered)):
        (batch := folder / f"{title}.jsonl").write_text(json.dumps(asked))
        yield (
            title,
            Feature(
                partial(site.propose_all, [asked]),
                ["recommend", "--batch", batch],
                post("/v1/proposals", asked),
            ),
        )

    words, limit = " ".join(name.split()[-2:]), HITS * scale
    yield (
        "search",
        Feature(
            partial(site.search, words, limit=limit),
            ["search", words, "--limit", limit],
            partial(http.get, "/v1/concepts", params={"q": words, "limit": limit}),
        ),
    )

    heads = vocabulary.ids[draw_branches(vocabulary, random, BRANCHES * scale)].tolist()
    tree, tree_file, tree_body = as_input("tree", (Item(each, True) for each in heads))
    yield (
        "resolve",
        Feature(
            partial(site.members, tree),
            ["convert", tree_file, "--format", "codelist"],
            post(f"{WEBAPI}/resolveConceptSetExpression", tree_body["expression"]),
        ),
    )

    ids = draw_list(vocabulary, random, LISTED * scale)
    flat, file, body = as_input("flat", map(Item, ids))
    half, half_file, half_body = as_input("half", map(Item, ids[::2]))
    yield (
        "optimize",
        Feature(
            partial(site.optimize, flat),
            ["optimize", file],
            post(f"{WEBAPI}/optimize", body["expression"]),
        ),
    )
    yield "check", Feature(partial(site.check, flat), ["check", file], post("/v1/check", body))
    yield (
        "check, not for missing concepts",
        Feature(
            partial(site.check, flat, missing=False),
            ["check", file, "--no-missing"],
            post("/v1/check?missing=false", body),
        ),
    )
    yield (
        "compare",
        Feature(
            partial(site.compare, flat, half),
            ["compare", file, half_file],
            post("/v1/compare", {"left": body, "right": half_body}),
        ),
    )
    yield "codes", Feature(partial(site.codes, flat), ["codes", file], post("/v1/codes", body))

    written = {"pasted ids": folder / "pasted.txt"}
    written["pasted ids"].write_text(", ".join(map(str, ids)))
    for format, writer in WRITERS.items():
        path = folder / f"{format}{writer.suffix}"
        yield (
            f"export {format}",
            Feature(
                partial(site.export, flat, path, format),
                ["convert", file, "--format", format, "--out", path],
                post(f"/v1/exports?format={format}", body),
            ),
        )
        if format not in ("sql", "capr"):
            written[format] = site.export(flat, path, format)
    for format, path in written.items():
        yield (
            f"import {format}",
            Feature(
                partial(site.read, path),
                ["convert", path],
                partial(http.post, "/v1/imports", content=path.read_bytes()),
            ),
        )

    for head in heads[: SAVED * scale - len(http.get("/v1/sets").json())]:
        saved = {
            "name": str(head),
            "expression": site.expression(ConceptSet("", (Item(head, True),))),
        }
        http.post("/v1/sets", json=saved)
    yield "drift", Feature(site.drift, ["drift"], partial(http.get, "/v1/drift"))


def milliseconds(call):
    start = time.perf_counter()
    call()
    return 1_000 * (time.perf_counter() - start)


def measure(feature, store):
    def warm(call):
        return np.median([milliseconds(call) for _ in range(4)][1:])

    command = [*CLI, *map(str, feature.command), "--store", store]
    run = partial(subprocess.run, command, check=True, capture_output=True)
    return warm(feature.python), min(milliseconds(run), milliseconds(run)), warm(feature.http)


def main(store, *wanted):
    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CONCEPTSET_DATABASE"] = f"sqlite:///{folder}/saved.sqlite"
        with serve(store, env={"CONCEPTSET_REQUESTS_PER_MINUTE": "1000000"}) as server:
            server.client.event_hooks = {"response": [lambda reply: reply.raise_for_status()]}
            site = Client(store)
            for scale in SCALES:
                for name, feature in features(site, server.client, scale, Path(folder)):
                    if not wanted or any(part in name for part in wanted):
                        times[name].append(measure(feature, store))
    print("| Milliseconds, usual / tenfold | Python | Command | HTTP |\n|---|--:|--:|--:|")
    for name, by_scale in times.items():
        cells = (
            " / ".join(f"{each:,.0f}" for each in pair) for pair in zip(*by_scale, strict=True)
        )
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
