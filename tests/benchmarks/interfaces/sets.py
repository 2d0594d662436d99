"""Sets as they are searched, resolved, audited, read and written.

The usual input is one seed, 20 hits, 10 branches to resolve, a flat list of 1,000 concepts, or 10
saved sets beside the library. A command that imports also writes ATLAS JSON.
"""

import json
from functools import partial

import numpy as np

from conceptset import ConceptSet, Item
from conceptset.formats.write.writer import WRITERS
from tests.benchmarks.interfaces.inputs import draw_branches, draw_list
from tests.benchmarks.interfaces.timing import Feature

#: At scale 1: the concepts of a flat list, the branches of an expression, hits, and saved sets.
LISTED, BRANCHES, HITS, SAVED = 1_000, 10, 20, 10
WEBAPI = "/WebAPI/vocabulary"


def as_input(bench, name, items):
    """A set for Python, its file for a command, and its body for a request."""
    concept_set = ConceptSet(name, tuple(items))
    body = {"name": name, "expression": bench.site.expression(concept_set)}
    return concept_set, bench.site.export(concept_set, bench.folder / f"{name}.json"), body


def features(bench, scale):
    site, http, folder, post, run = bench.site, bench.http, bench.folder, bench.post, bench.command
    vocabulary, random = site.snapshot.vocabulary, np.random.default_rng(scale)

    seeds = draw_branches(vocabulary, random, scale)
    [name] = vocabulary.names(seeds[:1])
    query = {"seeds": vocabulary.ids[seeds].tolist(), "name": f"{name} (broad)"}
    answered = query | {"accepted": site.propose_all([query])[0].questions[:1]}
    for title, asked in (("propose", query), ("review, one answer", answered)):
        (batch := folder / f"{title}.jsonl").write_text(json.dumps(asked))
        yield Feature(
            title,
            partial(site.propose_all, [asked]),
            run("recommend", "--batch", batch),
            post("/v1/proposals", asked),
        )

    words, limit = " ".join(name.split()[-2:]), HITS * scale
    yield Feature(
        "search",
        partial(site.search, words, limit=limit),
        run("search", words, "--limit", limit),
        partial(http.get, "/v1/concepts", params={"q": words, "limit": limit}),
    )

    heads = vocabulary.ids[draw_branches(vocabulary, random, BRANCHES * scale)].tolist()
    tree, tree_file, tree_body = as_input(bench, "tree", (Item(each, True) for each in heads))
    yield Feature(
        "resolve",
        partial(site.members, tree),
        run("convert", tree_file, "--format", "codelist"),
        post(f"{WEBAPI}/resolveConceptSetExpression", tree_body["expression"]),
    )

    ids = draw_list(vocabulary, random, LISTED * scale)
    flat, file, body = as_input(bench, "flat", map(Item, ids))
    half, half_file, half_body = as_input(bench, "half", map(Item, ids[::2]))
    yield Feature(
        "optimize",
        partial(site.optimize, flat),
        run("optimize", file),
        post(f"{WEBAPI}/optimize", body["expression"]),
    )
    yield Feature("check", partial(site.check, flat), run("check", file), post("/v1/check", body))
    yield Feature(
        "check, not for missing concepts",
        partial(site.check, flat, missing=False),
        run("check", file, "--no-missing"),
        post("/v1/check?missing=false", body),
    )
    yield Feature(
        "compare",
        partial(site.compare, flat, half),
        run("compare", file, half_file),
        post("/v1/compare", {"left": body, "right": half_body}),
    )
    yield Feature("codes", partial(site.codes, flat), run("codes", file), post("/v1/codes", body))

    written = {"pasted ids": folder / "pasted.txt"}
    written["pasted ids"].write_text(", ".join(map(str, ids)))
    for format, writer in WRITERS.items():
        path = folder / f"{format}{writer.suffix}"
        yield Feature(
            f"export {format}",
            partial(site.export, flat, path, format),
            run("convert", file, "--format", format, "--out", path),
            post(f"/v1/exports?format={format}", body),
        )
        if format not in ("sql", "capr"):
            written[format] = site.export(flat, path, format)
    for format, path in written.items():
        yield Feature(
            f"import {format}",
            partial(site.read, path),
            run("convert", path),
            partial(http.post, "/v1/imports", content=path.read_bytes()),
        )

    for head in heads[: SAVED * scale - len(http.get("/v1/sets").json())]:
        saved = {
            "name": str(head),
            "expression": site.expression(ConceptSet("", (Item(head, True),))),
        }
        http.post("/v1/sets", json=saved)
    yield Feature("drift", site.drift, run("drift"), partial(http.get, "/v1/drift"))
