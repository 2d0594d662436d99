"""Turns the classifier's scores into probabilities, and decides when to give no class.

How many variables belong to no class differs from one dictionary to the next, from none to nearly
all. So that share is estimated from the dictionary itself, and serves as the prior for each.
Until answers or examples show how members are worded, the estimate is too high for a dictionary in
which nearly all have a class: they score just as outsiders do. So it is not stated till then.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, softmax

from conceptset.arrays import Floats, Ints

#: Weights of `Scores.setting` and `Scores.clues`. tests/benchmarks/variable_calibration.py fits and
#: prints them: run it after any change to the vectors or the classifier.
SHARPNESS = (32.1, 12.8, -3.3, 4.8)
EVIDENCE = (3.18, -2.73, 0.43, -0.61, -11.13, 1.99)
#: A name or a description is worded unlike its class's members, so a middling score says more for
#: a class than EVIDENCE has it. This is added to the log odds of no class at these best scores, and
#: fades with `Scores.lessons`. tests/benchmarks/variable_reliability.py fits and judges it.
UNTAUGHT_SCORES, UNTAUGHT_SHIFTS = (0, 0.2, 0.6), (-0.05, -1.25, 0.28)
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
#: Either shows the share: answers for variables that had no class at first, or examples a class.
#: Where all have a class, half as many leave a calibration error of about 0.1, and these 0.05.
ENOUGH_ANSWERS, ENOUGH_EXAMPLES = 10, 50


@dataclass(frozen=True)
class Scores:
    #: For each variable, near 1 for its own class and 0 for others. Column 0 is for no class.
    values: Floats
    #: How many examples each column has.
    sizes: Ints
    with_encoder: bool
    #: The share of the classes that the reviewer started.
    started: float = 0
    #: The number of answers, plus the mean number of labelled variables a class.
    lessons: float = np.inf

    def best(self) -> Floats:
        return self.values[:, 1:].max(axis=1)

    def setting(self) -> Floats:
        """What moves all scores: few examples a class, many classes, and spelling alone."""
        sizes = self.sizes[1:]
        return np.array([1, sizes.mean() ** -0.5, np.log(len(sizes)), not self.with_encoder])

    def clues(self) -> Floats:
        """For each variable: the setting, its best score, and its score for no class."""
        setting = np.tile(self.setting(), (len(self.values), 1))
        return np.column_stack([setting, self.best(), self.values[:, 0]])


def decide(scores: Scores, shifts: Sequence[float] = UNTAUGHT_SHIFTS) -> tuple[Floats, Ints]:
    """The probability of each column, and the chosen one."""
    if len(scores.sizes) == 1:
        return np.ones_like(scores.values), np.zeros(len(scores.values), int)
    odds, share = outside_odds(scores)
    # However few such variables the dictionary has, what was taught as no class holds.
    is_like_none = (scores.values.argmax(axis=1) == 0) & (scores.sizes[0] > 0)
    # That its fellows fit is no reason to class a variable that resembles nothing.
    unlike = expit((CHANCE_SCORE - scores.best()) / CHANCE_SPREAD)
    # Without the shift, which would give more outsiders a class.
    abstains = (expit(odds) >= np.clip(share, LEAST_DOUBT, 0.5)) | is_like_none | (unlike >= 0.5)
    outside = expit(odds + untaught_shift(scores, shifts))
    outside = np.max([outside, is_like_none / 2, unlike], axis=0).astype(np.float32)

    inside = softmax(scores.values[:, 1:] * float(scores.setting() @ SHARPNESS), axis=1)
    probabilities = np.column_stack([outside, (1 - outside)[:, None] * inside])
    return probabilities, np.where(abstains, 0, 1 + inside.argmax(axis=1))


def is_share_known(unclassed: Set[int], answered: Set[int], examples_a_class: float) -> bool:
    """Only answers for `unclassed` variables count: a confirmed fit says nothing of the rest."""
    needed = min(ENOUGH_ANSWERS, len(unclassed))
    return examples_a_class >= ENOUGH_EXAMPLES or len(unclassed & answered) >= needed


def outside_odds(scores: Scores) -> tuple[Floats, float]:
    """Each variable's log odds of no class, and the share of such variables that they assume."""
    evidence = scores.clues() @ EVIDENCE
    least = scores.started * FIRST_CLASSES / (FIRST_CLASSES + len(scores.sizes) - 1)
    share = min(max(outside_share(evidence), least), MAX_SHARE)
    share *= share**2 / (share**2 + DOUBTFUL_SHARE**2)
    return evidence + logit(share), share


def untaught_shift(scores: Scores, shifts: Sequence[float]) -> Floats:
    return np.interp(scores.best(), UNTAUGHT_SCORES, shifts) / (1 + scores.lessons)


def outside_share(evidence: Floats) -> float:
    """The share that best explains the log likelihood ratios, by expectation-maximisation.

    Half a variable is outside beforehand, since a few good fits do not show that all will fit.
    """
    share = 0.2
    for _ in range(60):
        share = (float(expit(evidence + logit(share)).sum()) + 0.5) / (len(evidence) + 2)
    return share
