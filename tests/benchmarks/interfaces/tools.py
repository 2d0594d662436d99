"""MCP's tools through the SDK's client: from a running `conceptset mcp`, and at /mcp.

The usual input is one name, or a flat list of 1,000 concepts.
"""

import os
from functools import partial

import numpy as np
from mcp import Client, StdioServerParameters

from tests.benchmarks.interfaces.inputs import draw_list, draw_phenotypes
from tests.benchmarks.interfaces.sets import LISTED
from tests.benchmarks.interfaces.timing import CALLS, Feature, in_turn
from tests.mcp_client import calling, over_http
from tests.support import CLI


def features(bench, scale):
    snapshot, random = bench.site.snapshot, np.random.default_rng(400 + scale)
    names = [name for name, _ in draw_phenotypes(snapshot, random, CALLS * scale)]
    lists = [draw_list(snapshot.vocabulary, random, LISTED * scale) for _ in range(CALLS)]
    arguments = {
        "propose": [{"set": {"name": " or ".join(names[turn::CALLS])}} for turn in range(CALLS)],
        "check": [{"set": _listed(ids)} for ids in lists],
        "compare": [{"left": _listed(ids), "right": _listed(ids[::2])} for ids in lists],
    }
    process = StdioServerParameters(
        command=CLI[0], args=[*CLI[1:], "mcp", "--store", bench.store], env=dict(os.environ)
    )
    with calling(Client(process)) as stdio, calling(over_http(bench.server.url, None)) as http:
        for tool, turns in arguments.items():
            command, posted = (_using(call, tool, turns) for call in (stdio, http))
            yield Feature(f"MCP {tool}", command=command, http=posted, is_served=True)


def _listed(ids):
    return {"source": ", ".join(map(str, ids))}


def _using(call, tool, turns):
    return in_turn(lambda arguments: partial(call, tool, **arguments), turns)
