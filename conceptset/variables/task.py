"""What is to be mapped, what there is to learn from, and what comes out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from conceptset.arrays import Floats, Ints
from conceptset.errors import InputError, LimitError

#: The label of a variable that belongs to no class.
NO_CLASS = ""
MAX_VARIABLES = 200_000
MAX_CLASSES = 500
#: Of a description. The rest is kept for exports, but not compared.
MAX_CHARACTERS = 500
SUGGESTIONS, QUESTIONS = 5, 20

#: Labels by position in `Task.variables`, oldest first.
Answers = dict[int, str]
#: The present name of each of a task's classes that was renamed or merged. None if it was deleted.
Renamed = dict[str, str | None]


@dataclass(frozen=True, slots=True)
class Variable:
    id: str
    name: str
    description: str
    study: str = ""

    @property
    def text(self) -> str:
        return (self.description or self.name)[:MAX_CHARACTERS]

    @property
    def wording(self) -> str:
        """The same for variables that differ only in letter case and spacing."""
        return " ".join(self.text.casefold().split())


@dataclass(frozen=True, slots=True)
class Example:
    variable: Variable
    label: str


@dataclass(frozen=True)
class Task:
    variables: list[Variable]
    examples: list[Example] = field(default_factory=list)
    #: Descriptions by name.
    classes: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.variables:
            raise InputError("There are no variables to map. Give a dictionary with at least one.")
        if max(len(self.variables), len(self.examples)) > MAX_VARIABLES:
            raise LimitError(f"There are over {MAX_VARIABLES:,} variables. Map a part at a time.")
        self.labels()

    def labels(self, answered: Iterable[str] = (), renamed: Renamed | None = None) -> list[str]:
        """NO_CLASS, then every class that is declared, exemplified or answered."""
        own = ((renamed or {}).get(name, name) for name in self._own_labels)
        labels = list(dict.fromkeys([*(name for name in own if name is not None), *answered]))
        if len(labels) > MAX_CLASSES + 1:
            raise LimitError(f"There are over {MAX_CLASSES} classes. Map a part of them at a time.")
        return labels

    def descriptions(self, renamed: Renamed) -> dict[str, str]:
        """By present name. A class that another was merged into keeps its own."""
        moved_first = sorted(self.classes.items(), key=lambda item: item[0] not in renamed)
        return {new: text for old, text in moved_first if (new := renamed.get(old, old)) and text}

    @cached_property
    def _own_labels(self) -> list[str]:
        return list(dict.fromkeys([NO_CLASS, *self.classes, *(e.label for e in self.examples)]))


def spelt_as(label: str, known: Iterable[str]) -> str:
    """The known class that differs from `label` only in case or spacing, or else `label`."""
    label = " ".join(label.split())
    if label.casefold() in ("none", "no class"):
        return NO_CLASS
    alike = [name for name in known if name.casefold() == label.casefold()]
    return alike[0] if alike and label not in alike else label


def balanced_sample(examples: Sequence[Example], size: int, random: np.random.Generator) -> Ints:
    """Positions of distinct examples. If there are too many, the largest classes give way."""
    firsts: dict[tuple[str, str, str], int] = {}
    for row, example in enumerate(examples):
        firsts.setdefault((example.variable.study, example.variable.wording, example.label), row)
    rows = random.permutation(np.array(list(firsts.values()), int))
    seen: Counter[str] = Counter()
    turns = []
    for row in rows:
        turns.append(seen[examples[row].label])
        seen[examples[row].label] += 1
    return np.sort(rows[np.argsort(turns, kind="stable")[:size]])


def definitions(classes: dict[str, str]) -> list[Example]:
    """A class's name and its description count as examples of it."""
    return [
        Example(Variable("", name, text), name)
        for name, description in classes.items()
        for text in (name, description)
        if text and name != NO_CLASS
    ]


@dataclass(frozen=True)
class Mapping:
    #: The columns of `probabilities`. The first is NO_CLASS.
    classes: list[str]
    probabilities: Floats
    #: For each variable, its label and the model's chance that it is right: 1 once answered.
    labels: list[str]
    estimates: Floats
    #: The variables to ask about, best first. Empty only when none is left.
    questions: list[int]
    #: Whether it is known how many variables have no class. If not, that chance only ranks them.
    is_share_known: bool

    @classmethod
    def of(
        cls,
        classes: list[str],
        probabilities: Floats,
        chosen: Sequence[int],
        answers: Answers,
        questions: list[int],
        is_share_known: bool = True,
    ) -> "Mapping":
        """The model's choices, except that an answer is never overruled."""
        labels = [answers.get(row, classes[column]) for row, column in enumerate(chosen)]
        estimates = as_shown(probabilities[np.arange(len(labels)), chosen])
        estimates[list(answers)] = 1
        return cls(classes, probabilities, labels, estimates, questions[:QUESTIONS], is_share_known)

    @cached_property
    def confidence(self) -> list[float | None]:
        """For each variable, the probability that its label is right. None if that is unknown."""
        return [
            estimate if self.is_share_known or label != NO_CLASS or estimate == 1 else None
            for label, estimate in zip(self.labels, self.estimates.tolist(), strict=True)
        ]

    def suggestions(self, variable: int) -> list[tuple[str, float]]:
        """The likeliest classes, best first."""
        chances = self.probabilities[variable]
        best = 1 + np.argsort(-chances[1:], kind="stable")[:SUGGESTIONS]
        return [(self.classes[column], float(as_shown(chances[column]))) for column in best]

    def overruled(self, answers: Answers, unconfirmed: Answers) -> "Mapping":
        """With these labels in place of the model's. Only the answers are certain."""
        given, columns = unconfirmed | answers, {name: n for n, name in enumerate(self.classes)}
        estimates, rows = self.estimates.copy(), list(unconfirmed)
        chosen = [columns[label] for label in unconfirmed.values()]
        estimates[rows] = as_shown(self.probabilities[rows, chosen])
        estimates[list(answers)] = 1
        labels = [given.get(row, label) for row, label in enumerate(self.labels)]
        return replace(self, labels=labels, estimates=estimates)


def as_shown(probabilities: Floats) -> Floats:
    """To three places, but never rounded to 0 or 1: only a person is sure."""
    return np.clip(probabilities.astype(float).round(3), 0.001, 0.999)
