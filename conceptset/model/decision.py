"""From the forests' log odds and a reviewer's answers to probabilities, sets and questions.

The server, the nightly check and the evaluation all decide here, so what is measured is served.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from conceptset.arrays import Flags, Floats, Rows, among, distinct
from conceptset.model.anchors import Anchor
from conceptset.model.case import Case
from conceptset.model.cut import Cut, best_cuts, members
from conceptset.model.evidence import Evidence
from conceptset.model.exclusions import ruled_out
from conceptset.model.growth import Growth
from conceptset.model.look_alikes import look_alike_shifts


def _no_rows() -> Rows:
    return np.empty(0, int)


@dataclass(frozen=True)
class Answers:
    #: What must be in the set and what must not: the seeds, a draft and the answers.
    included: Rows = field(default_factory=_no_rows)
    excluded: Rows = field(default_factory=_no_rows)
    #: Those of them that a person has looked at, and that so tell on other concepts.
    accepted: Rows = field(default_factory=_no_rows)
    rejected: Rows = field(default_factory=_no_rows)


class Decision:
    """Arrays align with `case.candidates`."""

    def __init__(
        self,
        evidence: Evidence,
        case: Case,
        log_odds: Floats,
        answers: Answers,
        anchor: Anchor | None = None,
    ) -> None:
        self._vocabulary, self._case = evidence.vocabulary, case
        self._answers, self._anchor = answers, anchor
        candidates, rows = case.candidates, case.candidates.rows
        seen = among(answers.accepted, rows), among(answers.rejected, rows)
        is_in, is_out = among(answers.included, rows), among(answers.excluded, rows)

        #: How far the answers about look-alikes moved the log odds.
        self.shifts = look_alike_shifts(evidence, case, log_odds, *seen)
        growth = Growth.of(candidates, log_odds + self.shifts[:, None])
        self.growth = growth.given(*seen).fixed(is_in, is_out)
        self.probabilities = self.growth.probabilities()
        self.chosen = best_cuts(self.growth, self.probabilities)
        #: Whether the candidate is still to be decided: neither a seed, nor drafted, nor answered.
        self.is_open: Flags = ~(is_in | is_out | candidates.is_seed)
        # A set that is named for a subtype takes the seed's other descendants as often as not.
        if anchor is None:
            self.chosen["narrow"] &= ~(case.is_beside_subtype & self.is_open)

    @cached_property
    def sets(self) -> dict[Cut, Rows]:
        """The whole set at each cut, with the concepts that were too deep to score."""
        sets, rows, start = {}, self._answers.included, self._start()
        # The cuts are often the same, and a set may have half a million members.
        for key, flags in {flags.tobytes(): flags for flags in self.chosen.values()}.items():
            # Each holds the narrower one, even where a follower has parents on both sides.
            found = members(self._vocabulary, self._case.candidates, flags, start)
            rows = distinct(np.append(rows, found))
            sets[key] = rows[~among(self._answers.excluded, rows)]
        return {cut: sets[flags.tobytes()] for cut, flags in self.chosen.items()}

    def _start(self) -> Rows:
        """The library's set or the subtree, less the unscored concepts that the title rules out."""
        vocabulary, brief, anchor = self._vocabulary, self._case.brief, self._anchor
        start = anchor.members if anchor else brief.subtree
        if not brief.title.ruled_out or (anchor and not anchor.is_amended):
            return start
        is_scored = among(self._case.candidates.rows, start)
        followers = start[~is_scored]
        is_barred = ruled_out(vocabulary, brief.title, brief.seed_names, followers)
        barred = vocabulary.descendants.union(followers[is_barred])
        return start[is_scored | ~among(barred, start)]
