"""Between chances and log odds. scipy.special has these, but takes a tenth of a second to load."""

import numpy as np

from conceptset.arrays import Floats


@np.errstate(over="ignore")
def expit(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-log_odds))


@np.errstate(divide="ignore")
def logit(chances: Floats) -> Floats:
    return np.log(chances / (1 - chances))


def softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()
