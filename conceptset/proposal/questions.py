"""What to ask a reviewer about a set."""

from conceptset.arrays import Floats
from conceptset.proposal.cut import Cut
from conceptset.proposal.decision import Decision
from conceptset.proposal.stakes import Hierarchy, question_values


def worth_asking(decision: Decision, cut: Cut = "balanced") -> Floats:
    """For each candidate, about how much its answer is expected to gain in F1."""
    candidates = decision.growth.candidates
    hierarchy = Hierarchy(candidates.weights, candidates.lower, candidates.upper, candidates.levels)
    return question_values(
        hierarchy, decision.probabilities, decision.chosen[cut], decision.is_open
    )
