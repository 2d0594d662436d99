"""The model's view of a request, before it is put into words."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from conceptset.arrays import Rows, among
from conceptset.expansion.request import Request
from conceptset.model.anchors import Anchor, Anchors
from conceptset.model.brief import Brief, write_brief
from conceptset.model.candidates import upper_part
from conceptset.model.case import Case, open_case
from conceptset.model.decision import Answers, Decision
from conceptset.model.evidence import Evidence
from conceptset.model.overrules import overrule
from conceptset.model.set_model import Scores, SetModel


@dataclass(frozen=True)
class Judgement:
    request: Request
    case: Case
    scores: Scores
    decision: Decision
    anchor: Anchor | None
    #: The names of other library sets that have the seeds.
    rival_sets: list[str]
    #: The seeds' domains of which the model has seen no sets, and too few built by people.
    unknown_domains: list[str]
    uncalibrated_domains: list[str]


class Judge:
    def __init__(self, evidence: Evidence, folder: Path) -> None:
        self._evidence, self._vocabulary = evidence, evidence.vocabulary
        self.model = SetModel.open(folder)
        self._anchors = Anchors(evidence, folder / "anchors")

    def judge(self, request: Request) -> Judgement:
        evidence, model = self._evidence, self.model
        brief = write_brief(
            evidence, request.seeds, request.name, request.description, request.domains
        )
        anchors = self._anchors.find(brief, request.given, request.name)
        anchor = anchors[0] if anchors and anchors[0].is_meant else None
        case = open_case(evidence, brief, self._must_score(request.answers, brief, anchor))
        scores = model.score(case, np.ones(len(model.memory.family), bool))
        log_odds = overrule(self._vocabulary, case, scores.log_odds, model.known_domains, anchor)
        decision = Decision(evidence, case, log_odds, request.answers, anchor)

        domains = set(self._vocabulary.domains.of(brief.seeds))
        rivals = (each.name for each in anchors if not anchor or each.name != anchor.name)
        return Judgement(
            request,
            case,
            scores,
            decision,
            anchor,
            rival_sets=list(dict.fromkeys(rivals)),
            unknown_domains=sorted(domains.difference(model.known_domains)),
            uncalibrated_domains=sorted(domains.difference(model.calibrated_domains)),
        )

    def _must_score(self, answers: Answers, brief: Brief, anchor: Anchor | None) -> Rows:
        """Concepts that are candidates whether or not a source finds them."""
        vocabulary = self._vocabulary
        added = answers.accepted[~among(brief.subtree, answers.accepted)]
        relatives = np.append(vocabulary.descendants.union(added), vocabulary.parents.union(added))
        relatives = relatives[vocabulary.is_standard[relatives] & vocabulary.is_valid[relatives]]
        groups = [answers.accepted, answers.rejected, relatives]
        if anchor:
            groups.append(anchor.members)
        return np.concatenate([upper_part(self._evidence, rows) for rows in groups])
