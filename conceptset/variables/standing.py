"""What a review's steps come to: the answers that stand, and the classes' present names."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice, zip_longest
from random import Random
from typing import NamedTuple

from conceptset.variables.steps import Step
from conceptset.variables.task import Answers, Renamed, Task

#: Learning takes time with the cube of the examples, so a step on many rows teaches a sample.
#: It is smaller once there are many, which leaves room for answers given one by one.
LESSONS_A_STEP, MANY_LESSONS, LATER_LESSONS_A_STEP, MAX_LESSONS = 200, 2000, 10, 10_000
#: The author of the answers that came with the dictionary.
THE_FILE = ""


class ReviewerAnswer(NamedTuple):
    label: str
    author: str
    #: Someone saw the answers that differ from it, and kept it.
    is_settled: bool = False


#: Answers with their rows, which give one wording different classes.
Contradiction = list[tuple[int, ReviewerAnswer]]


class MappingStanding:
    def __init__(self, task: Task, steps: Iterable[Step]) -> None:
        self._own_classes = task.labels()[1:]
        self.answers: dict[int, ReviewerAnswer] = {}
        #: Classes that came with the dictionary. They hold, but nobody has vouched for them.
        self.unconfirmed: Answers = {}
        #: An ordered set, the latest last.
        self.skipped: dict[int, None] = {}
        self.renamed: Renamed = {}
        #: What the model learns from.
        self.lessons: Answers = {}
        #: The last answers of others, where someone has answered since.
        self._overruled: dict[int, list[ReviewerAnswer]] = {}
        for step in steps:
            self._take(step)
        self.labels = {row: answer.label for row, answer in self.answers.items()}
        a_row_of = {label: row for row, label in (self.unconfirmed | self.labels).items()}
        taught = set(self.lessons.values())
        self.lessons |= {row: label for label, row in a_row_of.items() if label not in taught}
        self.classes = task.labels(self.lessons.values(), self.renamed)

    def contradictions(self, wordings: Sequence[str]) -> list[Contradiction]:
        """Changing one's own mind is no contradiction. Overruling a colleague is."""
        groups: dict[str, Contradiction] = {}
        for row, last in self.answers.items():
            group = groups.setdefault(wordings[row], [])
            group += [(row, answer) for answer in (*self._overruled.get(row, ()), last)]
        return [
            group
            for group in groups.values()
            if len(group) > 1
            and len({answer.label for _, answer in group}) > 1
            and not all(answer.is_settled for _, answer in group)
        ]

    def _take(self, step: Step) -> None:
        match step.kind:
            case "answer" | "confirm" | "settle":
                for label, rows in step.labels.items():
                    self._answer(rows, ReviewerAnswer(label, step.author, step.kind == "settle"))
            case "import":
                self.unconfirmed = {row: name for name, rows in step.labels.items() for row in rows}
                for row in step.rows:
                    self.answers[row] = ReviewerAnswer(self.unconfirmed.pop(row), THE_FILE, True)
                self.lessons = {row: self.answers[row].label for row in step.rows[:MANY_LESSONS]}
            case "skip":
                for row in step.rows:
                    self.skipped[row] = self.skipped.pop(row, None)
            case "clear":
                self._clear(step.rows)
            case "rename" | "merge":
                self._rename(step.old, step.new)
            case "delete":
                self._rename(step.old, None)
        self._learn(step.labels)

    def _answer(self, rows: list[int], answer: ReviewerAnswer) -> None:
        for row in rows:
            if row in self.answers:
                earlier = [*self._overruled.pop(row, ()), self.answers[row]]
                others = [each for each in earlier if each.author not in (answer.author, THE_FILE)]
                if others and not answer.is_settled:
                    self._overruled[row] = others
            self.answers[row] = answer
            self.unconfirmed.pop(row, None)
            self.skipped.pop(row, None)
            if self.lessons.get(row) != answer.label:
                self.lessons.pop(row, None)

    def _clear(self, rows: list[int]) -> None:
        for kept in (self.answers, self.unconfirmed, self.skipped, self.lessons, self._overruled):
            for row in rows:
                kept.pop(row, None)

    def _rename(self, old: str, new: str | None) -> None:
        def moved(answer: ReviewerAnswer) -> ReviewerAnswer:
            return answer._replace(label=new) if answer.label == old and new is not None else answer

        for name in self._own_classes:
            if self.renamed.get(name, name) == old:
                self.renamed[name] = new
        rows = [row for row, answer in self.answers.items() if answer.label == old]
        rows += [row for row, label in self.unconfirmed.items() if label == old]
        self._overruled = {
            row: [answer for answer in map(moved, answers) if answer.label != old]
            for row, answers in self._overruled.items()
        }
        if new is None:
            return self._clear(rows)
        self.answers = {row: moved(answer) for row, answer in self.answers.items()}
        for labels in (self.unconfirmed, self.lessons):
            labels.update({row: new for row in rows if row in labels})
        return None

    def _learn(self, labels: dict[str, list[int]]) -> None:
        """The same sample each time, in which the classes take turns."""
        room = LESSONS_A_STEP if len(self.lessons) < MANY_LESSONS else LATER_LESSONS_A_STEP
        drawn = [
            [(row, label) for row in (Random(0).sample(rows, room) if len(rows) > room else rows)]
            for label, rows in labels.items()
        ]
        if len(self.lessons) < MAX_LESSONS:
            self.lessons.update(islice(filter(None, chain(*zip_longest(*drawn))), room))
