"""What is to be mapped, what there is to learn from, and what comes out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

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

    def labels(self, answered: Iterable[str] = ()) -> list[str]:
        """NO_CLASS, then every class that is declared, exemplified or answered."""
        exemplified = (example.label for example in self.examples)
        labels = list(dict.fromkeys([NO_CLASS, *self.classes, *exemplified, *answered]))
        if len(labels) > MAX_CLASSES + 1:
            raise LimitError(f"There are over {MAX_CLASSES} classes. Map a part of them at a time.")
        return labels


def spelt_as(label: str, known: Iterable[str]) -> str:
    """The known class that differs from `label` only in case or spacing, or else `label`."""
    label = " ".join(label.split())
    if label.casefold() in ("none", "no class"):
        return NO_CLASS
    return next((name for name in known if name.casefold() == label.casefold()), label)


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
    #: For each variable, its label and the probability that it is right: 1 once answered.
    labels: list[str]
    confidence: Floats
    #: The variables to ask about, best first. Empty only when all are answered.
    questions: list[int]

    @classmethod
    def of(
        cls,
        classes: list[str],
        probabilities: Floats,
        chosen: Sequence[int],
        answers: Answers,
        questions: list[int],
    ) -> "Mapping":
        """The model's choices, except that an answer is never overruled."""
        labels = [answers.get(row, classes[column]) for row, column in enumerate(chosen)]
        confidence = probabilities[np.arange(len(labels)), chosen]
        confidence[list(answers)] = 1
        return cls(classes, probabilities, labels, confidence, questions[:QUESTIONS])

    def suggestions(self, variable: int) -> list[tuple[str, float]]:
        """The likeliest classes, best first."""
        chances = self.probabilities[variable]
        best = 1 + np.argsort(-chances[1:], kind="stable")[:SUGGESTIONS]
        return [(self.classes[column], round(float(chances[column]), 3)) for column in best]


class Mapper(Protocol):
    """Holds no answers, so that undoing one is mapping again without it. Thread-safe."""

    def map(self, answers: Answers) -> Mapping: ...
