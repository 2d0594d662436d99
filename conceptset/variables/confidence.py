"""Turns the classifier's scores into probabilities, and decides when to give no class.

How many variables belong to no class differs from one dictionary to the next, from none to nearly
all. So that share is estimated from the dictionary itself, and serves as the prior for each.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, softmax

from conceptset.arrays import Floats, Ints

#: Weights of `Scores.setting` and `Scores.clues`. tests/benchmarks/variable_calibration.py fits and
#: prints them: run it after any change to the vectors or the classifier.
SHARPNESS = (32.1, 12.8, -3.3, 4.8)
EVIDENCE = (3.18, -2.73, 0.43, -0.61, -11.13, 1.99)
#: A study that is merely worded oddly can seem to have this share outside all classes.
DOUBTFUL_SHARE = 0.03
#: The estimate runs on to 1 when few variables fit, and would then outweigh the best of scores.
MAX_SHARE = 0.75
#: When a reviewer has started this many classes, at least half the variables are still outside.
FIRST_CLASSES = 4
#: A wrong class costs more than a missing one, so a chance of no class above this can suffice.
LEAST_DOUBT = 0.08
#: A best score this low is chance, and the doubt fades over about this much more.
CHANCE_SCORE, CHANCE_SPREAD = 0.05, 0.03


@dataclass(frozen=True)
class Scores:
    #: For each variable, near 1 for its own class and 0 for others. Column 0 is for no class.
    values: Floats
    #: How many examples each column has.
    sizes: Ints
    with_encoder: bool
    #: The share of the classes that the reviewer started.
    started: float = 0

    def setting(self) -> Floats:
        """What moves all scores: few examples a class, many classes, and spelling alone."""
        sizes = self.sizes[1:]
        return np.array([1, sizes.mean() ** -0.5, np.log(len(sizes)), not self.with_encoder])

    def clues(self) -> Floats:
        """For each variable: the setting, its best score, and its score for no class."""
        setting = np.tile(self.setting(), (len(self.values), 1))
        return np.column_stack([setting, self.values[:, 1:].max(axis=1), self.values[:, 0]])


def decide(scores: Scores) -> tuple[Floats, Ints]:
    """The probability of each column, and the chosen one."""
    if len(scores.sizes) == 1:
        return np.ones_like(scores.values), np.zeros(len(scores.values), int)
    evidence = scores.clues() @ EVIDENCE
    least = scores.started * FIRST_CLASSES / (FIRST_CLASSES + len(scores.sizes) - 1)
    share = min(max(outside_share(evidence), least), MAX_SHARE)
    share *= share**2 / (share**2 + DOUBTFUL_SHARE**2)
    outside = expit(evidence + logit(share)).astype(np.float32)
    # However few such variables the dictionary has, what was taught as no class holds.
    is_like_none = (scores.values.argmax(axis=1) == 0) & (scores.sizes[0] > 0)
    outside = np.maximum(outside, is_like_none / np.float32(2))
    # That its fellows fit is no reason to class a variable that resembles nothing.
    unlike = expit((CHANCE_SCORE - scores.values[:, 1:].max(axis=1)) / CHANCE_SPREAD)
    abstains = (outside >= np.clip(share, LEAST_DOUBT, 0.5)) | (unlike >= 0.5)
    outside = np.maximum(outside, unlike)

    inside = softmax(scores.values[:, 1:] * float(scores.setting() @ SHARPNESS), axis=1)
    probabilities = np.column_stack([outside, (1 - outside)[:, None] * inside])
    return probabilities, np.where(abstains, 0, 1 + inside.argmax(axis=1))


def outside_share(evidence: Floats) -> float:
    """The share that best explains the log likelihood ratios, by expectation-maximisation.

    Half a variable is outside beforehand, since a few good fits do not show that all will fit.
    """
    share = 0.2
    for _ in range(60):
        share = (float(expit(evidence + logit(share)).sum()) + 0.5) / (len(evidence) + 2)
    return share
