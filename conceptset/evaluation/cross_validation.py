"""Proposal quality on a library, by cross-validation over its families, beside the baselines."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from conceptset.arrays import Flags, Floats, Rows, among
from conceptset.errors import InputError
from conceptset.evaluation import metrics
from conceptset.evaluation.baselines import baselines
from conceptset.evaluation.review_curves import CHECKPOINTS, review_curves
from conceptset.model.evidence import Evidence
from conceptset.model.examples import resolve_set
from conceptset.model.fitting import Lesson, Teacher
from conceptset.model.held_out import HeldOut, f1, hold_out
from conceptset.model.training import coverage
from conceptset.vocabulary.expression import ConceptSet

OURS = "conceptset"


@dataclass(frozen=True)
class Outcome:
    """One method's answer to one query."""

    f1: float
    #: Which of the concepts that it ranked outside the subtree are members, and how many are.
    hits: Flags
    wanted: int

    @classmethod
    def of(cls, lesson: Lesson, proposed: Rows, ranking: Rows) -> "Outcome":
        true = lesson.example.truth.members
        wanted = int((~among(lesson.case.brief.subtree, true)).sum())
        return cls(f1(proposed, true), among(true, ranking), wanted)


def cross_validate(
    evidence: Evidence, library: Sequence[ConceptSet], folds: int = 5, seed: int = 0
) -> dict[str, Any]:
    resolved = [resolve_set(evidence, concept_set) for concept_set in library]
    teacher = Teacher(evidence, resolved, seed)
    if teacher.families < folds:
        raise InputError(
            f"The library has {teacher.families} distinct phenotypes, and {folds} folds need at "
            f"least {folds}. Refresh with a larger --library."
        )
    results = list(hold_out(teacher, folds, seed))
    return summarise(evidence, results, seed) | {
        "folds": folds,
        "families": teacher.families,
        "sets": len(teacher.sets),
        "coverage": coverage(library, resolved),
    }


def summarise(evidence: Evidence, results: Sequence[HeldOut], seed: int) -> dict[str, Any]:
    outcomes: dict[str, list[Outcome]] = {OURS: []}
    bins = []
    for result in results:
        ranking, probabilities = _outsiders(result)
        outcomes[OURS].append(outcome := Outcome.of(result.lesson, result.members, ranking))
        bins.append(metrics.calibration_bins(probabilities, outcome.hits))
    lessons = [result.lesson for result in results]
    for method, rank in baselines(evidence).items():
        briefs = [lesson.case.brief for lesson in lessons]
        outcomes[method] = [
            Outcome.of(lesson, brief.subtree, rank(brief))
            for lesson, brief in zip(lessons, briefs, strict=True)
        ]

    tasks = np.array([lesson.example.task for lesson in lessons])
    is_intact = np.array([lesson.example.truth.coverage == 1 for lesson in lessons])
    groups = {"grow": tasks == "grow", "complete": tasks == "complete"}
    if not is_intact.all():
        groups["grow, intact sets"] = groups["grow"] & is_intact
    weights = metrics.resample_families(np.array([lesson.family for lesson in lessons]), seed)
    is_reviewed = groups["grow"] & [o.f1 < metrics.EASY_F1 for o in outcomes["descendants"]]
    counts, expected, observed = np.sum(bins, axis=0)
    return {
        "tasks": {
            name: _task(outcomes, np.array(bins), weights * chosen)
            for name, chosen in groups.items()
            if chosen.any()
        },
        "precision_recall": {
            method: _precision_recall(found)
            for method, found in outcomes.items()
            if method != "descendants"
        },
        "calibration": [
            {
                "probability": expected[i] / counts[i],
                "observed": observed[i] / counts[i],
                "count": int(counts[i]),
            }
            for i in np.flatnonzero(counts)
        ],
        "importance": _importance(results),
        "review": {
            order: {
                f"after {answers}": metrics.mean_interval(scores, weights[:, is_reviewed])
                for answers, scores in zip(CHECKPOINTS, curves.T, strict=True)
            }
            for order, curves in review_curves(
                evidence, list(compress(results, is_reviewed)), seed
            ).items()
        },
    }


def _outsiders(result: HeldOut) -> tuple[Rows, Floats]:
    candidates = result.lesson.case.candidates
    ranked = np.argsort(-result.probabilities, kind="stable")
    ranked = ranked[~candidates.is_inside[ranked]][: metrics.RANKING_DEPTH]
    return candidates.rows[ranked], result.probabilities[ranked]


def _task(outcomes: dict[str, list[Outcome]], bins: Floats, weights: Floats) -> dict[str, Any]:
    scores = {method: np.array([o.f1 for o in found]) for method, found in outcomes.items()}
    is_hard = scores["descendants"] < metrics.EASY_F1
    methods = {}
    for method, found in outcomes.items():
        columns = {
            "f1": scores[method],
            "f1_easy": np.where(is_hard, np.nan, scores[method]),
            "f1_hard": np.where(is_hard, scores[method], np.nan),
            "beyond_map": [
                metrics.average_precision(o.hits, o.wanted) if o.wanted else np.nan for o in found
            ],
            "beyond_r20": [
                metrics.early_recall(o.hits, o.wanted) if o.wanted else np.nan for o in found
            ],
        }
        figures = {name: metrics.mean_interval(values, weights) for name, values in columns.items()}  # type: ignore[arg-type]
        methods[method] = figures | {"calibration": None}
    methods[OURS]["calibration"] = metrics.interval(
        metrics.calibration_error(np.tensordot(weights, bins, 1))
    )
    gains = np.where(is_hard, scores[OURS] - scores["descendants"], np.nan)
    return {
        "queries": int(weights[0].sum()),
        "hard": int(weights[0] @ is_hard),
        "methods": methods,
        "f1_hard_gain": metrics.mean_interval(gains, weights),
    }


def _precision_recall(found: list[Outcome]) -> dict[str, list[float]]:
    """Means at each depth of the ranking, over the queries with members outside the subtree."""
    found = [outcome for outcome in found if outcome.wanted]
    if not found:
        return {"recall": [], "precision": []}
    depth = metrics.RANKING_DEPTH
    hits = np.cumsum([np.pad(o.hits, (0, depth - len(o.hits))) for o in found], axis=1)
    recall = hits / np.array([[outcome.wanted] for outcome in found])
    precision = hits / np.arange(1, depth + 1)
    return {
        "recall": recall.mean(axis=0).round(4).tolist(),
        "precision": precision.mean(axis=0).round(4).tolist(),
    }


def _importance(results: Sequence[HeldOut]) -> dict[str, float]:
    """Each feature's share of all that moved the held-out log odds, largest first."""
    total = np.sum([list(result.moved.values()) for result in results], axis=0)
    names = list(results[0].moved)
    return {names[i]: round(float(total[i] / (total.sum() or 1)), 4) for i in np.argsort(-total)}
