"""The model's view of a request, before it is put into words."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from conceptset.arrays import Flags, Floats, Rows, among, distinct
from conceptset.expansion.answers import look_alike_shifts
from conceptset.expansion.request import Request
from conceptset.model.anchors import Anchor, Anchors
from conceptset.model.brief import Brief, write_brief
from conceptset.model.candidates import upper_part
from conceptset.model.case import Case, open_case
from conceptset.model.cut import Cut, best_cuts, members
from conceptset.model.evidence import Evidence
from conceptset.model.exclusions import ruled_out
from conceptset.model.growth import Growth
from conceptset.model.overrules import overrule
from conceptset.model.set_model import Scores, SetModel


@dataclass(frozen=True)
class Judgement:
    """Arrays align with `case.candidates`."""

    request: Request
    case: Case
    anchor: Anchor | None
    #: The names of the other library sets that the seeds anchor.
    rival_sets: list[str]
    scores: Scores
    #: How far the answers about look-alikes moved the log odds.
    shifts: Floats
    growth: Growth
    probabilities: Floats
    #: Whether the candidate is still to be decided: neither a seed, nor drafted, nor answered.
    is_open: Flags
    chosen: dict[Cut, Flags]
    #: The whole set at each cut, with the concepts that were too deep to score.
    sets: dict[Cut, Rows]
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
        case = open_case(evidence, brief, self._must_score(request, brief, anchor))
        candidates, rows = case.candidates, case.candidates.rows
        scores = model.score(case, np.ones(len(model.memory.family), bool))

        domains = set(self._vocabulary.domains.of(brief.seeds))
        log_odds = overrule(self._vocabulary, case, scores.log_odds, model.known_domains, anchor)
        answers = among(request.accepted, rows), among(request.rejected, rows)
        is_in, is_out = among(request.included, rows), among(request.excluded, rows)
        shifts = look_alike_shifts(evidence, case, log_odds, *answers)
        growth = (
            Growth.of(candidates, log_odds + shifts[:, None]).given(*answers).fixed(is_in, is_out)
        )
        probabilities = growth.probabilities()
        chosen = best_cuts(growth, probabilities)
        return Judgement(
            request=request,
            case=case,
            anchor=anchor,
            rival_sets=list(
                dict.fromkeys(
                    each.name for each in anchors if not anchor or each.name != anchor.name
                )
            ),
            scores=scores,
            shifts=shifts,
            growth=growth,
            probabilities=probabilities,
            is_open=~(is_in | is_out),
            chosen=chosen,
            sets=self._sets(request, case, anchor, chosen),
            unknown_domains=sorted(domains.difference(model.known_domains)),
            uncalibrated_domains=sorted(domains.difference(model.calibrated_domains)),
        )

    def _must_score(self, request: Request, brief: Brief, anchor: Anchor | None) -> Rows:
        """Concepts that are candidates whether or not a source finds them."""
        vocabulary = self._vocabulary
        added = request.accepted[~among(brief.subtree, request.accepted)]
        relatives = np.append(vocabulary.descendants.union(added), vocabulary.parents.union(added))
        relatives = relatives[vocabulary.is_standard[relatives] & vocabulary.is_valid[relatives]]
        groups = [
            request.accepted,
            request.rejected,
            relatives,
            *([anchor.members] if anchor else []),
        ]
        return np.concatenate([upper_part(self._evidence, rows) for rows in groups])

    def _sets(
        self, request: Request, case: Case, anchor: Anchor | None, chosen: dict[Cut, Flags]
    ) -> dict[Cut, Rows]:
        sets, rows = {}, request.included
        start = anchor.members if anchor else case.brief.subtree
        if anchor is None or anchor.is_amended:
            # Those that were scored are settled by the cut; this is for the followers.
            followers = start[~among(case.candidates.rows, start)]
            barred = followers[ruled_out(self._vocabulary, case.brief, followers)]
            barred = self._vocabulary.descendants.union(barred)
            start = start[~among(barred, start) | among(case.candidates.rows, start)]
        # The cuts are often the same, and a set may have half a million members.
        for key, flags in {flags.tobytes(): flags for flags in chosen.values()}.items():
            # Each holds the narrower one, even where a follower has parents on both sides.
            rows = distinct(
                np.append(rows, members(self._vocabulary, case.candidates, flags, start))
            )
            sets[key] = rows[~among(request.excluded, rows)]
        return {cut: sets[flags.tobytes()] for cut, flags in chosen.items()}
