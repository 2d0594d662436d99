"""Builds the classifier, and plays the reviewer from known classes."""

from collections.abc import Callable

from conceptset.progress import track
from conceptset.variables.classifier import Classifier
from conceptset.variables.glossary import Glossary, expand_task
from conceptset.variables.task import Answers, Mapping, Task
from conceptset.variables.vectors import Encode

WITHOUT_ENCODER = "There is no sentence encoder, so variables are compared by their spelling alone."


def build_mapper(
    task: Task, glossary: Glossary, encode: Encode | None, seed: int = 0
) -> Classifier:
    if glossary:
        task = expand_task(task, glossary)
    return Classifier(task, encode, seed)


def simulate(
    mapper: Classifier, reviewer: Callable[[int], str], budget: int
) -> tuple[Mapping, Answers]:
    """The mapping after `budget` questions, or after all if there are fewer variables."""
    answers: Answers = {}
    mapping = mapper.map(answers)
    for _ in track(range(min(budget, len(mapping.labels))), "Answering"):
        answers[mapping.questions[0]] = reviewer(mapping.questions[0])
        mapping = mapper.map(answers)
    return mapping, answers
