"""Proposals for library sets from models that saw nothing of their families."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from conceptset.arrays import Floats, Rows
from conceptset.model.cut import best_cuts, members
from conceptset.model.fitting import Lesson, Teacher
from conceptset.model.growth import Growth
from conceptset.model.overrules import overrule


@dataclass(frozen=True)
class HeldOut:
    lesson: Lesson
    log_odds: Floats
    probabilities: Floats
    members: Rows
    feature_names: list[str]
    #: How far each feature moved the log odds of the likelier candidates.
    moved: Floats


def hold_out(teacher: Teacher, folds: int, seed: int) -> Iterator[HeldOut]:
    family, vocabulary = teacher.memory.family, teacher.evidence.vocabulary
    fold_of_family = np.random.default_rng(seed).permutation(family.max() + 1) % folds
    for fold in range(folds):
        visible = fold_of_family[family] != fold
        model = teacher.fit(visible)
        for lesson in teacher.lessons:
            if fold_of_family[lesson.family] == fold and lesson.example.task in (
                "grow",
                "complete",
            ):
                case = lesson.case
                scores = model.score(case, visible)
                log_odds = overrule(vocabulary, case, scores.log_odds, model.known_domains)
                growth = Growth.of(case.candidates, log_odds)
                probabilities = growth.probabilities()
                chosen = best_cuts(growth, probabilities)["balanced"]
                proposed = members(vocabulary, case.candidates, chosen, case.brief.subtree)
                moves = np.where(
                    case.candidates.is_inside[:, None], scores.keep_moves, scores.entry_moves
                )
                moved = probabilities @ np.abs(moves) / probabilities.sum()
                yield HeldOut(
                    lesson,
                    log_odds,
                    probabilities,
                    proposed,
                    list(scores.features),
                    moved,
                )


def f1(proposed: Rows, true: Rows) -> float:
    return 2 * len(np.intersect1d(proposed, true, assume_unique=True)) / (len(proposed) + len(true))
