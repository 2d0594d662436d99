"""A proposal laid out for a person: as a hierarchy, and as the branches that make it up."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from conceptset.arrays import ABSENT, Flags, Ints, Rows, among, distinct, positions_in
from conceptset.expansion.proposer import Proposer
from conceptset.expansion.schema import Cut, CutSummary, Proposal
from conceptset.expansion.work import Work, query_of
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.concepts import Vocabulary

#: Past this many lines, only those with most records are shown. The expression stays whole.
MAX_LINES = 50_000
#: The graph also shows this many of the closest concepts that were not taken.
CONSIDERED = 5

#: Under a seed; a member from elsewhere; considered and not taken.
Section = Literal["seeded", "added", "nearby"]
SECTIONS: tuple[Section, ...] = ("seeded", "added", "nearby")
Kind = Literal["seed", "added", "left out", "considered"]


@dataclass(slots=True)
class Line:
    concept_id: int
    name: str
    section: Section
    member: bool
    records: int | None
    #: Null also if the concept has no descendant.
    descendant_records: int | None
    probability: float | None = None
    reasons: Sequence[str] = ()
    via: int | None = None
    depth: int = 0
    #: How many of the lines that follow lie under this one.
    below: int = 0
    #: How many of those are members.
    members_below: int = 0


@dataclass(slots=True)
class Branch:
    """A node of the expansion graph: a concept with all that is shown under it."""

    concept_id: int
    name: str
    kind: Kind
    #: The branch that led to it.
    source: int | None
    probability: float | None
    reason: str | None
    concepts: int


class Outline(BaseModel):
    name: str
    lines: list[Line] = Field(description="Each concept once, followed by those under it.")
    hidden_lines: int = Field(description=f"How many were cut to keep to {MAX_LINES:,}.")
    branches: list[Branch]
    questions: list[int]
    settled: bool
    cuts: dict[Cut, CutSummary]
    calibrated: bool
    notes: list[str]
    expression: dict[str, Any]
    snapshot: str


def outline(snapshot: Snapshot, proposer: Proposer, work: Work) -> Outline:
    vocabulary = snapshot.vocabulary
    proposal = proposer.propose(query_of(vocabulary, work))
    seeds, members = vocabulary.rows(_own_seeds(proposal, work)), vocabulary.rows(proposal.members)
    ranked = vocabulary.rows([candidate.concept_id for candidate in proposal.candidates])
    below = vocabulary.descendants.union(seeds)
    seeded = distinct(np.concatenate([seeds, below[vocabulary.is_valid[below]]]))
    rows = distinct(np.concatenate([seeded, members, ranked]))
    hidden = max(len(rows) - MAX_LINES, 0)
    if hidden:
        order = np.lexsort((-snapshot.counts.descendant_records[rows], ~np.isin(rows, ranked)))
        rows = np.sort(rows[order[:MAX_LINES]])

    is_member, is_seeded = among(members, rows), among(seeded, rows)
    sections = np.select([is_seeded, is_member], [0, 1], 2)
    lines = _lines(snapshot, rows, sections, is_member)
    for position, candidate in zip(positions_in(rows, ranked), proposal.candidates, strict=True):
        if position != ABSENT:
            line = lines[position]
            line.probability, line.reasons = candidate.probability, candidate.reasons
            line.via = candidate.via

    ordered = _nest(lines, _nearest_ancestors(vocabulary, rows, sections, is_member))
    return Outline.model_construct(
        name=proposal.name,
        lines=ordered,
        hidden_lines=hidden,
        branches=list(_branches(ordered)),
        questions=proposal.questions,
        settled=proposal.settled,
        cuts=proposal.cuts,
        calibrated=proposal.calibrated,
        notes=proposal.notes,
        expression=proposal.expression,
        snapshot=proposal.snapshot,
    )


def _own_seeds(proposal: Proposal, work: Work) -> list[int]:
    """The model grows from an accepted branch as from a seed, but to the user it is an addition."""
    added = {answer.concept_id for answer in work.answers if answer.branch}.difference(work.seeds)
    return [seed for seed in proposal.seeds if seed not in added] or proposal.seeds


def _lines(snapshot: Snapshot, rows: Rows, sections: Ints, is_member: Flags) -> list[Line]:
    vocabulary, counts = snapshot.vocabulary, snapshot.counts
    has_descendants = vocabulary.descendants.degrees(rows) > 1
    return list(
        map(
            Line,
            vocabulary.ids[rows].tolist(),
            vocabulary.names(rows),
            [SECTIONS[section] for section in sections.tolist()],
            is_member.tolist(),
            [count or None for count in counts.records[rows].tolist()],
            [
                count or None
                for count in (counts.descendant_records[rows] * has_descendants).tolist()
            ],
        )
    )


def _nearest_ancestors(
    vocabulary: Vocabulary, rows: Rows, sections: Ints, is_member: Flags
) -> Ints:
    """For each row, the position of its nearest ancestor in its own section, or ABSENT."""
    owners, slots = vocabulary.ancestors.slots(rows)
    above = positions_in(rows, vocabulary.ancestors.targets[slots])
    # A true ancestor has more descendants, which rules out the row itself and any cycle.
    sizes = vocabulary.descendants.degrees(rows)
    fits = (above != ABSENT) & (sections[above] == sections[owners])
    fits &= sizes[above] > sizes[owners]
    fits &= sections[owners] != SECTIONS.index("nearby")  # These stay a flat ranking.
    owners, above, levels = owners[fits], above[fits], vocabulary.ancestor_levels[slots[fits]]
    # Of several parents, one that shares the row's fate keeps a left-out branch in one piece.
    order = np.lexsort((sizes[above], is_member[above] != is_member[owners], levels, owners))
    placed, first = np.unique(owners[order], return_index=True)
    parents = np.full(len(rows), ABSENT)
    parents[placed] = above[order][first]
    return parents


def _nest(lines: list[Line], parents: Ints) -> list[Line]:
    """The lines in reading order, with their depths and totals filled in."""
    children: defaultdict[int, list[int]] = defaultdict(list)
    for position, parent in enumerate(parents.tolist()):
        children[parent].append(position)

    downwards = list(children[ABSENT])
    for position in downwards:
        downwards += children.get(position, ())
    for position in reversed(downwards):
        line = lines[position]
        for child in children.get(position, ()):
            line.below += 1 + lines[child].below
            line.members_below += lines[child].member + lines[child].members_below

    def rank(position: int) -> tuple[int, float, int, str]:
        line = lines[position]
        doubt = -(line.probability or 0) if line.section == "nearby" else 0
        used = line.descendant_records or line.records or 0
        return SECTIONS.index(line.section), doubt, -used, line.name

    ordered = []
    waiting = sorted(children[ABSENT], key=rank, reverse=True)
    while waiting:
        position = waiting.pop()
        ordered.append(lines[position])
        for child in sorted(children.get(position, ()), key=rank, reverse=True):
            lines[child].depth = lines[position].depth + 1
            waiting.append(child)
    return ordered


def _branches(lines: list[Line]) -> Iterator[Branch]:
    """The seeds, the top of each branch that was added or left out, and the near misses."""
    top_of: dict[int, int] = {}
    top = 0
    for line in lines:
        if line.section != "nearby":
            top = top if line.depth else line.concept_id
            top_of[line.concept_id] = top

    via = {line.concept_id: line.via for line in lines if line.section == "nearby"}

    def source_of(line: Line) -> int | None:
        step = line.via
        while step in via:  # Routes form a tree, so this ends.
            step = via[step]
        return top_of.get(step or ABSENT)

    def branch(line: Line, kind: Kind, source: int | None, concepts: int) -> Branch:
        reason = line.reasons[0] if line.reasons and kind != "seed" else None
        return Branch(line.concept_id, line.name, kind, source, line.probability, reason, concepts)

    path: list[Line] = []
    for line in lines:
        path[line.depth :] = [line]
        if line.section == "seeded" and not line.depth:
            yield branch(line, "seed", None, line.member + line.members_below)
        elif line.section == "added" and not line.depth:
            yield branch(line, "added", source_of(line), 1 + line.below)
        elif line.section == "seeded" and not line.member and path[-2].member:
            yield branch(line, "left out", path[0].concept_id, 1 + line.below - line.members_below)
    for line in [line for line in lines if line.section == "nearby"][:CONSIDERED]:
        yield branch(line, "considered", source_of(line), 1)
