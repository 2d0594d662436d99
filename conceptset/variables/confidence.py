"""Turns the classifier's scores into probabilities, and decides when to give no class.

How many variables belong to no class differs from one dictionary to the next, from none to nearly
all. So that share is estimated from the dictionary itself, and serves as the prior for each.
"""

import numpy as np
from scipy.special import expit, logit, softmax

from conceptset.arrays import Floats, Ints

#: Scores rise with the examples a class has. Each row below is interpolated along this one. They
#: are logistic fits on held-out studies of the TOPMed variables, with classes left out.
EXAMPLES_A_CLASS = (2, 2.3, 3, 8, 110)
#: The best score that is as likely outside all classes as inside one, and the log odds' slope.
MIDPOINT = (0.18, 0.29, 0.34, 0.40, 0.47)
SLOPE = (10, 14, 16, 10, 9.5)
#: Without the encoder, scores run lower, and so does the midpoint.
SPELLING_ALONE = 0.9
#: Multiplies scores before the softmax.
SHARPNESS = (33, 24, 22, 21, 19)
#: A study that is merely worded oddly can seem to have this share outside all classes.
DOUBTFUL_SHARE = 0.08
#: The estimate runs on to 1 when few variables fit, and would then outweigh the best of scores.
MAX_SHARE = 0.75
#: A wrong class costs more than a missing one, so a chance of no class above this can suffice.
LEAST_DOUBT = 0.25


def decide(scores: Floats, sizes: Ints, with_encoder: bool) -> tuple[Floats, Ints]:
    """Probabilities, and the chosen column. Column 0 is for no class; `sizes` counts examples."""
    if len(sizes) == 1:
        return np.ones_like(scores), np.zeros(len(scores), int)
    midpoint, slope, sharpness = (
        float(np.interp(np.log(sizes[1:].mean()), np.log(EXAMPLES_A_CLASS), row))
        for row in (MIDPOINT, SLOPE, SHARPNESS)
    )
    midpoint *= 1 if with_encoder else SPELLING_ALONE
    evidence = slope * (midpoint - scores[:, 1:].max(axis=1))
    share = min(outside_share(evidence), MAX_SHARE)
    share *= share**2 / (share**2 + DOUBTFUL_SHARE**2)
    outside = expit(evidence + logit(share))

    learnt = softmax(np.where(sizes > 0, sharpness * scores, -np.inf), axis=1)
    none = np.maximum(outside, learnt[:, 0])[:, None]
    probabilities = np.hstack([none, (1 - none) * softmax(sharpness * scores[:, 1:], axis=1)])
    abstains = outside > np.clip(share, LEAST_DOUBT, 0.5)
    return probabilities, np.where(abstains, 0, learnt.argmax(axis=1))


def outside_share(evidence: Floats) -> float:
    """The share that best explains the log likelihood ratios, by expectation-maximisation."""
    share = 0.2
    for _ in range(60):
        share = (float(expit(evidence + logit(share)).sum()) + 0.1) / (len(evidence) + 2)
    return share
