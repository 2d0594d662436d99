"""The candidates as an answer lists them: best first, each with its reasons."""

from collections.abc import Iterator

import numpy as np

from conceptset.arrays import ABSENT, Flags, Ints, among
from conceptset.expansion.graph import routes
from conceptset.expansion.judge import Judgement
from conceptset.expansion.reasons import Reasons
from conceptset.expansion.schema import Candidate
from conceptset.model.evidence import Evidence
from conceptset.model.memory import Memory

RANKED_OUTSIDERS = 200


def rank(
    evidence: Evidence, memory: Memory, judged: Judgement, chosen: Flags, questions: Ints
) -> list[Candidate]:
    """The seeds' subtree, the members of any cut, the questions and the best outsiders."""
    candidates, decision, vocabulary = judged.case.candidates, judged.decision, evidence.vocabulary
    ranked = np.argsort(-decision.probabilities, kind="stable")
    is_shown = candidates.is_inside | decision.chosen["broad"] | ~decision.is_open
    is_shown[ranked[~candidates.is_inside[ranked]][:RANKED_OUTSIDERS]] = is_shown[questions] = True

    rows, names = candidates.rows, vocabulary.names(candidates.rows)
    before = routes(evidence, judged.case, decision.growth, is_shown)
    reasons = Reasons(evidence, memory, judged, names, before, chosen)
    settled_by = {
        position: [reason]
        for flags, reason in _settlements(judged, chosen)
        for position in np.flatnonzero(flags).tolist()
    }
    ids, domains = vocabulary.ids[rows].tolist(), vocabulary.domains.of(rows)
    records, probabilities = evidence.counts.records[rows].tolist(), decision.probabilities.tolist()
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
            reasons=settled_by.get(at) or reasons.of(at),
        )
        for at in ranked[is_shown[ranked]].tolist()
    ]


def _settlements(judged: Judgement, chosen: Flags) -> Iterator[tuple[Flags, str]]:
    """Reasons that take the place of the model's. Of two for one concept, the later holds."""
    answers, candidates = judged.request.answers, judged.case.candidates
    if anchor := judged.anchor:
        is_member = among(anchor.members, candidates.rows)
        yield is_member & chosen, f'in the library set "{anchor.name}"'
        yield (
            candidates.is_inside & ~is_member & ~chosen,
            f'left out of the library set "{anchor.name}"',
        )
    yield among(answers.included, candidates.rows), "you included it"
    yield candidates.is_seed, "seed"
    yield among(answers.excluded, candidates.rows), "you excluded it"
