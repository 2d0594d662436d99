"""A proposal laid out for a person: as a hierarchy, and as the branches that make it up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import pyarrow.compute as pc
from pydantic import BaseModel, Field

from conceptset.arrays import ABSENT, NO_ROWS, Flags, Rows, among, joined, positions_in
from conceptset.counts import shown_counts
from conceptset.proposal.proposer import Proposer
from conceptset.proposal.query import Cut, CutSummary, Proposal, ReadPart
from conceptset.review.nesting import Tree
from conceptset.review.work import Work, query_of
from conceptset.store.snapshot import Snapshot

#: Past this many lines, only those with most records are shown. The expression stays whole.
MAX_LINES = 50_000
#: The graph also shows this many of the closest concepts that were not taken.
CONSIDERED = 5

#: Under a seed; a member from elsewhere; considered and not taken.
Section = Literal["seeded", "added", "nearby"]
SECTIONS = np.array(get_args(Section), object)
SEEDED, ADDED, NEARBY = range(len(SECTIONS))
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
    depth: int
    #: How many of the lines that follow lie under this one.
    below: int
    #: How many of those are members.
    members_below: int
    probability: float | None = None
    reasons: Sequence[str] = ()
    via: int | None = None
    #: Whether the model would move it, in or out.
    suggested: bool = False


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


class Layout(BaseModel):
    reading: list[ReadPart] = []
    lines: list[Line] = Field(description="Each concept once, followed by those under it.")
    hidden_lines: int = Field(description=f"How many were cut to keep to {MAX_LINES:,}.")
    branches: list[Branch]
    questions: list[int] = []
    settled: bool = True
    cuts: dict[Cut, CutSummary] = {}
    calibrated: bool = False
    notes: list[str] = []
    snapshot: str


class Outline(Layout):
    name: str
    expression: dict[str, Any]


def outline(snapshot: Snapshot, proposer: Proposer, work: Work) -> Outline:
    proposal = proposer.propose(query_of(snapshot.vocabulary, work))
    layout = lay_out(snapshot, proposal, work, snapshot.vocabulary.rows(proposal.members))
    return Outline.model_construct(
        **dict(layout), name=proposal.name, expression=proposal.expression
    )


def lay_out(
    snapshot: Snapshot,
    proposal: Proposal | None,
    work: Work,
    members: Rows,
    joining: Rows = NO_ROWS,
    leaving: Rows = NO_ROWS,
) -> Layout:
    """The members, and the concepts that the proposal ranks or would add or that were answered."""
    vocabulary = snapshot.vocabulary
    candidates = {each.concept_id: each for each in proposal.candidates} if proposal else {}
    seeds = vocabulary.rows(_own_seeds(proposal, work)) if proposal else vocabulary.tops(members)
    seeded, ranked = vocabulary.subtree(seeds), vocabulary.rows(list(candidates))
    if not work.seeds:
        # A name's seeds are only those that stayed. What it also meant was left out.
        left_out = [each.descendant and not each.member for each in candidates.values()]
        seeded = joined([seeded, ranked[left_out]])
    said = vocabulary.rows([each.concept_id for each in (*work.answers, *work.remarks)])
    wanted = joined([ranked, said[said != ABSENT]])
    rows = joined([seeded, members, joining, wanted])
    if hidden := max(len(rows) - MAX_LINES, 0):
        order = np.lexsort((-snapshot.counts.descendant_records[rows], ~among(wanted, rows)))
        rows = np.sort(rows[order[:MAX_LINES]])

    lines = _lines(snapshot, rows, among(seeded, rows), among(members, rows), ranked)
    suggested = set(vocabulary.ids[joined([joining, leaving])].tolist())
    for line in lines:
        line.suggested = line.concept_id in suggested
        if candidate := candidates.get(line.concept_id):
            line.probability, line.reasons = candidate.probability, candidate.reasons
            line.via = candidate.via

    shared = ("reading", "questions", "settled", "cuts", "calibrated", "notes")
    return Layout.model_construct(
        lines=lines,
        hidden_lines=hidden,
        branches=list(_branches(lines)),
        snapshot=snapshot.id,
        **{field: getattr(proposal, field) for field in shared if proposal},
    )


def _own_seeds(proposal: Proposal, work: Work) -> list[int]:
    """The model grows from an accepted branch as from a seed, but to the user it is an addition."""
    added = {answer.concept_id for answer in work.answers if answer.branch}.difference(work.seeds)
    return [seed for seed in proposal.seeds if seed not in added] or proposal.seeds


def _lines(
    snapshot: Snapshot, rows: Rows, is_seeded: Flags, is_member: Flags, ranked: Rows
) -> list[Line]:
    """Siblings come by their records, and the concepts that were not taken as they are ranked."""
    vocabulary, counts = snapshot.vocabulary, snapshot.counts
    sections = np.select([is_seeded, is_member], [SEEDED, ADDED], NEARBY)
    tree = Tree(vocabulary, rows, np.where(sections == NEARBY, ABSENT, sections), is_member)
    places = np.full(len(rows) + 1, len(ranked))  # The last is where ABSENT leads.
    places[positions_in(rows, ranked)] = np.arange(len(ranked))
    records = counts.records[rows]
    descendant_records = counts.descendant_records[rows]
    descendant_records *= vocabulary.descendants.degrees(rows) > 1
    names = vocabulary.concepts["concept_name"].take(rows)
    order = tree.reading_order(
        sections,
        places[:-1] * (sections == NEARBY),
        -np.maximum(descendant_records, records).astype(int),
        pc.rank(names).to_numpy(),
    )
    return list(
        map(
            Line,
            vocabulary.ids[rows[order]].tolist(),
            vocabulary.names(rows[order]),
            SECTIONS[sections[order]].tolist(),
            is_member[order].tolist(),
            shown_counts(records[order]),
            shown_counts(descendant_records[order]),
            tree.depths[order].tolist(),
            tree.below[order].tolist(),
            tree.count_below(is_member)[order].tolist(),
        )
    )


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
