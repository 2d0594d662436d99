"""Proposals for library sets from models that saw nothing of their families."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from conceptset.arrays import Flags, Floats, Rows
from conceptset.model.decision import Answers, Decision
from conceptset.model.evidence import Evidence
from conceptset.model.fitting import Lesson, Teacher
from conceptset.model.overrules import overrule
from conceptset.model.set_model import SetModel

SCORED_TASKS = ("grow", "complete")


@dataclass(frozen=True)
class HeldOut:
    lesson: Lesson
    log_odds: Floats
    probabilities: Floats
    members: Rows
    #: How far each feature moved the log odds of the likelier candidates.
    moved: dict[str, float]


def hold_out(teacher: Teacher, folds: int, seed: int) -> Iterator[HeldOut]:
    fold_of_family = np.random.default_rng(seed).permutation(teacher.families) % folds
    for fold in range(folds):
        visible = fold_of_family[teacher.memory.family] != fold
        model = teacher.fit(visible)
        for lesson in teacher.lessons:
            if fold_of_family[lesson.family] == fold and lesson.example.task in SCORED_TASKS:
                yield _propose(teacher.evidence, model, visible, lesson)


def _propose(evidence: Evidence, model: SetModel, visible: Flags, lesson: Lesson) -> HeldOut:
    case = lesson.case
    scores = model.score(case, visible)
    log_odds = overrule(evidence.vocabulary, case, scores.log_odds, model.known_domains)
    decision = Decision(evidence, case, log_odds, Answers(included=case.brief.seeds))
    probabilities = decision.probabilities
    moves = np.where(case.candidates.is_inside[:, None], scores.keep_moves, scores.entry_moves)
    moved = probabilities @ np.abs(moves) / probabilities.sum()
    by_feature = dict(zip(scores.features, moved.tolist(), strict=True))
    return HeldOut(lesson, log_odds, probabilities, decision.sets["balanced"], by_feature)


def f1(proposed: Rows, true: Rows) -> float:
    return 2 * len(np.intersect1d(proposed, true, assume_unique=True)) / (len(proposed) + len(true))
