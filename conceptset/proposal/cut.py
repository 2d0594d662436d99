"""Where to cut the ranked candidates, and which concepts the set then holds."""

from typing import Literal

import numpy as np

from conceptset.arrays import Flags, Floats, Rows, among, joined
from conceptset.features.candidate.candidates import Candidates
from conceptset.proposal.growth import ENTRY_SPREAD, Growth
from conceptset.vocabulary.concepts import Vocabulary

Cut = Literal["narrow", "balanced", "broad"]

#: The share of an F score's weight that goes to recall. One half gives F1.
RECALL_WEIGHTS: dict[Cut, float] = {"narrow": 0.15, "balanced": 0.5, "broad": 0.92}
#: Below this a concept is in no cut.
LEAST_PROBABILITY = 0.02


def best_cuts(
    growth: Growth, probabilities: Floats, entry_spread: float = ENTRY_SPREAD
) -> dict[Cut, Flags]:
    """For each cut, the top of the ranking with the highest expected F score.

    The expectation is over whole sets. Summed probabilities would take a one-in-three chance of a
    large branch for a third of the branch, and add it to a small set that is more likely right.
    """
    ranked = np.argsort(-probabilities, kind="stable")
    ranked = ranked[probabilities[ranked] >= LEAST_PROBABILITY]
    weights = growth.candidates.weights.astype(np.float32)
    samples = growth.samples(entry_spread).T
    true_sizes = weights @ samples
    # No cut falls among the sure, so the sums start at the last of them.
    count = int((probabilities > 1 - LEAST_PROBABILITY).sum())
    sure, rest = np.split(ranked, [max(count - 1, 0)])
    hits = weights[sure] @ samples[sure] + np.cumsum(samples[rest] * weights[rest, None], axis=0)
    sizes = weights[sure].sum() + np.cumsum(weights[rest])[:, None]

    cuts = {}
    for cut, recall_weight in RECALL_WEIGHTS.items():
        scores = (hits / (recall_weight * true_sizes + (1 - recall_weight) * sizes)).mean(axis=1)
        count = max(count, len(sure) + int(scores.argmax()) + 1 if len(rest) else 0)
        cuts[cut] = np.bincount(ranked[:count], minlength=len(probabilities)) > 0
    return cuts


def followers(vocabulary: Vocabulary, candidates: Candidates, taken: Flags, subtree: Rows) -> Rows:
    """The concepts that were too deep to score, and are in the set with their ancestors."""
    rows, is_inside = candidates.rows, candidates.is_inside
    has_followers = candidates.weights > 1
    reached = np.bincount(candidates.lower, taken[candidates.upper], len(rows)) > 0
    if candidates.has_seeds:
        reached |= is_inside
    else:
        subtree = subtree[among(vocabulary.descendants.union(rows[has_followers & taken]), subtree)]
    added = vocabulary.descendants.union(rows[has_followers & taken & ~is_inside])
    dropped = vocabulary.descendants.union(rows[has_followers & reached & ~taken])
    found = np.concatenate([subtree, added[vocabulary.is_valid[added]]])
    return found[~among(joined([dropped, rows]), found)]
