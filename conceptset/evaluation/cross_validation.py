"""Proposal quality on a library, by cross-validation over its families, beside the baselines."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from conceptset.arrays import NO_ROWS, Flags, Floats, Rows, among
from conceptset.errors import InputError
from conceptset.evaluation import metrics
from conceptset.evaluation.baselines import baselines
from conceptset.evaluation.review_curves import CHECKPOINTS, ORDERS, review_curves
from conceptset.features.indexes import SiteIndexes
from conceptset.features.table import DIRECTIONS
from conceptset.progress import track
from conceptset.store.snapshot import Parts
from conceptset.training.examples import SetExample, resolve_library
from conceptset.training.folds import HeldOut, f1, hold_out
from conceptset.training.nightly import coverage, usable
from conceptset.training.trainer import Prior, Trainer

OURS = "conceptset"
SCORED_TASKS = ("grow", "name", "complete")


@dataclass(frozen=True)
class Outcome:
    """One method's answer to one query."""

    f1: float
    #: Which of the concepts that it ranked outside the subtree are members, and how many are.
    hits: Flags
    wanted: int

    @classmethod
    def of(cls, result: HeldOut, proposed: Rows, ranking: Rows) -> "Outcome":
        true = result.example.truth.members
        return cls(
            f1(proposed, true), among(true, ranking), int((~among(result.subtree, true)).sum())
        )


@dataclass(frozen=True)
class Scored:
    """What is kept of one held-out query."""

    example: SetExample
    family: int
    outcomes: dict[str, Outcome]
    bins: Floats
    #: How far each feature moved the log odds of the likelier candidates.
    moved: Floats
    #: For a hard query from one seed: its F1 at each checkpoint, by order of questions.
    reviewed: dict[str, Floats]


def cross_validate(site: Parts, folds: int = 5, seed: int = 0) -> dict[str, Any]:
    indexes, resolved = site.indexes, resolve_library(site.vocabulary, site.usage, site.library)
    sets = usable(resolved)
    if (families := len(np.unique(indexes.library.family))) < folds:
        raise InputError(
            f"The library has {families} distinct phenotypes, and {folds} folds need at "
            f"least {folds}. Refresh with a larger --library."
        )
    trainer = Trainer(indexes, sets, Prior.open(), seed)
    queries = [each for each in trainer.queries if each.example.task in SCORED_TASKS]
    results = track(hold_out(trainer, queries, folds, seed), "Cross-validating", len(queries))
    return summarise([_score(indexes, result, seed) for result in results], seed) | {
        "folds": folds,
        "families": families,
        "sets": len(sets),
        "coverage": coverage(site.library, resolved),
    }


def _score(indexes: SiteIndexes, result: HeldOut, seed: int) -> Scored:
    decision, ranking = result.decision, NO_ROWS
    probabilities: Floats = np.empty(0)
    moved, reviewed = np.zeros(len(DIRECTIONS)), {}
    if decision:
        candidates, scores = decision.pool.candidates, decision.scores
        ranked = np.argsort(-decision.probabilities, kind="stable")
        ranked = ranked[~among(result.subtree, candidates.rows[ranked])][: metrics.RANKING_DEPTH]
        ranking, probabilities = candidates.rows[ranked], decision.probabilities[ranked]
        is_kept = candidates.is_inside & ~candidates.is_seed
        moves = np.abs(scores.moves(decision.pool, np.arange(len(is_kept)), is_kept))
        moved = decision.probabilities @ moves / decision.probabilities.sum()
    outcomes = {OURS: Outcome.of(result, result.members, ranking)}
    for method, rank in baselines(indexes).items():
        found = rank(decision.pool.reading, result.subtree) if decision else NO_ROWS
        outcomes[method] = Outcome.of(result, result.subtree, found)
    if result.example.task == "grow" and outcomes["descendants"].f1 < metrics.EASY_F1:
        reviewed = review_curves(indexes, result, seed)
    bins = metrics.calibration_bins(probabilities, outcomes[OURS].hits)
    return Scored(result.example, result.family, outcomes, bins, moved, reviewed)


def summarise(results: Sequence[Scored], seed: int) -> dict[str, Any]:
    outcomes = {
        method: [each.outcomes[method] for each in results] for method in results[0].outcomes
    }
    bins = [each.bins for each in results]
    tasks = np.array([each.example.task for each in results])
    is_intact = np.array([each.example.truth.coverage == 1 for each in results])
    groups = {task: tasks == task for task in SCORED_TASKS}
    if not is_intact.all():
        groups["grow, intact sets"] = groups["grow"] & is_intact
    weights = metrics.resample_families(np.array([each.family for each in results]), seed)
    is_reviewed = [bool(each.reviewed) for each in results]
    reviews = [each.reviewed for each in results if each.reviewed]
    counts, expected, observed = np.sum(bins, axis=0)
    return {
        "tasks": {
            name: _task(outcomes, np.array(bins), weights * chosen)
            for name, chosen in groups.items()
            if chosen.any()
        },
        "precision_recall": {
            method: _precision_recall(list(compress(found, tasks != "name")))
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
                for answers, *scores in zip(
                    CHECKPOINTS, *(each[order] for each in reviews), strict=True
                )
            }
            for order in ORDERS
        },
    }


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


def _importance(results: Sequence[Scored]) -> dict[str, float]:
    """Each feature's share of all that moved the held-out log odds, largest first."""
    total, names = np.sum([each.moved for each in results], axis=0), list(DIRECTIONS)
    return {names[i]: round(float(total[i] / (total.sum() or 1)), 4) for i in np.argsort(-total)}
