"""The queue's score: how firmly a pair model and a class assignment contradict each other."""

import numpy as np

from conceptset.arrays import Flags, Floats

MATCH = 0.5


def log2_probability(probabilities: Floats) -> Floats:
    """log2 that stays finite at 0, so that scores can be summed and sorted."""
    return np.log2(np.maximum(probabilities, 1e-12))


def disagreement(
    match_probability: Floats, same_class: Flags, left_scores: Floats, right_scores: Floats
) -> Floats:
    """Score each pair for the queue, highest first; -inf where the two views agree.

    The score is the log2 probability that the assignment is right about both items and the pair
    model is wrong. `left_scores` and `right_scores` are log2 probabilities, 0 for an answered item.
    """
    matched = match_probability >= MATCH
    model_wrong = np.where(matched, 1 - match_probability, match_probability)
    scores = left_scores + right_scores + log2_probability(model_wrong)
    return np.where(matched == same_class, -np.inf, scores)
