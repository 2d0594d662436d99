"""Takes a step on a draft: checks it, and works out what it does to the set.

A new proposal follows each step. Any other set is data: an answer moves the concepts that it
covers, and whatever else the model would change stands beside the set as a suggestion.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from pydantic import ValidationError

from conceptset.arrays import ABSENT, NO_ROWS, Rows, joined
from conceptset.errors import ConflictError, InputError, LimitError
from conceptset.formats.imported import some
from conceptset.formats.read.atlas import items_from_json
from conceptset.proposal.advised import rejected_by
from conceptset.proposal.proposer import Proposer
from conceptset.proposal.query import Proposal, Query
from conceptset.reading.limits import barring
from conceptset.review import steps
from conceptset.review.draft import DraftLog, LogEntry
from conceptset.review.work import DraftContent, Work, query_of
from conceptset.store.saved.schema import now
from conceptset.vocabulary.editing import with_concepts, without_concepts
from conceptset.vocabulary.expression import Item, expand, item_row, resolve

MAX_STEPS = 20_000


@dataclass(frozen=True)
class Suggestions:
    """What the model would add to a draft's members, and drop. `problem` is why it cannot say."""

    members: Rows
    proposal: Proposal | None
    joining: Rows
    leaving: Rows
    problem: str | None = None


