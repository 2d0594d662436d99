"""How quickly review mends held-out proposals, with the library set answering the questions."""

from collections.abc import Callable, Sequence

import numpy as np

from conceptset.active.stakes import best_questions
from conceptset.arrays import Floats
from conceptset.expansion.questions import worth_asking
from conceptset.model.decision import Answers, Decision
from conceptset.model.evidence import Evidence
from conceptset.model.held_out import HeldOut, f1

CHECKPOINTS = (5, 10, 20)

Order = Callable[[Decision], Floats]


def review_curves(evidence: Evidence, results: Sequence[HeldOut], seed: int) -> dict[str, Floats]:
    """For each order of questions: every query's F1 at each of the CHECKPOINTS."""
    random = np.random.default_rng(seed)
    orders: dict[str, Order] = {
        "conceptset": worth_asking,
        "most uncertain": lambda decision: -np.abs(decision.probabilities - 0.5),
        "random": lambda decision: random.random(len(decision.probabilities)),
    }
    return {
        name: np.array([_review(evidence, result, order) for result in results]).reshape(
            -1, len(CHECKPOINTS)
        )
        for name, order in orders.items()
    }


def _review(evidence: Evidence, result: HeldOut, order: Order) -> list[float]:
    lesson, candidates = result.lesson, result.lesson.case.candidates
    is_asked, scores = np.zeros(len(candidates), bool), []
    for answered in range(max(CHECKPOINTS) + 1):
        accepted = candidates.rows[is_asked & lesson.is_member]
        rejected = candidates.rows[is_asked & ~lesson.is_member]
        answers = Answers(accepted, rejected, accepted, rejected)
        decision = Decision(evidence, lesson.case, result.log_odds, answers)
        if answered in CHECKPOINTS:
            scores.append(f1(decision.sets["balanced"], lesson.example.truth.members))
        is_asked[best_questions(order(decision), decision.is_open, 1)] = True
    return scores
