"""Whether `check` finds a branch of another phenotype that was planted in a real set."""

import numpy as np

from conceptset.arrays import among, joined
from conceptset.audit.check import check
from conceptset.vocabulary.expression import ConceptSet, Item
from tests.benchmarks.quality.corpora import proposer, snapshot
from tests.benchmarks.quality.dev import read

MISFITS = ("foreign", "contradiction", "ruled_out")


def planted_branches():
    """In the `dev` sets, since the thresholds were chosen on the library's."""
    site, random = snapshot("conditions"), np.random.default_rng(0)
    vocabulary, (queries, truths) = site.vocabulary, read("conditions")
    names = {query["id"]: query["name"] for query in queries}
    truths = [each for each in truths if each["task"] == "grow"]

    def misfits(name, rows):
        items = tuple(map(Item, vocabulary.ids[rows].tolist()))
        findings = check(site, ConceptSet(name, items), proposer("conditions")).findings
        return {each.concept_id for each in findings if each.kind in MISFITS}

    found, alarms = [], []
    for truth in truths:
        members, name = np.sort(vocabulary.rows(truth["members"])), names[truth["id"]]
        branches = (vocabulary.rows(each["seeds"]) for each in random.permutation(truths))
        top = next(each for each in branches if not among(members, vocabulary.subtree(each)).any())
        alarms.append(bool(misfits(name, members)))
        planted = vocabulary.subtree(top)
        told = misfits(name, joined([members, planted]))
        found.append(not told.isdisjoint(vocabulary.ids[planted].tolist()))
    return {"conditions": {"sets": len(found), "found": sum(found), "false_alarms": sum(alarms)}}
