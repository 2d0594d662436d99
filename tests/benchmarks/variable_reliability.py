"""Fits UNTAUGHT_SHIFTS in conceptset/variables/confidence.py, and judges the confidence.

python -m tests.benchmarks.variable_reliability VARIABLES.csv CLASSES.csv [fit]

It judges the shifts as they ship. With `fit`, it judges each trial with the shifts that the other
half of the studies and classes gives.
"""

import sys
from collections import defaultdict

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from conceptset.variables.confidence import (
    UNTAUGHT_SCORES,
    UNTAUGHT_SHIFTS,
    decide,
    outside_odds,
    untaught_shift,
)
from tests.benchmarks.variable_mapping import Bench, calibration_error
from tests.benchmarks.variable_trials import SHARES, half_trials, study_trials

#: In most real dictionaries, most variables have no class.
WEIGHTS = dict(zip(SHARES, (1, 2, 16), strict=True))


def fit_shifts(trials):
    """Those under which it is likeliest that just these variables have no class."""
    parts = []
    for trial in trials:
        scores, rows = trial.scores, trial.rows
        basis = [untaught_shift(scores, unit)[rows] for unit in np.eye(len(UNTAUGHT_SCORES))]
        signs = np.where(trial.columns == 0, 1, -1)
        weights = np.full(len(rows), WEIGHTS[trial.share] / len(rows) ** 0.5)
        parts.append((outside_odds(scores)[0][rows], np.transpose(basis), signs, weights))
    odds, basis, signs, weights = map(np.concatenate, zip(*parts, strict=True))

    def loss(shifts):
        return -weights @ log_expit(signs * (odds + basis @ shifts))

    return minimize(loss, np.zeros(basis.shape[1])).x


def errors(trials, shifts_by_half):
    """The calibration error of all rows, stated or not, and of those that are stated."""
    parts = []
    for trial in trials:
        probabilities, chosen = decide(trial.scores, shifts_by_half[trial.half])
        chosen = chosen[trial.rows]
        is_stated = (chosen > 0) | trial.is_share_known
        parts.append((chosen == trial.columns, probabilities[trial.rows, chosen], is_stated))
    right, confidence, stated = map(np.concatenate, zip(*parts, strict=True))
    overall = calibration_error(right, confidence)
    of_stated = calibration_error(right[stated], confidence[stated])
    return f"{overall:.3f} / {of_stated:.3f} ({stated.sum():6})"


def report(trials, shifts_by_half):
    groups = defaultdict(list)
    for trial in trials:
        declared, each, has_encoder = trial.kind
        setting = f"{trial.length} classes" if trial.share is None else f"{trial.share:.0%} outside"
        if each or declared == "undeclared":
            groups[f"{setting}, {declared}, {each} examples a class"].append(trial)
            continue
        groups[f"{setting}, any list, {trial.answers:3} answers"].append(trial)
        if not trial.answers:
            groups[f"{setting}, {declared}{'' if has_encoder else ', no encoder'}"].append(trial)
    print("Calibration error of all rows / of those stated (how many): unshifted, then shifted")
    for name, group in sorted(groups.items()):
        size = sum(len(trial.rows) for trial in group)
        unshifted = errors(group, np.zeros_like(shifts_by_half))
        print(f"{name:46} {size:6} rows   {unshifted}   {errors(group, shifts_by_half)}")


if __name__ == "__main__":
    loaded = Bench(*sys.argv[1:3])
    halves, shifts = [], [UNTAUGHT_SHIFTS] * 2
    if sys.argv[3:] == ["fit"]:
        halves = list(half_trials(loaded))
        print("UNTAUGHT_SHIFTS =", tuple(fit_shifts(halves).round(2).tolist()))
        shifts = [fit_shifts([trial for trial in halves if trial.half != half]) for half in (0, 1)]
    report([*halves, *study_trials(loaded)], shifts)
