"""How quickly review mends held-out proposals, with the library set answering the questions."""

from collections.abc import Callable

import numpy as np

from conceptset.arrays import Floats, among
from conceptset.features.indexes import SiteIndexes
from conceptset.proposal.decision import Decision
from conceptset.proposal.questions import worth_asking
from conceptset.proposal.request import Answers
from conceptset.proposal.stakes import best_questions
from conceptset.training.folds import HeldOut, f1

CHECKPOINTS = (5, 10, 20)
ORDERS = ("conceptset", "most uncertain", "random")

Order = Callable[[Decision], Floats]


def review_curves(indexes: SiteIndexes, result: HeldOut, seed: int) -> dict[str, Floats]:
    """For each of the ORDERS of questions: the query's F1 at each of the CHECKPOINTS."""
    random = np.random.default_rng([seed, result.family])
    orders: tuple[Order, ...] = (
        worth_asking,
        lambda decision: -np.abs(decision.probabilities - 0.5),
        lambda decision: random.random(len(decision.probabilities)),
    )
    return {
        name: np.array(_review(indexes, result, order))
        for name, order in zip(ORDERS, orders, strict=True)
    }


def _review(indexes: SiteIndexes, result: HeldOut, order: Order) -> list[float]:
    assert result.decision is not None
    pool, true = result.decision.pool, result.example.truth.members
    is_member = among(true, pool.candidates.rows)
    is_asked, scores = np.zeros(len(is_member), bool), []
    for answered in range(max(CHECKPOINTS) + 1):
        accepted = pool.candidates.rows[is_asked & is_member]
        rejected = pool.candidates.rows[is_asked & ~is_member]
        answers = Answers(accepted, rejected, accepted, rejected)
        decision = Decision(indexes, pool, result.decision.scores, answers)
        if answered in CHECKPOINTS:
            scores.append(f1(decision.sets["balanced"], true))
        is_asked[best_questions(order(decision), decision.is_open, 1)] = True
    return scores
