"""The published study's experiments, on a sample of labelled variables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from conceptset.arrays import Flags
from conceptset.errors import InputError
from conceptset.progress import track
from conceptset.replication.variable_pairs.assignment import (
    Assignment,
    PairModel,
    Rule,
    assign,
    class_scores,
)
from conceptset.replication.variable_pairs.disagreement import MATCH
from conceptset.replication.variable_pairs.pair_models import StringSimilarity, WeightedJaccard
from conceptset.replication.variable_pairs.triage import Triage, VariablePairs, triage
from conceptset.variables.glossary import Glossary, expand
from conceptset.variables.task import Example, balanced_sample

PAIRS_A_ROUND = 280
MIN_SAMPLE = 30


def run_experiments(
    examples: Sequence[Example], glossary: Glossary, size: int, rounds: int, seed: int
) -> dict[str, Any]:
    """Precision, recall and F by experiment; how many SurePairs are right; F by round."""
    random = np.random.default_rng(seed)
    examples = [example for example in examples if example.label]
    sample = [examples[row] for row in random.permutation(balanced_sample(examples, size, random))]
    names, classes = np.unique([example.label for example in sample], return_inverse=True)
    if len(sample) < MIN_SAMPLE or not 1 < len(names) < len(sample):
        raise InputError(
            f"The experiments need {MIN_SAMPLE} different variables in two or more classes, "
            "some of which share one. Label more of them."
        )
    variables = [example.variable for example in sample]
    everyone = Assignment.known(np.arange(len(sample)), classes)
    trial = _Trial(
        everyone, WeightedJaccard(variables), WeightedJaccard(expand(variables, glossary))
    )
    by_pair = trial.by_pair(StringSimilarity(variables), random)
    by_variable, sure_pairs = trial.by_variable()
    orders = track(["decreasing", "increasing", "random"], "Learning curves", 3)
    return {
        "variables": len(sample),
        "classes": len(names),
        "seed": seed,
        "experiments": by_pair | by_variable,
        "sure_pairs": sure_pairs,
        "curves": {order: trial.curve(order, rounds, random) for order in orders},
    }


def one_step(matches: Flags) -> Flags:
    """Also match two items that both match a third."""
    links = matches.astype(np.float32)
    return matches | (links @ links > 0)


def closure(matches: Flags) -> Flags:
    groups = connected_components(matches, directed=False)[1]
    return groups[:, None] == groups


def pair_scores(predicted: Flags, actual: Flags) -> dict[str, float]:
    """Precision, recall and F of the matching pairs; 0 where there is nothing to divide by."""
    right, given, wanted = int((predicted & actual).sum()), int(predicted.sum()), int(actual.sum())
    return {
        "precision": round(right / max(given, 1), 3),
        "recall": round(right / max(wanted, 1), 3),
        "f": round(2 * right / max(given + wanted, 1), 3),
    }


@dataclass(frozen=True)
class _Trial:
    #: In random order, with their true classes.
    everyone: Assignment
    plain: WeightedJaccard
    expanded: WeightedJaccard

    def by_pair(self, strings: StringSimilarity, random: np.random.Generator) -> dict[str, Any]:
        """Half of all pairs are trained on. Inference also uses their known labels."""
        pairs = VariablePairs.among(self.everyone)
        train, test = map(pairs.take, np.array_split(random.permutation(len(pairs)), 2))

        def matches(features: StringSimilarity | WeightedJaccard) -> Flags:
            found = self._matches(features.fit(train))
            found[train.left, train.right] = found[train.right, train.left] = train.matches
            return found

        plain, expanded = matches(self.plain), matches(self.expanded)
        predictions = {
            "string similarity": matches(strings),
            "weighted Jaccard": plain,
            "with dictionary": expanded,
            "with transitivity": one_step(plain),
            "with both": one_step(expanded),
            "with dictionary and full closure": closure(expanded),
        }
        return {f"by pair: {name}": _tested(found, test) for name, found in predictions.items()}

    def by_variable(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Two thirds of the variables are labelled. Only pairs of the rest become SurePairs."""
        first, second, unlabelled = np.array_split(self.everyone.items, 3)
        labelled, hidden = map(self.everyone.take, (np.append(first, second), unlabelled))
        train, among = VariablePairs.among(labelled), VariablePairs.among(hidden)
        between = VariablePairs.between(labelled, hidden)
        model = self.expanded.fit(train)
        matches, without = self._matches(model), self._matches(self.plain.fit(train))
        results = {
            "by variable: without dictionary": _tested(without, between + among),
            "by variable: with dictionary": _tested(matches, between + among),
            "labelled-unlabelled: no SurePairs": _tested(matches, between),
        }
        rules: list[Rule] = ["gm", "mp"]
        sure = {rule.upper(): self._triage(model, hidden, labelled, rule).sure for rule in rules}
        added = {f"SurePairs by {rule}": pairs for rule, pairs in sure.items()}
        by_model = VariablePairs(among.left, among.right, matches[among.left, among.right])
        drawn = np.random.default_rng(0).permutation(len(among))[: len(sure["MP"])]
        added["as many by H alone"] = by_model.take(drawn)
        for name, pairs in added.items():
            retrained = self._matches(self.expanded.fit(train + pairs))
            results[f"labelled-unlabelled: {name}"] = _tested(retrained, between)
        return results, {name: self._audit(pairs) for name, pairs in added.items()}

    def curve(self, order: str, rounds: int, random: np.random.Generator) -> list[float]:
        """A third of the variables is labelled, a third is asked about, a third is tested on."""
        labelled, pool, held_out = map(self.everyone.take, np.array_split(self.everyone.items, 3))
        known, test = VariablePairs.among(labelled), VariablePairs.between(labelled, held_out)
        model, size = self.expanded.fit(known), len(self.everyone.items)
        answered, values = np.zeros((size, size), bool), []
        for number in range(rounds + 1):
            sorted_pairs = self._triage(model, pool, labelled, "mp")
            sure, queue = (
                pairs.take(~answered[pairs.left, pairs.right])
                for pairs in (sorted_pairs.sure, sorted_pairs.queue)
            )
            ranks = np.arange(len(queue))
            turns = {"decreasing": ranks, "increasing": ranks[::-1]}.get(order)
            turns = random.permutation(ranks) if turns is None else turns
            asked = queue.take(turns[: PAIRS_A_ROUND if number else 0])
            answered[asked.left, asked.right] = True
            known += VariablePairs(asked.left, asked.right, self._truth(asked))
            model = self.expanded.fit(known + sure)
            values.append(_tested(self._matches(model), test)["f"])
        return values

    def _triage(
        self, model: PairModel, hidden: Assignment, labelled: Assignment, rule: Rule
    ) -> Triage:
        scores = class_scores(model, hidden.items, labelled, self.everyone.classes.max() + 1, rule)
        return triage(model, assign(hidden.items, scores))

    def _matches(self, model: PairModel) -> Flags:
        return model(self.everyone.items, self.everyone.items) >= MATCH

    def _truth(self, pairs: VariablePairs) -> Flags:
        return self.everyone.classes[pairs.left] == self.everyone.classes[pairs.right]

    def _audit(self, pairs: VariablePairs) -> dict[str, int]:
        right = pairs.matches == self._truth(pairs)
        return {
            "pairs": len(pairs),
            "right": int(right.sum()),
            "matches": int(pairs.matches.sum()),
            "matches_right": int(right[pairs.matches].sum()),
        }


def _tested(matches: Flags, test: VariablePairs) -> dict[str, float]:
    return pair_scores(matches[test.left, test.right], test.matches)
