"""Fits the weights in conceptset/variables/confidence.py, on labelled variables of several studies.

python -m tests.benchmarks.variable_calibration VARIABLES.csv CLASSES.csv

Each study is scored in many settings: with or without the encoder, with more or fewer of the
classes, and with examples, descriptions, bare names or a review to learn from.
"""

import sys
from itertools import product

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from conceptset.variables.task import NO_CLASS, Task, balanced_sample
from tests.benchmarks.variable_mapping import Bench
from tests.benchmarks.variable_trials import reviewed

VARIABLES_A_STUDY, MAX_EXAMPLES = 500, 3000
#: How the classes are declared, examples a class, the numbers of answers, the numbers of classes.
SETTINGS = (
    ("described", 100, (0,), (52, 15, 4, 1)),
    ("described", 4, (0,), (52, 15, 4, 1)),
    ("described", 0, (0,), (52, 15, 4, 1)),
    ("named", 0, (0,), (52, 15, 4, 1)),
    ("described", 0, (10, 40), (52, 10)),
    ("undeclared", 0, (2, 10, 40), (52, 10)),
)


def trials(bench, random):
    """Scores, with each unanswered variable's true column and its original class."""

    def sample(examples, size):
        return [examples[row] for row in balanced_sample(examples, size, random)]

    for (test, train), (declared, each, budgets, counts) in product(bench.folds(), SETTINGS):
        test = sample(test, VARIABLES_A_STUDY)
        for count, encode in product(counts, (bench.encode, None)):
            kept = random.permutation(list(bench.classes))[:count].tolist()
            classes = {name: bench.classes[name] * (declared == "described") for name in kept}
            task = Task(
                [example.variable for example in test],
                sample([e for e in train if e.label in kept], min(each * count, MAX_EXAMPLES)),
                {} if declared == "undeclared" else classes,
            )
            truth = [example.label if example.label in kept else NO_CLASS for example in test]
            for _, scores, _, rows, columns in reviewed(task, encode, truth, budgets):
                if columns.any():
                    yield scores, rows, columns, [test[row].label for row in rows]


def fit_evidence(found):
    """The log likelihood ratio for no class: both kinds weigh the same, and large classes less."""
    clues, outside, weights = [], [], []
    for scores, rows, columns, labels in found:
        _, slots, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        kinds, damped = (columns == 0).astype(int), sizes[slots] ** -0.5
        rarer = np.bincount(kinds, minlength=2).min()
        clues.append(scores.clues()[rows])
        outside.append(kinds)
        weights.append(rarer * damped / np.bincount(kinds, damped)[kinds])
    model = LogisticRegression(C=1000, solver="newton-cholesky", fit_intercept=False)
    return model.fit(*map(np.concatenate, (clues, outside, weights))).coef_[0]


def fit_sharpness(found):
    """The factor before the softmax under which the true classes are likeliest."""
    inside = [
        (scores.setting(), scores.values[rows[columns > 0], 1:], columns[columns > 0] - 1)
        for scores, rows, columns, _ in found
    ]

    def loss(weights):
        total, slope = 0, 0
        for setting, values, columns in inside:
            logs = log_softmax(values * (setting @ weights), axis=1)
            true = np.arange(len(values)), columns
            total -= logs[true].sum()
            slope += setting * ((np.exp(logs) * values).sum() - values[true].sum())
        return total, slope

    return minimize(loss, [20, 0, 0, 0], jac=True, method="L-BFGS-B").x


if __name__ == "__main__":
    results = list(trials(Bench(*sys.argv[1:3]), np.random.default_rng(0)))
    print("SHARPNESS =", tuple(fit_sharpness(results).round(1).tolist()))
    print("EVIDENCE =", tuple(fit_evidence(results).round(2).tolist()))
