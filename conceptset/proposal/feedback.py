"""How a reviewer's answers move the concepts that were not asked about."""

import numpy as np

from conceptset.arrays import Flags, Floats, Ints
from conceptset.features.indexes import SiteIndexes
from conceptset.odds import expit, logit
from conceptset.proposal.growth import Growth
from conceptset.proposal.pool import CandidatePool

#: Variances of the model's error in log odds: the part that a whole side of the subtree shares,
#: the parts that like names and siblings share, and the part that is each concept's own.
SIDE, MEANING, TERMS, SIBLINGS, OWN = 2.0, 4.0, 1.0, 3.0, 1.0
#: Two names share a third of their error at this distance in cosine.
MEANING_REACH = 0.3
#: Of more answers than this, the most surprising ones are generalised. All are obeyed.
MAX_GENERALISED = 200
#: The most that answers about other concepts add to a leaf's log odds.
MAX_RISE = 5.0


def look_alike_shifts(
    indexes: SiteIndexes,
    pool: CandidatePool,
    log_odds: Floats,
    is_accepted: Flags,
    is_rejected: Flags,
) -> Floats:
    """How far each candidate's log odds move towards the surprising answers that it resembles."""
    answered = np.flatnonzero((is_accepted | is_rejected) & ~pool.candidates.is_given)
    if not len(answered):
        return np.zeros(len(log_odds))
    growth = Growth.of(pool.candidates, log_odds)
    # What an answer says beyond what the answers above it already explain.
    expected = (growth.given(is_accepted, is_rejected).parent_states() * growth.chances).sum(axis=1)
    surprise = np.abs(is_accepted - expected)[answered]
    answered = answered[np.argsort(-surprise, kind="stable")[:MAX_GENERALISED]]
    covariance = _covariance(indexes, pool, answered)
    before = logit(np.clip(expected[answered], 1e-4, 1 - 1e-4))
    among_answered = covariance[answered] + OWN * np.eye(len(answered))
    shifts = covariance @ _residuals(among_answered, before, is_accepted[answered])
    # Many small additions are no sign that a large branch is wanted.
    return np.minimum(shifts, np.maximum(MAX_RISE - np.log(pool.feature("branch_size")) / 2, 0))


def _covariance(indexes: SiteIndexes, pool: CandidatePool, answered: Ints) -> Floats:
    candidates, names = pool.candidates, indexes.names
    size = len(candidates)
    owners, terms = names.terms.name_terms(candidates.rows)
    # The terms that the name or the seeds have are shared by members and others alike.
    phrases = pool.reading.name, *pool.reading.parts, *pool.reading.seed_names
    telling = ~np.isin(terms, np.concatenate([phrase.ids for phrase in phrases]))
    owners, terms = owners[telling], terms[telling]
    covariance = SIDE + TERMS * _cosines(owners, terms, names.terms.idf[terms], size, answered)
    children, parents = indexes.vocabulary.parents.pairs(candidates.rows)
    covariance += SIBLINGS * _cosines(children, parents, np.ones(len(parents)), size, answered)
    if names.meaning is not None:
        vectors = names.meaning.vectors(candidates.rows, unknown=0)
        covariance += MEANING * np.exp((vectors @ vectors[answered].T - 1) / MEANING_REACH)
    return covariance * (candidates.is_inside[:, None] == candidates.is_inside[answered])


def _cosines(owners: Ints, keys: Ints, weights: Floats, size: int, chosen: Ints) -> Floats:
    """Cosines between every owner's weighted keys and those of the chosen owners."""
    weights = weights / np.sqrt(np.bincount(owners, weights**2, size))[owners]
    shared = np.isin(keys, keys[np.isin(owners, chosen)])
    used, columns = np.unique(keys[shared], return_inverse=True)
    matrix = np.zeros((size, len(used)))
    matrix[owners[shared], columns] = weights[shared]
    return matrix @ matrix[chosen].T


def _residuals(covariance: Floats, log_odds: Floats, answers: Flags) -> Floats:
    """The answers' residuals at the mode of a Gaussian process over the model's errors."""
    errors = np.zeros(len(answers))
    for _ in range(20):
        expected = expit(log_odds + errors)
        curvature = expected * (1 - expected)
        gradient = covariance @ (answers - expected) - errors
        step = np.linalg.solve(np.eye(len(answers)) + covariance * curvature, gradient)
        errors += step / max(np.abs(step).max(initial=0), 1)  # Newton's full step overshoots.
    return answers - expit(log_odds + errors)
