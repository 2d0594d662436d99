"""A study's set while it is worked on: a row of the protocol, and its draft."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from conceptset.arrays import Rows
from conceptset.audit.sources import is_saved_set, signatures_of
from conceptset.proposal.proposer import Proposer
from conceptset.review import steps
from conceptset.review.draft import DraftLog
from conceptset.review.editor import Editor
from conceptset.review.origins import work_behind
from conceptset.review.session import Review, base_of
from conceptset.review.work import Work
from conceptset.store.saved.database import SavedWork
from conceptset.store.saved.drafts import DraftSummary
from conceptset.store.saved.sets import SavedSet
from conceptset.study.guesses import Guess, guess_in, wording
from conceptset.study.record import KeptSet, Place
from conceptset.vocabulary.expression import Item, item_row, resolve


@dataclass(frozen=True)
class OpenSet:
    place: Place
    #: Each set has its own, which remembers its proposal.
    editor: Editor
    saved: SavedWork
    draft: DraftLog
    #: The draft as the saved work has it, which may be some steps behind. None if it is new.
    stored: DraftSummary | None = None
    #: As the study's last version has it.
    last_work: Work | None = None

    @classmethod
    def at(
        cls, place: Place, proposer: Proposer, saved: SavedWork, editor: Editor | None = None
    ) -> "OpenSet":
        review = Review(editor or Editor(proposer), saved, "", place.draft_id)
        plain = Place(**{field: getattr(place, field) for field in Place.model_fields})
        last_work = place.work if isinstance(place, KeptSet) else None
        return cls(plain, review.editor, saved, review.draft, review.summary, last_work)

    @cached_property
    def base(self) -> SavedSet | None:
        """The saved version that the draft edits."""
        return base_of(self.saved, self.draft)

    @cached_property
    def members(self) -> Rows:
        return resolve(self.editor.snapshot.vocabulary, self.draft.items)

    @property
    def first_items(self) -> tuple[Item, ...]:
        """As it was proposed or given, before any step."""
        return self.draft.until(self.draft.entries[0].number).items

    @cached_property
    def first_members(self) -> Rows:
        return resolve(self.editor.snapshot.vocabulary, self.first_items)

    @property
    def is_held(self) -> bool:
        """Whether a person has settled on its concepts, so that it is never proposed again."""
        entries = self.draft.standing
        return self.base is not None or any(
            isinstance(it.step, steps.Decide) and it.step.holds_set for it in entries
        )

    @property
    def guess(self) -> Guess | None:
        """It takes a proposal, so words that were no guess are not read again."""
        work, earlier = self.draft.content.work, self.place.guess
        if self.last_work and wording(self.last_work) == wording(work) and not earlier:
            return None
        return guess_in(self.editor.suggestions(self.draft), work, earlier)

    @cached_property
    def kept(self) -> KeptSet:
        draft, row, vocabulary = self.draft, self.place.row, self.editor.snapshot.vocabulary
        work = draft.content.work
        kept = KeptSet(
            **dict(self.place) | {"guess": self.guess},
            # A row does not rewrite a saved set, which other studies may use.
            description=(is_saved_set(row.source) and row.description) or work.description,
            items=list(map(item_row, draft.items)),
            members=vocabulary.ids[self.members].tolist(),
            work=work,
            details=draft.start.details | (self.base.details if self.base else {}),
        )
        # Answers that only confirm a saved version leave it, and its approval, standing.
        if (base := self.base) is None or work_behind(base).description != work.description:
            return kept
        if not np.array_equal(resolve(vocabulary, base.items), self.members):
            return kept
        kept.items = list(map(item_row, base.items))
        kept.set_id, kept.version = base.set_id, base.version
        kept.saved, approved = signatures_of(base)
        if approved:
            comments = (
                step.note
                for entry in draft.entries
                if isinstance(step := entry.step, steps.Saved) and step.approved
                if (entry.author, step.set_id, step.version)
                == (base.approved_by, base.set_id, base.version)
            )
            comment = " ".join(filter(None, dict.fromkeys(comments)))
            kept.approved = replace(approved, comment=comment)
        return kept