class Editor:
    """For one request or one terminal: it remembers its last proposal."""

    def __init__(self, proposer: Proposer) -> None:
        self._proposer, self.snapshot = proposer, proposer.snapshot
        self._vocabulary = self.snapshot.vocabulary
        self._last: tuple[Query, Proposal] | None = None

    def begin(self, draft: DraftLog) -> DraftLog:
        """With a first entry, which fixes the set that a proposal gave."""
        if draft.entries:
            return draft
        items = draft.items if draft.start.items is not None else self._proposed(draft.start.work)
        return self.record(draft, steps.Begin(), draft.owner, items)

    def take(self, draft: DraftLog, step: steps.ChangeStep | steps.Undo, author: str) -> DraftLog:
        if isinstance(step, steps.Undo):
            return self._turn(draft, step, author)
        self.check(draft, step)
        content = self.record(draft, step, author).content
        _check_limits(content)
        if isinstance(step, steps.Replace) and step.items is not None:
            return self.record(draft, step, author, [Item(*row) for row in step.items])
        label = step.label(self._name)
        if (advice := draft.content.work.advice) and not content.work.advice:
            label += f", which set aside the advice of {advice.model}"
        is_replaced = isinstance(step, steps.Replace) and content.work != draft.content.work
        if is_replaced or (draft.follows(self.snapshot.id) and not step.holds_set):
            return self.record(draft, step, author, self._proposed(content.work), label)
        return self.record(draft, step, author, self._edited(draft, step), label)

    def check(self, draft: DraftLog, step: steps.Action) -> None:
        """Refuses a step that was meant for a draft that has since changed."""
        if len(draft.entries) >= MAX_STEPS and not isinstance(step, steps.Save):
            raise LimitError(f"A draft has up to {MAX_STEPS:,} steps. Save it, and edit that.")
        if isinstance(step, steps.OnSight) and step.revision is not None:
            if unseen := draft.unseen(step.revision, step.after):
                who = some(dict.fromkeys(entry.author for entry in unseen))
                what = some((entry.label for entry in reversed(unseen)), 3)
                raise ConflictError(f"{who} changed this draft since you saw it: {what}.")
        elif isinstance(step, steps.Write):
            text = step.current(draft.content)
            if step.was is not None and text not in (step.was, step.text):
                raise ConflictError(f"The {step.field} was changed meanwhile, to “{text}”.")
        elif isinstance(step, steps.Decide) and self._row(step.concept_id) == ABSENT:
            raise InputError(f"Concept {step.concept_id} is not in this vocabulary.")

    def record(
        self,
        draft: DraftLog,
        step: steps.Recorded,
        author: str,
        items: Sequence[Item] | None = None,
        label: str | None = None,
    ) -> DraftLog:
        """The draft with one more entry, which leads to `items` if they are given."""
        old, new = (set(), set()) if items is None else (set(draft.items), set(items))
        entry = LogEntry(
            number=draft.revision + 1,
            author=author,
            at=now(),
            snapshot=self.snapshot.id,
            label=label or step.label(self._name),
            step=step,
            added=[item_row(item) for item in dict.fromkeys(items or ()) if item not in old],
            removed=[item_row(item) for item in sorted(old - new)],
        )
        return draft.then(entry)

    def query(self, draft: DraftLog) -> Query:
        """What the model, or an assistant, is asked about the draft."""
        known = None
        if self._is_own_start(draft):
            rows = self._vocabulary.rows([item.concept_id for item in draft.items])
            known = list(compress(draft.items, rows != ABSENT))
        return query_of(self._vocabulary, draft.content.work, known)

    def suggestions(self, draft: DraftLog) -> Suggestions:
        vocabulary, work = self._vocabulary, draft.content.work
        members = resolve(vocabulary, draft.items)
        is_own = self._is_own_start(draft)
        try:
            proposal = self._propose(query := self.query(draft))
        except InputError as error:
            return Suggestions(members, None, NO_ROWS, NO_ROWS, f"No suggestions. {error}")
        proposed = vocabulary.rows(proposal.members)
        if is_own:
            # The set's own members bind the proposal, even against the words or an assistant.
            accepted = expand(vocabulary, [it.item for it in work.answers if it.accepted])
            unanswered = np.setdiff1d(members, accepted)
            if any(part.overruled for part in proposal.reading):
                proposed = np.setdiff1d(proposed, self._barred(query, unanswered))
            if work.advice:
                refused = np.intersect1d(rejected_by(vocabulary, work.advice), unanswered)
                proposed = np.setdiff1d(proposed, refused)
        joining, leaving = np.setdiff1d(proposed, members), np.setdiff1d(members, proposed)
        return Suggestions(members, proposal, joining, leaving)

    def _barred(self, query: Query, rows: Rows) -> Rows:
        reading = self.snapshot.reader.read(self._proposer.request(query).asked)
        return rows[barring(self.snapshot.indexes, reading, rows) != ABSENT]

    def _is_own_start(self, draft: DraftLog) -> bool:
        """A set that was not grown from seeds or words alone is what its suggestions grow from."""
        work = draft.content.work
        return not draft.follows(self.snapshot.id) and (work.imported or bool(work.expression))

    def _turn(self, draft: DraftLog, step: steps.Undo, author: str) -> DraftLog:
        if not (stack := draft.stacks[step.kind]):
            raise ConflictError(f"There is nothing to {step.kind}.")
        entry = stack[-1]
        if step.of not in (None, entry.step.key):
            raise ConflictError(
                f"The step to {step.kind} is now another, by {entry.author}: {entry.label}."
            )
        if author not in (entry.author, draft.owner):
            raise ConflictError(f"Only {entry.author} can {step.kind} this step: {entry.label}.")
        self.check(draft, step)
        verb = "Undid" if step.kind == "undo" else "Redid"
        return self.record(draft, step, author, label=f"{verb}: {entry.label}")

    def _edited(self, draft: DraftLog, step: steps.ChangeStep) -> Sequence[Item]:
        vocabulary, joining, leaving = self._vocabulary, NO_ROWS, NO_ROWS
        if isinstance(step, steps.Decide):
            covered = expand(vocabulary, [step.answer().item])
            joining, leaving = (covered, NO_ROWS) if step.accepted else (NO_ROWS, covered)
        elif isinstance(step, steps.Withdraw):
            joining, leaving = self._given_back(draft, step.concept_id)
        elif isinstance(step, steps.Take):
            suggested = self.suggestions(draft)
            joining, leaving = suggested.joining, suggested.leaving
        else:
            return draft.items
        kept = without_concepts(vocabulary, draft.items, leaving)
        return with_concepts(vocabulary, kept, joining)

    def _given_back(self, draft: DraftLog, concept_id: int) -> tuple[Rows, Rows]:
        """What this draft's answers on a concept cover: those in and those out without them."""
        vocabulary, answers = self._vocabulary, dict[int, Item]()
        for entry in draft.standing:
            if isinstance(step := entry.step, steps.Decide):
                answers[entry.number] = step.answer().item
            elif isinstance(step, steps.Withdraw):
                answers = {at: it for at, it in answers.items() if it.concept_id != step.concept_id}
        if not (own := [item for item in answers.values() if item.concept_id == concept_id]):
            return NO_ROWS, NO_ROWS
        covered = expand(vocabulary, own)

        def within(items: Sequence[Item]) -> Rows:
            return np.intersect1d(resolve(vocabulary, items), covered)

        # The set is gone through again from its start, with the other steps' say on these concepts.
        inside = within(draft.until(draft.entries[0].number).items)
        for entry in draft.standing:
            item = answers.get(entry.number)
            if item and item.concept_id != concept_id:
                rows = within([replace(item, excluded=False)])
                inside = np.setdiff1d(inside, rows) if item.excluded else joined([inside, rows])
            elif not isinstance(entry.step, steps.Decide | steps.Withdraw) and (
                entry.added or entry.removed
            ):
                old, new = (within(draft.until(entry.number - n).items) for n in (1, 0))
                inside = np.setdiff1d(
                    joined([inside, np.setdiff1d(new, old)]), np.setdiff1d(old, new)
                )
        return inside, np.setdiff1d(covered, inside)

    def _proposed(self, work: Work) -> tuple[Item, ...]:
        items = items_from_json(self._propose(query_of(self._vocabulary, work)).expression)
        # What this vocabulary lacks cannot be judged, and may matter at another site.
        given = items_from_json(work.expression) if work.expression else ()
        rows = self._vocabulary.rows([item.concept_id for item in given])
        return (*items, *(item for item, row in zip(given, rows, strict=True) if row == ABSENT))

    def _propose(self, query: Query) -> Proposal:
        if self._last is None or self._last[0] != query:
            self._last = query, self._proposer.propose(query)
        return self._last[1]

    def _row(self, concept_id: int) -> int:
        return int(self._vocabulary.rows([concept_id])[0])

    def _name(self, concept_id: int) -> str:
        if (row := self._row(concept_id)) == ABSENT:
            return f"concept {concept_id}"
        return f"“{self._vocabulary.names(np.array([row]))[0]}”"


def _check_limits(content: DraftContent) -> None:
    try:
        DraftContent.model_validate(content.model_dump(exclude={"work": {"expression"}}))
    except ValidationError as error:
        first = error.errors()[0]
        raise LimitError(f"The {first['loc'][-1]} would be too long: {first['msg']}.") from None
