"""Proposals from a name, or a description of about 300 characters, alone and with the assistant.

The model is a mock that answers at once, with the catalogue's entry of that name, and then drops
one line of the outline. So the assistant's rows hold only our own share.
"""

import json
from functools import partial

import numpy as np

from conceptset.catalogue.entries import shipped_entries
from tests.assistant.model import Script, completion
from tests.benchmarks.interfaces.inputs import draw_description, draw_phenotypes
from tests.benchmarks.interfaces.timing import CALLS, Feature, in_turn

CHARACTERS = 300


def features(bench, scale):
    snapshot = bench.site.snapshot
    bench.model.answer = partial(_answer, {entry.name: entry for entry in shipped_entries()})

    def turns(seed, count):
        drawn = draw_phenotypes(snapshot, np.random.default_rng(seed), CALLS * count)
        return [drawn[turn::CALLS] for turn in range(CALLS)]

    def named(seed):
        return [[{"name": name} for name, _ in each] for each in turns(seed, scale)]

    yield _proposing(bench, "propose from 1 / 10 names", named(scale))
    joined = [[{"name": " or ".join(it["name"] for it in each)}] for each in named(100 + scale)]
    yield _proposing(bench, 'propose from 1 / 10 names joined by "or"', joined)

    describe = partial(draw_description, snapshot.vocabulary, np.random.default_rng(scale))
    described = [
        [{"name": name, "description": describe(members, CHARACTERS * scale)}]
        for [(name, members)] in turns(200 + scale, 1)
    ]
    yield _proposing(bench, "propose with a description", described)
    yield _proposing(
        bench, "propose from 1 / 10 names, with the assistant", named(300 + scale), True
    )


def _proposing(bench, title, batches, assist=False):
    def python(queries):
        return partial(bench.site.propose_all, queries, assist=assist)

    def command(queries):
        lines = "\n".join(map(json.dumps, queries)).encode()
        file = bench.file(f"batch {batches.index(queries)}.jsonl", lines)
        return bench.command("recommend", "--batch", file, *["--assist"] * assist)

    def post(queries):
        for query in queries:
            advice = (
                bench.post("/v1/advice", {"query": query})().json()["advice"] if assist else None
            )
            assert not assist or advice["calls"], advice["notes"]
            bench.post("/v1/proposals", query | {"advice": advice})()

    calls = python, command, lambda queries: partial(post, queries)
    return Feature(title, *(in_turn(call, batches) for call in calls))


def _answer(entries, body):
    told, *outline = body["messages"][-1]["content"].split("\n")
    if outline:
        dropped = outline[len(outline) // 2].split()[0]
        return 200, completion(json.dumps({"changes": [{"out": dropped, "why": "Too far"}]}))
    entry = entries[json.loads(told)["name"]]
    part = entry.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    return 200, Script({"name": entry.name, "parts": [part]}).complete(body)
