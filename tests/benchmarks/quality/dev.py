"""Figures on the `dev` queries, which nothing is trained on."""

from contextlib import suppress

import numpy as np

from conceptset.arrays import among, joined
from conceptset.errors import NotFoundError
from conceptset.proposal.pool import build_pool
from conceptset.proposal.query import Query
from conceptset.proposal.request import Answers
from conceptset.reading.reader import Asked
from tests.benchmarks.quality.corpora import (
    BARE,
    CODE_LISTS,
    folder,
    judged,
    lines,
    proposer,
    scored,
    snapshot,
)

ANSWERS = 10


def read(corpus, split="dev"):
    return [lines(folder(corpus) / split / f"{name}.jsonl") for name in ("queries", "truth")]


def propose(corpus, query):
    with suppress(NotFoundError):
        proposal = proposer(corpus).propose(Query(**query))
        return proposal.model_dump(include={"id", "members", "ranking", "questions"})
    return {"id": query["id"], "members": [], "ranking": [], "questions": []}


def run(corpus, queries, truths):
    return scored(corpus, truths, [propose(corpus, query) for query in queries])


def scores():
    figures = {}
    for corpus in ("conditions", BARE, *CODE_LISTS):
        queries, truths = read(corpus)
        queries = [query | {"description": None} for query in queries]
        habit = scored(corpus, truths, [each | {"members": each["subtree"]} for each in truths])
        truth_of = {each["id"]: each for each in truths}
        for task, found in run(corpus, queries, truths).items():
            recalls = [
                candidate_recall(corpus, query, truth_of[query["id"]])
                for query in queries
                if truth_of[query["id"]]["task"] == task
            ]
            more = {"descendants_f1": habit[task]["f1"], "candidate_recall": np.mean(recalls)}
            figures[f"{corpus} {task}"] = found | more
    return figures


def candidate_recall(corpus, query, truth):
    """The share of the members that are scored, or that follow a scored ancestor."""
    site = snapshot(corpus)
    vocabulary, seeds = site.vocabulary, np.sort(site.vocabulary.rows(query.get("seeds", [])))
    try:
        reading = site.reader.read(Asked(query["name"], seeds))
    except NotFoundError:
        return 0.0
    candidates = build_pool(site.indexes, reading, Answers(seeds)).candidates
    true = vocabulary.rows(truth["members"])
    # Only a branch that is mostly right can bring its members in.
    owners, below = vocabulary.descendants.pairs(candidates.rows)
    is_right = np.bincount(owners, np.isin(below, true)) > np.bincount(owners) / 2
    reached = joined([candidates.rows, below[is_right[owners]], reading.subtree])
    return among(reached, judged(corpus, true)).mean()


def descriptions():
    figures = {"conditions grow": run("conditions", *read("conditions", "dev-described"))["grow"]}
    for corpus in CODE_LISTS:
        queries, truths = read(corpus)
        if not (queries := [query for query in queries if query.get("description")]):
            continue
        truths = [each for each in truths if each["id"] in {query["id"] for query in queries}]
        plain = run(corpus, [query | {"description": None} for query in queries], truths)
        for task, found in run(corpus, queries, truths).items():
            figures[f"{corpus} {task}"] = found | {"without": plain[task]}
    return figures


def review():
    """The truth answers the first question of each proposal."""
    queries, truths = read("conditions")
    members, proposals = {each["id"]: set(each["members"]) for each in truths}, []
    for query in (each | {"accepted": [], "rejected": []} for each in queries):
        proposal = propose("conditions", query)
        for _ in range(ANSWERS):
            for concept in proposal["questions"][:1]:
                query["accepted" if concept in members[query["id"]] else "rejected"].append(concept)
                proposal = propose("conditions", query)
        proposals.append(proposal)
    return {f"after {ANSWERS} answers": scored("conditions", truths, proposals)["grow"]}


def recommended():
    """ATLAS's list for the seed, where the set has members beyond its descendants."""
    vocabulary, hits = snapshot("conditions").vocabulary, []
    for truth in read("conditions")[1]:
        if truth["task"] == "grow" and set(truth["members"]) - set(truth["subtree"]):
            listed = proposer("conditions").recommend(vocabulary.rows(truth["seeds"]))
            hits.append(np.isin(vocabulary.ids[[row for row, _ in listed]], truth["members"]))
    figures = {"queries": len(hits), "with_a_member": sum(bool(each.any()) for each in hits)}
    return {"conditions": figures | {"precision": np.concatenate(hits).mean()}}
