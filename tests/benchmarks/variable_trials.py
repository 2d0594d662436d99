"""Dictionaries, class lists and reviews of many kinds, drawn from labelled variables.

Studies and classes are both dealt into two halves. A half's dictionaries hold only its own studies
and classes, so what is fitted on one half can be judged on the other.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from conceptset.variables.classifier import Classifier
from conceptset.variables.confidence import Scores
from conceptset.variables.task import NO_CLASS, Task, balanced_sample
from tests.benchmarks.variable_mapping import distinct

VARIABLES, VARIABLES_A_STUDY, BUDGETS = 300, 450, (0, 10, 30, 100)
STUDY_BUDGETS = (0, 5, 10, 20)
#: The share with no class varies apart from the list's length, which must not give it away.
LENGTHS, SHARES = (5, 15, 55), (0, 0.35, 0.8)
#: How the classes are declared, examples a class, and whether there is an encoder.
KINDS = (
    ("described", 0, True),
    ("named", 0, True),
    ("described", 0, False),
    ("described", 4, True),
    ("described", 60, True),
)


@dataclass(frozen=True)
class Trial:
    half: int
    kind: tuple[str, int, bool]
    length: int
    #: None if it is whatever the list leaves of a whole study.
    share: float | None
    answers: int
    scores: Scores
    is_share_known: bool
    #: The unanswered variables, and their true columns.
    rows: np.ndarray
    columns: np.ndarray


def half_trials(bench):
    random = np.random.default_rng(0)
    names = random.permutation(list(bench.classes)).tolist()
    for fold, (test, train) in enumerate(bench.folds()):
        half, test = fold % 2, [test[row] for row in distinct(test)]
        own = sorted({example.label for example in test} & set(names[half::2]))
        settings = [*product(KINDS, LENGTHS, SHARES)]
        settings += product([("undeclared", 0, True), ("undeclared", 0, False)], [15], SHARES[:2])
        for turn, (kind, length, share) in enumerate(settings):
            declared, each, has_encoder = kind
            listed = random.permutation(own)[: min(length, len(own) * 2 // 3)].tolist()
            listed += [name for name in names if name not in own][: length - len(listed)]
            examples = [example for example in train if example.label in listed]
            examples = [examples[r] for r in balanced_sample(examples, each * length, random)]
            classes = {name: bench.classes[name] * (declared == "described") for name in listed}
            dictionary = _dictionary([e for e in test if e.label in own], listed, share, random)
            task = Task(
                [example.variable for example in dictionary],
                examples,
                {} if declared == "undeclared" else classes,
            )
            truth = [e.label if e.label in listed else NO_CLASS for e in dictionary]
            # Reviews take most of the time, so the settings take turns to have one.
            is_reviewed = declared == "undeclared" or (turn + fold // 2) % (6 if each else 2) == 0
            budgets = [b for b in BUDGETS if not b or (is_reviewed and b <= len(truth) * 2 / 3)]
            for found in reviewed(task, bench.encode if has_encoder else None, truth, budgets):
                yield Trial(half, kind, length, share, *found)


def study_trials(bench):
    """Samples of whole studies, with all classes or a few. Only the studies are of one half."""
    random, samples = np.random.default_rng(1), []
    for test, _ in bench.folds():
        rows = random.permutation(distinct(test))[:VARIABLES_A_STUDY]
        samples.append([test[row] for row in np.sort(rows)])
    settings = product(enumerate(samples), KINDS[:3], (len(bench.classes), 15, 5))
    for (fold, dictionary), kind, length in settings:
        declared, _, has_encoder = kind
        listed = random.permutation(list(bench.classes))[:length].tolist()
        classes = {name: bench.classes[name] * (declared == "described") for name in listed}
        task = Task([example.variable for example in dictionary], [], classes)
        truth = [e.label if e.label in listed else NO_CLASS for e in dictionary]
        budgets = STUDY_BUDGETS
        for found in reviewed(task, bench.encode if has_encoder else None, truth, budgets):
            yield Trial(fold % 2, kind, length, None, *found)


def reviewed(task, encode, truth, budgets):
    """At each budget: the fields of a `Trial`, from `answers` on."""
    classifier, answers = Classifier(task, encode), {}
    for budget in budgets:
        while len(answers) < budget:
            asked = classifier.map(answers).questions[0]
            answers[asked] = truth[asked]
        known = task.labels(answers.values())
        rows = np.delete(np.arange(len(truth)), list(answers))
        columns = np.array([known.index(label) if label in known else 0 for label in truth])
        if len(known) > 1:
            is_share_known = classifier.map(answers).is_share_known
            yield budget, classifier.scores(answers), is_share_known, rows, columns[rows]


def _dictionary(examples, listed, share, random):
    """As many as there are, up to VARIABLES, of which `share` are outside the listed classes."""
    drawn = [examples[row] for row in random.permutation(len(examples))]
    inside, outside = ([e for e in drawn if (e.label in listed) == side] for side in (True, False))
    size = min(VARIABLES, len(inside) / (1 - share), len(outside) / share if share else VARIABLES)
    return inside[: round(size * (1 - share))] + outside[: round(size * share)]
