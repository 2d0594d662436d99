"""The candidates as an answer lists them: best first, each with its reasons."""

import numpy as np

from conceptset.arrays import ABSENT, Flags, Ints
from conceptset.features.indexes import SiteIndexes
from conceptset.proposal.decision import Decision
from conceptset.proposal.query import Candidate
from conceptset.proposal.reasons import Reasons
from conceptset.proposal.routes import routes

RANKED_OUTSIDERS = 200


def rank(
    indexes: SiteIndexes, decision: Decision, chosen: Flags, questions: Ints, explains: bool
) -> list[Candidate]:
    """The seeds' subtree, the members of any cut, the questions and the best outsiders."""
    candidates, vocabulary = decision.pool.candidates, indexes.vocabulary
    ranked = np.argsort(-decision.probabilities, kind="stable")
    is_shown = candidates.is_inside | decision.taken["broad"] | decision.is_settled
    is_shown[ranked[~candidates.is_inside[ranked]][:RANKED_OUTSIDERS]] = is_shown[questions] = True

    rows, names = candidates.rows, vocabulary.names(candidates.rows)
    before, reasons = np.full(len(rows), ABSENT), None
    if explains:
        before = routes(indexes, decision.pool, decision.growth, is_shown)
        reasons = Reasons(indexes, decision, names, before, chosen, is_shown)
    ids, domains = vocabulary.ids[rows].tolist(), vocabulary.domains.of(rows)
    records, probabilities = indexes.counts.records[rows].tolist(), decision.probabilities.tolist()
    return [
        Candidate(
            concept_id=ids[at],
            name=names[at],
            domain=domains[at],
            probability=float(f"{probabilities[at]:.4g}"),
            member=chosen.item(at),
            descendant=candidates.is_inside.item(at),
            records=records[at] or None,
            via=None if before.item(at) == ABSENT else ids[before.item(at)],
            reasons=reasons.of(at) if reasons else [],
        )
        for at in ranked[is_shown[ranked]].tolist()
    ]
