"""A draft as a person sees it: its set, what is suggested beside it, its answers and its steps."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from conceptset.arrays import ABSENT, Rows, among, joined
from conceptset.audit.sources import library_addresses
from conceptset.proposal.query import Advice
from conceptset.review.draft import DraftLog, Event
from conceptset.review.editor import Editor, Suggestions
from conceptset.review.outline import Branch, Layout, lay_out
from conceptset.review.session import title_of
from conceptset.review.work import Answer, Work, covered_by
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.concepts import Vocabulary

#: So many steps can be undone or redone before the sender hears from the server again.
STEPS_AHEAD = 30
MAX_BRANCHES = 200
MAX_QUESTIONS = 40


@dataclass(slots=True)
class Comment:
    """An answer, or else a remark. It is `overruled` for so many of the `concepts` it covers."""

    concept_id: int
    name: str | None
    note: str
    author: str
    accepted: bool | None = None
    branch: bool = False
    concepts: int = 1
    overruled: int = 0
    #: Whether the author is a language model.
    by_model: bool = False


@dataclass(slots=True)
class DraftView:
    """Unless it `follows` the proposal, what the model would change is only suggested."""

    owner: str
    revision: int
    name: str
    #: As it was typed, which may be not at all.
    title: str
    #: Without its answers, remarks, expression and advice.
    work: dict[str, Any]
    follows: bool
    items: int
    concepts: int
    records: int | None
    joining: int
    leaving: int
    layout: Layout
    hidden_branches: int
    said: list[Comment]
    #: The next of each comes first.
    undo: list[Event]
    redo: list[Event]
    #: The address of a library set with the same name.
    namesake: str | None


def view_of(editor: Editor, draft: DraftLog) -> DraftView:
    snapshot, work, found = editor.snapshot, draft.content.work, editor.suggestions(draft)
    vocabulary = snapshot.vocabulary
    layout = lay_out(snapshot, found.proposal, work, found.members, found.joining, found.leaving)
    layout.questions = questions_of(snapshot, work, found)
    layout.notes = [*layout.notes, *_notes(vocabulary, draft, found)]
    for line in layout.lines:
        line.probability = line.probability and _as_shown(line.probability)
    hidden = max(len(layout.branches) - MAX_BRANCHES, 0)
    layout.branches = _telling(layout.branches)
    undo, redo = (draft.events(stack[::-1][:STEPS_AHEAD]) for stack in draft.stacks.values())
    return DraftView(
        owner=draft.owner,
        revision=draft.revision,
        name=title_of(draft),
        title=draft.content.name,
        work=work.model_dump(exclude={"answers", "remarks", "expression", "advice"})
        | {"grows_from": len((work.expression or {}).get("items") or ())},
        follows=draft.follows(snapshot.id),
        items=len(draft.items),
        concepts=len(found.members),
        records=snapshot.total_records(found.members),
        joining=len(found.joining),
        leaving=len(found.leaving),
        layout=layout,
        hidden_branches=hidden,
        said=said_in(vocabulary, work, found.members),
        undo=undo,
        redo=redo,
        namesake=None if work.imported else _namesake(snapshot, found),
    )


def said_in(vocabulary: Vocabulary, work: Work, members: Rows) -> list[Comment]:
    """An answer is overruled wherever the set says otherwise, whatever brought that about."""
    advice = work.advice or Advice(model="")
    advised = [
        Answer(author=advice.model, note=it.reason, **it.model_dump(exclude={"reason"}))
        for it in advice.verdicts
    ]
    answers = [*advised, *work.answers]
    items = {item: at for at, item in enumerate({answer.item for answer in answers})}
    owners, covered = covered_by(vocabulary, list(items))
    owners, covered = np.unique(np.stack([owners, covered]), axis=1)
    sizes = np.bincount(owners, minlength=len(items)).tolist()
    held = np.bincount(owners[among(members, covered)], minlength=len(items)).tolist()

    remarks = [*answers, *work.remarks]
    rows = vocabulary.rows([remark.concept_id for remark in remarks])
    names = iter(vocabulary.names(rows[rows != ABSENT]))
    said = [
        Comment(it.concept_id, None if row == ABSENT else next(names), it.note, it.author)
        for it, row in zip(remarks, rows.tolist(), strict=True)
    ]
    for number, answer in enumerate(answers):
        each, at = said[number], items[answer.item]
        each.by_model = number < len(advised)
        each.accepted, each.branch, each.concepts = answer.accepted, answer.branch, sizes[at]
        each.overruled = sizes[at] - held[at] if answer.accepted else held[at]
    return said


def _namesake(snapshot: Snapshot, found: Suggestions) -> str | None:
    if not (name := found.proposal and found.proposal.library_set):
        return None
    addresses = zip(library_addresses(snapshot.library), snapshot.library, strict=True)
    return next((address for address, each in addresses if each.name == name), None)


def _as_shown(probability: float) -> float:
    """In whole percent, so that a change which nobody would see is not sent. Only 1 is certain."""
    return probability if probability == 1 else min(max(round(probability, 2), 0.004), 0.996)


def questions_of(snapshot: Snapshot, work: Work, found: Suggestions) -> list[int]:
    """Suggestions come first, each branch by its top."""
    vocabulary = snapshot.vocabulary
    asked = found.proposal.questions if found.proposal else []
    tops = joined([vocabulary.tops(found.joining), vocabulary.tops(found.leaving)])
    by_use = np.argsort(-snapshot.counts.descendant_records[tops].astype(int), kind="stable")
    suggested = dict.fromkeys(vocabulary.ids[tops[by_use]].tolist())
    answered = {answer.concept_id for answer in work.answers}
    ordered = dict.fromkeys([*(each for each in asked if each in suggested), *suggested, *asked])
    return [each for each in ordered if each not in answered][:MAX_QUESTIONS]


def _telling(branches: list[Branch]) -> list[Branch]:
    """A long list of seeds must not crowd out those that led somewhere."""
    sources = {branch.source for branch in branches}

    def rank(branch: Branch) -> int:
        return 1 if branch.kind != "seed" else 0 if branch.concept_id in sources else 2

    return sorted(branches, key=rank)[:MAX_BRANCHES]


def _notes(vocabulary: Vocabulary, draft: DraftLog, found: Suggestions) -> list[str]:
    notes = [found.problem] if found.problem else []
    if lacking := int((vocabulary.rows([it.concept_id for it in draft.items]) == ABSENT).sum()):
        notes.append(
            f"This vocabulary lacks {lacking:,} of the set's items. They stay, with no effect here."
        )
    return notes
