"""The published method as a mapper: the pair model, LabelA, SurePairs and the queue."""

from collections.abc import Collection

import numpy as np

from conceptset.active.assignment import NULL, Assignment, PairModel, assign, class_scores
from conceptset.active.triage import Pairs, triage
from conceptset.arrays import Floats, Ints
from conceptset.variables.pair_models import WeightedJaccard
from conceptset.variables.task import (
    NO_CLASS,
    Answers,
    Mapping,
    Renamed,
    Task,
    balanced_sample,
    definitions,
)

#: Pairs grow with the square of these, so each round works on samples.
MAX_EXAMPLES, MAX_KNOWN, MAX_UNLABELLED, MAX_TRAINING_PAIRS = 1200, 2000, 300, 100_000


class PublishedMethod:
    def __init__(self, task: Task, seed: int = 0) -> None:
        self._task, self._seed = task, seed
        examples = [*task.examples, *definitions(task.classes)]
        kept = balanced_sample(examples, MAX_EXAMPLES, np.random.default_rng(seed))
        self._labels = [examples[row].label for row in kept]
        self._features = WeightedJaccard([*task.variables, *(examples[r].variable for r in kept)])

    def map(
        self, answers: Answers, renamed: Renamed | None = None, passed: Collection[int] = ()
    ) -> Mapping:
        random = np.random.default_rng([self._seed, len(answers)])
        classes, size = self._task.labels(answers.values(), renamed), len(self._task.variables)
        labelled = self._labelled(answers, classes, renamed or {})

        def scores_of(model: PairModel, items: Ints) -> Floats:
            return class_scores(model, items, labelled, len(classes), "mp")

        known = _sample(Pairs.among(labelled), random)
        model = self._features.fit(known)
        pool = random.permutation(np.delete(np.arange(size), [*answers, *passed]))[:MAX_UNLABELLED]
        sorted_pairs = triage(model, assign(pool, scores_of(model, pool)), labelled)
        model = self._features.fit(known + _sample(sorted_pairs.sure, random))

        scores = scores_of(model, np.arange(size))
        assigned = assign(np.arange(size), scores)
        probabilities = 2**scores
        probabilities[:, 0] = 1 - probabilities.max(axis=1)
        # The left of a queued pair is always unlabelled. Without a queue, any variable will do.
        questions = list(dict.fromkeys([*sorted_pairs.queue.left.tolist(), *pool.tolist()]))
        chosen = np.maximum(assigned.classes, 0).tolist()
        return Mapping.of(classes, probabilities, chosen, answers, questions)

    def _labelled(self, answers: Answers, classes: list[str], renamed: Renamed) -> Assignment:
        numbers = {name: column or NULL for column, name in enumerate(classes)}
        first = len(self._task.variables)
        items = np.array([*range(first, first + len(self._labels)), *answers], int)
        taught = [renamed.get(name, name) or NO_CLASS for name in self._labels]
        labels = np.array([numbers[name] for name in [*taught, *answers.values()]], int)
        return Assignment.known(items[-MAX_KNOWN:], labels[-MAX_KNOWN:])


def _sample(pairs: Pairs, random: np.random.Generator) -> Pairs:
    return pairs.take(random.choice(len(pairs), min(len(pairs), MAX_TRAINING_PAIRS), replace=False))
