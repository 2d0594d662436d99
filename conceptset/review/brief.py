"""A set in few lines: the top of each branch, and where a branch is only partly in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from conceptset.formats.read.atlas import items_from_json
from conceptset.formats.write.atlas import slim_expression
from conceptset.proposal.query import Advice, Proposal, Query
from conceptset.review.outline import Layout, Line, lay_out
from conceptset.review.work import Work
from conceptset.store.snapshot import Snapshot

LINES, NEAR_MISSES, QUESTIONS = 40, 8, 6


@dataclass(slots=True)
class Brief:
    """`lines` are the most telling of the set's hierarchy, and then its near misses."""

    name: str
    concepts: int
    records: int | None
    lines: list[Line]
    questions: list[Line]
    #: For ATLAS, with ids alone. It resolves to the whole set.
    expression: dict[str, Any]
    notes: list[str]
    advice: Advice | None
    snapshot: str


def in_brief(snapshot: Snapshot, query: Query, proposal: Proposal) -> Brief:
    members = snapshot.vocabulary.rows(proposal.members)
    layout = lay_out(snapshot, proposal, Work(seeds=query.seeds), members)
    return Brief(
        name=proposal.name,
        concepts=len(members),
        records=snapshot.total_records(members),
        lines=[*telling_lines(layout.lines, LINES), *near_misses(layout)],
        questions=questions_in(layout),
        expression=slim_expression(items_from_json(proposal.expression), {}),
        notes=proposal.notes,
        advice=proposal.advice,
        snapshot=snapshot.id,
    )


def telling_lines(lines: Sequence[Line], most: int) -> list[Line]:
    """In their order, each with those above it. One that only follows its parent is cut first."""
    path: list[Line] = []
    ranks = {}
    for at, line in enumerate(lines):
        if line.section != "nearby":
            path[line.depth :] = [line]
            follows = line.depth > 0 and path[-2].member == line.member
            is_uniform = line.members_below == line.below * line.member
            ranks[at] = (follows and is_uniform, line.depth, -line.below)
    return [lines[at] for at in sorted(sorted(ranks, key=ranks.__getitem__)[:most])]


def questions_in(layout: Layout) -> list[Line]:
    asked = layout.questions[:QUESTIONS]
    found = {line.concept_id: line for line in layout.lines if line.concept_id in asked}
    return [found[each] for each in asked if each in found]


def near_misses(layout: Layout) -> list[Line]:
    asked = layout.questions[:QUESTIONS]
    near = [it for it in layout.lines if it.section == "nearby" and it.concept_id not in asked]
    return near[:NEAR_MISSES]
