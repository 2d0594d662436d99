"""The default method: a linear classifier over words, letters, names, meaning and neighbours."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from conceptset.arrays import Floats, Ints
from conceptset.variables.confidence import Scores, decide, is_share_known
from conceptset.variables.questions import choose_questions
from conceptset.variables.ridge import Ridge
from conceptset.variables.task import (
    Answers,
    Example,
    Mapping,
    Renamed,
    Task,
    Variable,
    balanced_sample,
    definitions,
)
from conceptset.variables.text import words
from conceptset.variables.vectors import Encode, Vectorizer, numbered

#: The factorised matrix takes 4 bytes times the square of this, and time grows with its cube.
MAX_EXAMPLES = 10_000
#: An example's penalty grows with its class's size, so that small classes are not drowned.
EXAMPLE_PENALTY, BALANCE = 0.3, 0.3
DEFINITION_PENALTY, ANSWER_PENALTY = 0.3, 0.7
#: Beside few classes, anything at all would score high for one. Nonsense that is taught to score
#: 0 does what other classes would: there is this much of it for each class that is lacking.
ENOUGH_CLASSES, NONSENSE_A_CLASS, NONSENSE_PENALTY = 30, 5, 1.0
#: A small dictionary gets less, or the nonsense would be its own descriptions.
LEAST_NONSENSE, WORDS_A_NONSENSE = 10, 5
#: The latest fits are kept, so that the next answer, or undoing the last, is a small step.
RECENT_FITS = 2


@dataclass(frozen=True)
class _Fit:
    answers: list[tuple[int, str]]
    classes: list[str]
    #: How many examples each class has.
    sizes: Ints
    ridge: Ridge
    renamed: Renamed


class Classifier:
    """Holds no answers, so that undoing one is mapping again without it. Thread-safe."""

    def __init__(self, task: Task, encode: Encode | None, seed: int = 0) -> None:
        self._task, self._seed, random = task, seed, np.random.default_rng(seed)
        self._with_encoder, classes = encode is not None, task.labels()
        defined = definitions({name: task.classes.get(name, "") for name in classes})
        nonsense = _nonsense(task, ENOUGH_CLASSES - len(classes), random)
        kept, repeats = _sample(task.examples, random)
        self._examples_a_class = len(kept) / max(len(classes) - 1, 1)
        # Apart from the dictionary's own studies, whose ids and rows they may repeat.
        taught = [replace(e.variable, study=f"\0{e.variable.study}") for e in repeats + kept]
        self._vectorizer, size = Vectorizer(encode, has_default=not nonsense), len(task.variables)
        vectors = self._vectorizer.fit(
            [*task.variables, *taught, *(e.variable for e in defined), *nonsense]
        )
        variables, vectors = vectors[:size], vectors[size + len(repeats) :]
        sizes = Counter(example.label for example in kept)
        penalties = [EXAMPLE_PENALTY * sizes[example.label] ** BALANCE for example in kept]
        penalties += [DEFINITION_PENALTY] * len(defined) + [NONSENSE_PENALTY] * len(nonsense)
        targets = _targets([example.label for example in kept + defined], classes)
        targets = np.pad(targets, [(0, len(nonsense)), (0, 0)])
        ridge = Ridge.untaught(variables).taught(vectors, targets, np.array(penalties))
        self._unanswered = _Fit([], classes, targets.sum(axis=0, dtype=int), ridge, {})
        self._recent: list[_Fit] = []
        self._unclassed = set(np.flatnonzero(decide(self.scores({}))[1] == 0).tolist())
        self._wordings = numbered([variable.wording for variable in task.variables])[1]

    def map(
        self,
        answers: Answers,
        renamed: Renamed | None = None,
        passed: Collection[int] = (),
        unconfirmed: Collection[int] = (),
    ) -> Mapping:
        """It learns from `answers`, and asks about neither those nor `passed`.

        Those that are `unconfirmed` may be an earlier mapping's guesses, so they settle no doubt.
        """
        fit, scores = self._fit(answers, renamed or {}), self.scores(answers, renamed)
        probabilities, chosen = decide(scores)
        random = np.random.default_rng([self._seed, len(answers)])
        unasked = random.permutation(self._unasked([*answers, *passed]))
        questions = choose_questions(fit.ridge.variables, scores, unasked)
        answered = answers.keys() - unconfirmed
        is_known = is_share_known(self._unclassed, answered, self._examples_a_class)
        return Mapping.of(fit.classes, probabilities, chosen.tolist(), answers, questions, is_known)

    def scores(self, answers: Answers, renamed: Renamed | None = None) -> Scores:
        fit, given = self._fit(answers, renamed or {}), self._task.labels((), renamed)
        started = (len(fit.classes) - len(given)) / max(len(fit.classes) - 1, 1)
        lessons = len(answers) + self._examples_a_class
        return Scores(fit.ridge.scores, fit.sizes, self._with_encoder, started, lessons)

    def _fit(self, answers: Answers, renamed: Renamed) -> _Fit:
        wanted, recent = list(answers.items()), [f for f in self._recent if f.renamed == renamed]
        usable = [fit for fit in recent if fit.answers == wanted[: len(fit.answers)]]
        fit = usable[-1] if usable else self._regrouped(renamed)
        if len(fit.answers) < len(wanted):
            fit = self._extended(fit, dict(wanted[len(fit.answers) :]))
            self._recent = [*usable, fit][-RECENT_FITS:]
        return fit

    def _regrouped(self, renamed: Renamed) -> _Fit:
        """Scores are linear in the targets, so merging or deleting classes needs no new fit."""
        fit, classes = self._unanswered, self._task.labels((), renamed)
        if not renamed:
            return fit
        became = [renamed.get(name, name) for name in fit.classes]
        mix = np.array([[new == name for name in classes] for new in became])
        return _Fit([], classes, fit.sizes @ mix, fit.ridge.regrouped(mix), renamed)

    def _extended(self, fit: _Fit, answers: Answers) -> _Fit:
        classes = self._task.labels([*fit.classes, *answers.values()], fit.renamed)
        names = definitions(dict.fromkeys(classes[len(fit.classes) :], ""))
        batch = fit.ridge.variables[np.array(list(answers))]
        if names:
            batch += self._vectorizer.lone([name.variable for name in names])
        targets = _targets([*answers.values(), *(name.label for name in names)], classes)
        penalties = np.array([ANSWER_PENALTY] * len(answers) + [DEFINITION_PENALTY] * len(names))
        sizes = np.pad(fit.sizes, (0, len(names))) + targets.sum(axis=0, dtype=int)
        ridge = fit.ridge.taught(batch, targets, penalties)
        return _Fit([*fit.answers, *answers.items()], classes, sizes, ridge, fit.renamed)

    def _unasked(self, asked: list[int]) -> Ints:
        """One variable of each wording that has no answer; once there is none, the repeats."""
        unanswered = np.delete(np.arange(len(self._wordings)), asked)
        fresh = unanswered[~np.isin(self._wordings[unanswered], self._wordings[asked])]
        firsts = fresh[np.unique(self._wordings[fresh], return_index=True)[1]]
        return firsts if len(firsts) else unanswered


def _sample(
    examples: list[Example], random: np.random.Generator
) -> tuple[list[Example], list[Example]]:
    """Those to learn from, and their repeats, which only serve as neighbours."""
    rows = balanced_sample(examples, MAX_EXAMPLES, random)
    kept = [examples[row] for row in rows]
    wordings = {example.variable.wording for example in kept}
    others = (examples[row] for row in np.delete(np.arange(len(examples)), rows))
    return kept, [example for example in others if example.variable.wording in wordings]


def _targets(labels: list[str], classes: list[str]) -> Floats:
    columns = {name: column for column, name in enumerate(classes)}
    return np.eye(len(classes), dtype=np.float32)[[columns[label] for label in labels]]


def _nonsense(task: Task, lacking: int, random: np.random.Generator) -> list[Variable]:
    """Strings of the dictionary's words, so that a word which it uses often counts for little."""
    used = sorted(w for v in task.variables for w in words(v.text)) if lacking > 0 else []
    if not used:
        return []
    count = min(lacking * NONSENSE_A_CLASS, LEAST_NONSENSE + len(set(used)) // WORDS_A_NONSENSE)
    drawn = random.integers(len(used), size=(count, 4))
    return [Variable("", "", " ".join(used[word] for word in string)) for string in drawn]
