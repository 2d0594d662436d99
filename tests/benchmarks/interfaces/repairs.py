"""A flat list of 1,000 items, a tenth of them source codes: finding the repairs, and making all.

No command makes them; `convert --standard` is the nearest.
"""

from functools import partial

import numpy as np

from conceptset import Item
from conceptset.audit.repairs import edited
from tests.benchmarks.interfaces.inputs import draw_list
from tests.benchmarks.interfaces.sets import LISTED, as_input
from tests.benchmarks.interfaces.timing import CALLS, Feature, in_turn


def features(bench, scale):
    site, random = bench.site, np.random.default_rng(600 + scale)
    vocabulary, count = site.snapshot.vocabulary, LISTED * scale
    codes = random.choice(vocabulary.ids[~vocabulary.is_standard], count // 10, replace=False)
    ids = [*draw_list(vocabulary, random, count - len(codes)), *codes.tolist()]
    faulty, file, body = as_input(bench, "faulty", map(Item, ids))
    path = f"/v1/sets/{bench.post('/v1/sets', body)().json()['set_id']}"
    check = partial(bench.http.get, f"{path}/check")
    yield Feature("repairs: find", partial(site.check, faulty), bench.command("check", file), check)

    edits = [it.edits[0] for it in site.check(faulty).findings if it.edits]
    posted = {"edits": [it["edits"][0] for it in check().json()["findings"] if it["edits"]]}
    copies = [bench.post("/v1/sets", body)().json()["set_id"] for _ in range(CALLS)]
    yield Feature(
        "repairs: make all",
        partial(edited, vocabulary, faulty.items, edits),
        bench.command("convert", file, "--standard"),
        in_turn(lambda copy: bench.post(f"/v1/sets/{copy}/versions/1/repairs", posted), copies),
    )
