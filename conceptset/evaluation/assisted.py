"""How much a site's assistant gains on the site's own library."""

from contextlib import suppress
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from conceptset.arrays import NO_ROWS, Rows
from conceptset.assistant.advisor import Advisor
from conceptset.assistant.batch import ask_each
from conceptset.assistant.chat import Assistant
from conceptset.errors import NotFoundError
from conceptset.evaluation import metrics
from conceptset.proposal.proposer import Proposer
from conceptset.proposal.query import Advice, Query
from conceptset.store.snapshot import Snapshot
from conceptset.training.examples import resolve_library
from conceptset.training.folds import f1
from conceptset.training.labelled import TrainingQuery
from conceptset.training.nightly import usable
from conceptset.training.trainer import Prior, Trainer


class Compared(NamedTuple):
    built_in: float
    assisted: float
    advice: Advice


def compare_assisted(
    snapshot: Snapshot, assistant: Assistant, count: int, seed: int
) -> dict[str, Any]:
    """On one set from each of `count` families. Our own model learns from none of those."""
    indexes, vocabulary = snapshot.indexes, snapshot.vocabulary
    sets = usable(resolve_library(vocabulary, snapshot.usage, snapshot.library))
    trainer = Trainer(indexes, sets, Prior.open(), seed)
    chosen: dict[int, object] = {}
    for position in np.random.default_rng(seed).permutation(len(sets)).tolist():
        if len(chosen) < count:
            chosen.setdefault(int(indexes.library.family[position]), sets[position])
    queries = [
        each
        for each in trainer.queries
        if each.example.task in ("grow", "name") and chosen.get(each.family) is each.example.truth
    ]
    advisor, model = Advisor(Proposer(snapshot)), trainer.fit(chosen)

    def compare(each: TrainingQuery) -> Compared:
        example, proposer = each.example, advisor.proposer.held_out(each.visible, model)
        query = Query(name=example.name[:500], seeds=vocabulary.ids[example.seeds].tolist())
        advice = advisor.over(proposer).advise(query, assistant)
        both = (query, query.model_copy(update={"advice": advice}))
        before, after = (f1(_members(proposer, one), example.truth.members) for one in both)
        return Compared(before, after, advice)

    results = ask_each(compare, queries, assistant)
    before, after = np.array([each[:2] for each in results]).T
    weights = metrics.resample_families(np.array([each.family for each in queries]), seed)
    tasks = np.array([each.example.task for each in queries])
    answered = [each.advice for each in results if each.advice.calls]
    tokens = [advice.tokens for advice in answered if advice.tokens]
    return {
        "model": (answered or [results[0].advice])[0].model,
        "sets": len(chosen),
        "failed": len(results) - len(answered),
        "median_tokens": median(tokens) if tokens else None,
        "tasks": {
            task: {
                name: metrics.mean_interval(values, weights * (tasks == task))
                for name, values in (
                    ("built_in", before),
                    ("assisted", after),
                    ("gain", after - before),
                )
            }
            for task in ("grow", "name")
        },
    }


def _members(proposer: Proposer, query: Query) -> Rows:
    with suppress(NotFoundError):
        return proposer.snapshot.vocabulary.rows(proposer.propose(query).members)
    return NO_ROWS
