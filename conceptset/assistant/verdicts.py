"""From a model's changes to an outline, to its verdict on every concept that the outline covers."""

from collections.abc import Iterator, Sequence

import numpy as np

from conceptset.arrays import Rows, among, joined
from conceptset.assistant.grounding import Grounder
from conceptset.assistant.outline import PromptLine
from conceptset.assistant.replies import LineChanges, Spans
from conceptset.proposal.query import Verdict
from conceptset.vocabulary.concepts import Vocabulary


class Judgement:
    """A set under correction, with the reason for each concept's latest move."""

    def __init__(self, vocabulary: Vocabulary, members: Rows, ours: Rows) -> None:
        self._vocabulary = vocabulary
        self._is_member = np.zeros(len(vocabulary), bool)
        self._is_member[members] = True
        #: Positions in `_reasons`. Nought is no verdict.
        self._reason = np.zeros(len(vocabulary), np.int16)
        self._reason[ours], self._reason[members] = 1, 2
        self._reasons = ["", "not in its reading", "in its reading", "shown, and left out"]

    @property
    def members(self) -> Rows:
        return np.flatnonzero(self._is_member)

    def correct(
        self, lines: Sequence[PromptLine], changes: Sequence[LineChanges], grounder: Grounder
    ) -> None:
        shown = joined(line.own for line in lines)
        self._reason[shown[self._reason[shown] < 2]] = 3
        named = {
            line: (accepted, change.why)
            for change in changes
            for accepted, spans in ((True, change.taken), (False, change.dropped))
            for line in _numbered(lines, spans)
        }
        moved = {line: move for line in lines if (move := _move(line, named))}
        kept = np.array(
            sorted(
                line.row
                for line in lines
                if (moved[line][0] if line in moved else line.mark != "-")
            ),
            int,
        )
        for accepting in (True, False):
            for line, (accepted, why, head) in moved.items():
                if accepted == accepting:
                    self._set(
                        line.own if accepted else self._dropped(line, head, kept), accepted, why
                    )
        for change in changes:
            for line in _numbered(lines, change.alone):
                if line.mark != "-" or line in moved:
                    self._set(line.own, False, change.why)
                self._set(np.array([line.row]), True, change.why)
            self._set(grounder.ground(change.add)[0], True, change.why)
            self._set(grounder.ground(change.remove)[0], False, change.why)

    def settle(self, members: Rows) -> None:
        """Make it just this set. What that moves follows from what lies under it."""
        self._set(np.setdiff1d(members, self.members), True, "all its codes are in")
        self._set(np.setdiff1d(self.members, members), False, "some of its codes are out")

    def verdicts(self, settled: Rows) -> Iterator[Verdict]:
        """On a whole branch where it goes one way for one reason; on nothing `settled` alone."""
        vocabulary, keys = self._vocabulary, 2 * self._reason.astype(np.int32) + self._is_member
        rows = np.flatnonzero(self._reason)
        owners, below = vocabulary.descendants.pairs(rows)
        differs = (keys[below] != keys[rows][owners]) & vocabulary.is_current(below)
        whole = rows[np.bincount(owners, differs, len(rows)) == 0]
        heads = vocabulary.tops(whole)
        singles = rows[~among(joined([vocabulary.descendants.union(heads), settled]), rows)]
        for row in np.union1d(heads, singles).tolist():
            yield Verdict(
                concept_id=vocabulary.ids.item(row),
                accepted=self._is_member.item(row),
                branch=row in heads and len(vocabulary.descendants.of(row)) > 1,
                reason=self._reasons[self._reason[row]],
            )

    def _dropped(self, line: PromptLine, head: PromptLine, kept: Rows) -> Rows:
        """A cut in a kept branch wins, as in ATLAS. Else what another line holds too stays."""
        vocabulary = self._vocabulary
        if (line is head and len(line.own) == 1) or among(
            kept, vocabulary.ancestors.of(head.row)
        ).any():
            return line.own
        return line.own[~among(vocabulary.descendants.union(kept), line.own)]

    def _set(self, rows: Rows, accepted: bool, why: str) -> None:
        rows = rows[self._is_member[rows] != accepted]
        if why not in self._reasons[1:]:
            self._reasons.append(why)
        self._is_member[rows], self._reason[rows] = accepted, self._reasons.index(why, 1)


def _numbered(lines: Sequence[PromptLine], spans: Spans) -> list[PromptLine]:
    """A number that the outline does not have chooses nothing."""
    return [
        line
        for first, last in spans
        if last <= len(lines)
        for line in lines[max(first - 1, 0) : last]
    ]


def _move(
    line: PromptLine, named: dict[PromptLine, tuple[bool, str]]
) -> tuple[bool, str, PromptLine] | None:
    """The verdict of the nearest named line at or above this one, its reason, and that line."""
    head = next((each for each in reversed([*line.above, line]) if each in named), None)
    if head is None:
        return None
    accepted, why = named[head]
    # To confirm a line's mark changes nothing under it.
    is_confirmed = head.mark == ("+" if accepted else "-")
    return None if is_confirmed and head is not line else (accepted, why, head)
