"""The pair study of Rodriguez et al. (Columbia), repeated on a site's own library.

"High-Performing Machine Learning Models for Phenotype Development" asks how well the 21 features
tell whether two concepts share a concept set. The library gives the labels and nothing else.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from conceptset.arrays import Flags, Floats
from conceptset.features.indexes import SiteIndexes
from conceptset.features.pairs import FEATURE_GROUPS, FEATURE_NAMES
from conceptset.progress import track
from conceptset.replication.concept_pairs.scores import METRICS, RECALLS, PairMetrics, score_pairs
from conceptset.replication.concept_pairs.splits import CannotSplitError, ConceptPairs, LibraryPairs
from conceptset.training.pair_model import PAIR_MODEL_FEATURES, PairModel, pair_model_features
from conceptset.vocabulary.expression import ConceptSet, resolve

HOLD_OUTS = ("random", "phenotype-aware")
NEGATIVES = ("members", "vocabulary")
OURS, OURS_ON_21 = "conceptset", "conceptset on the 21 features"
CALIBRATION_BINS = 10
#: Feature importance is measured on about this many of a split's test pairs.
EXPLAINED_PAIRS = 300

#: The paper's best figures. Its negatives are pairs of the sets' members.
PUBLISHED = {
    "random": dict(zip(METRICS, (0.954, 0.943, 0.891, 0.980), strict=True)),
    "phenotype-aware": dict(zip(METRICS, (0.895, 0.886, 0.831, 0.978), strict=True)),
}
PUBLISHED_NOTE = (
    "The published figures are the best of Rodriguez et al. on their own private data. The "
    "patients, vocabulary and concept sets here differ, so the figures are not like for like."
)

#: Every way to choose among the four groups of features, with the features chosen.
GROUP_CHOICES = {
    " + ".join(groups): [name for group in groups for name in FEATURE_GROUPS[group]]
    for size in range(1, len(FEATURE_GROUPS) + 1)
    for groups in combinations(FEATURE_GROUPS, size)
}


@dataclass(frozen=True)
class SplitResult:
    """What one split showed."""

    training_pairs: int
    models: dict[str, PairMetrics]
    groups: dict[str, PairMetrics]
    coefficients: dict[str, Floats]
    #: Our model's feature importance, its probabilities, and their labels.
    importance: Floats
    probabilities: Floats
    labels: Flags


def pair_study(
    indexes: SiteIndexes,
    library: Sequence[ConceptSet],
    repeats: int,
    training_pairs: int,
    seed: int,
) -> dict[str, Any]:
    """Every hold-out with every kind of negative, as plain data. docs/pair-study.md defines it."""
    vocabulary = indexes.vocabulary
    pairs = LibraryPairs(
        [resolve(vocabulary, concept_set.items) for concept_set in library],
        np.flatnonzero(vocabulary.is_standard & vocabulary.is_valid),
        np.random.default_rng(seed),
    )
    experiments = []
    for negatives, hold_out in product(NEGATIVES, HOLD_OUTS):
        trials = []
        try:
            for repeat in track(range(repeats), f"Pairs: {hold_out}, negatives from {negatives}"):
                # Both kinds of negatives meet the same positives.
                random = np.random.default_rng([seed, repeat, HOLD_OUTS.index(hold_out)])
                train, test = pairs.split(hold_out, negatives, training_pairs, random)
                trials.append(_trial(indexes, train, test, int(random.integers(2**31))))
            outcome = _summarise(trials)
        except CannotSplitError as error:
            outcome = {"skipped": str(error)}
        published = PUBLISHED[hold_out] if negatives == "members" else None
        experiments.append(
            {"hold_out": hold_out, "negatives": negatives, "published": published, **outcome}
        )
    return {
        "sets": len(library),
        "concepts": pairs.members,
        "concept_share": pairs.concept_share,
        "positives": len(pairs.positives),
        "repeats": repeats,
        "note": PUBLISHED_NOTE,
        "experiments": experiments,
    }


def published_models(seed: int) -> dict[str, Any]:
    """The paper's seven models, with scikit-learn's default settings."""
    return {
        "L1 logistic regression": _l1_regression(seed),
        "L2 logistic regression": LogisticRegression(max_iter=1_000),
        "naive Bayes": GaussianNB(),
        "decision tree": DecisionTreeClassifier(random_state=seed),
        "random forest": RandomForestClassifier(random_state=seed),
        "gradient boosting": GradientBoostingClassifier(random_state=seed),
        "AdaBoost": AdaBoostClassifier(random_state=seed),
    }


def _l1_regression(seed: int) -> LogisticRegression:
    # A looser tolerance than the default, which takes far longer over near-identical features.
    return LogisticRegression(l1_ratio=1, solver="liblinear", tol=1e-3, random_state=seed)


def _trial(indexes: SiteIndexes, train: ConceptPairs, test: ConceptPairs, seed: int) -> SplitResult:
    known, unseen = (pair_model_features(indexes, p.left, p.right) for p in (train, test))
    known_21, unseen_21 = known[:, : len(FEATURE_NAMES)], unseen[:, : len(FEATURE_NAMES)]

    ours = PairModel(known, train.labels, seed)
    probabilities = ours.predict(unseen)
    predictions = {
        OURS: probabilities,
        OURS_ON_21: PairModel(known_21, train.labels, seed).predict(unseen_21),
    }

    # Most of the seven take no missing value. Zero is "no likeness" for every feature that has one.
    scaler = StandardScaler()
    known_21 = scaler.fit_transform(np.nan_to_num(known_21).astype(float))
    unseen_21 = scaler.transform(np.nan_to_num(unseen_21).astype(float))
    for name, model in published_models(seed).items():
        predictions[name] = model.fit(known_21, train.labels).predict_proba(unseen_21)[:, 1]

    groups, coefficients = {}, {}
    for choice, names in GROUP_CHOICES.items():
        columns = [FEATURE_NAMES.index(name) for name in names]
        model = _l1_regression(seed).fit(known_21[:, columns], train.labels)
        groups[choice] = score_pairs(test.labels, model.decision_function(unseen_21[:, columns]))
        coefficients[choice] = model.coef_[0]

    return SplitResult(
        training_pairs=len(known),
        models={name: score_pairs(test.labels, values) for name, values in predictions.items()},
        groups=groups,
        coefficients=coefficients,
        importance=ours.importance(unseen[:: max(1, len(unseen) // EXPLAINED_PAIRS)]),
        probabilities=probabilities,
        labels=test.labels,
    )


def _summarise(trials: list[SplitResult]) -> dict[str, Any]:
    models = {name: [trial.models[name] for trial in trials] for name in trials[0].models}
    importance = np.mean([trial.importance for trial in trials], axis=0)
    return {
        "training_pairs": round(np.mean([trial.training_pairs for trial in trials])),
        "test_pairs": round(np.mean([len(trial.labels) for trial in trials])),
        "models": {name: _spread(scores) for name, scores in models.items()},
        "wins": {metric: sum(_wins(trial, metric) for trial in trials) for metric in METRICS},
        "groups": {choice: _spread([t.groups[choice] for t in trials]) for choice in GROUP_CHOICES},
        "coefficients": {
            choice: _named(names, np.mean([t.coefficients[choice] for t in trials], axis=0))
            for choice, names in GROUP_CHOICES.items()
        },
        "precision_recall": {
            name: {
                "recall": RECALLS.tolist(),
                "precision": np.mean([each.precisions for each in scores], axis=0).tolist(),
            }
            for name, scores in models.items()
        },
        "calibration": _calibration(trials),
        "importance": _named(PAIR_MODEL_FEATURES, importance),
    }


def _named(names: Sequence[str], values: Floats) -> dict[str, float]:
    return dict(zip(names, values.tolist(), strict=True))


def _spread(scores: list[PairMetrics]) -> dict[str, dict[str, float]]:
    """Each metric's mean and standard deviation over the repeats."""
    values = {metric: np.array([each.metrics[metric] for each in scores]) for metric in METRICS}
    return {
        metric: {"mean": float(each.mean()), "deviation": float(each.std(ddof=int(len(each) > 1)))}
        for metric, each in values.items()
    }


def _wins(trial: SplitResult, metric: str) -> bool:
    """Whether our model is strictly ahead of all seven."""
    rivals = [scores for name, scores in trial.models.items() if name not in (OURS, OURS_ON_21)]
    return all(trial.models[OURS].metrics[metric] > rival.metrics[metric] for rival in rivals)


def _calibration(trials: list[SplitResult]) -> list[dict[str, float]]:
    probabilities = np.concatenate([trial.probabilities for trial in trials])
    labels = np.concatenate([trial.labels for trial in trials])
    bins = np.minimum(probabilities * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return [
        {
            "probability": float(probabilities[bins == index].mean()),
            "observed": float(labels[bins == index].mean()),
            "count": int((bins == index).sum()),
        }
        for index in np.unique(bins)
    ]
