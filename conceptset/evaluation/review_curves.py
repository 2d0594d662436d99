"""How quickly review mends held-out proposals, with the library set answering the questions."""

from collections.abc import Callable, Sequence

import numpy as np

from conceptset.active.stakes import best_questions, question_values
from conceptset.arrays import Flags, Floats
from conceptset.expansion.answers import look_alike_shifts
from conceptset.model.candidates import Candidates
from conceptset.model.cut import best_cuts, members
from conceptset.model.evidence import Evidence
from conceptset.model.growth import Growth
from conceptset.model.held_out import HeldOut, f1

CHECKPOINTS = (5, 10, 20)

Order = Callable[[Candidates, Floats, Flags], Floats]


def review_curves(evidence: Evidence, results: Sequence[HeldOut], seed: int) -> dict[str, Floats]:
    """For each order of questions: every query's F1 at each of the CHECKPOINTS."""
    random = np.random.default_rng(seed)
    orders: dict[str, Order] = {
        "conceptset": lambda c, p, chosen: question_values(p, chosen, c.weights, c.lower, c.upper),
        "most uncertain": lambda c, p, chosen: np.minimum(p, 1 - p),
        "random": lambda c, p, chosen: random.random(len(p)),
    }
    return {
        name: np.array([_review(evidence, result, order) for result in results]).reshape(
            -1, len(CHECKPOINTS)
        )
        for name, order in orders.items()
    }


def _review(evidence: Evidence, result: HeldOut, order: Order) -> list[float]:
    lesson, case, candidates = result.lesson, result.lesson.case, result.lesson.case.candidates
    is_asked, scores = np.zeros(len(candidates), bool), []
    for answered in range(max(CHECKPOINTS) + 1):
        answers = is_asked & lesson.is_member, is_asked & ~lesson.is_member
        shifts = look_alike_shifts(evidence, case, result.log_odds, *answers)
        growth = Growth.of(candidates, result.log_odds + shifts[:, None]).given(*answers)
        probabilities = growth.probabilities()
        chosen = best_cuts(growth, probabilities)["balanced"]
        if answered in CHECKPOINTS:
            proposed = members(evidence.vocabulary, candidates, chosen, case.brief.subtree)
            scores.append(f1(proposed, lesson.example.truth.members))
        values = order(candidates, probabilities, chosen)
        is_asked[best_questions(values, ~is_asked & ~candidates.is_seed, 1)] = True
    return scores
