"""A review of one set, answer by answer. It is a draft, which the page can open too."""

from typing import Self

from conceptset.expansion.proposer import Proposer
from conceptset.expansion.schema import Proposal
from conceptset.expansion.work import Answer, Work, query_of
from conceptset.formats.atlas import items_from_json
from conceptset.store.saved import drafts, sets
from conceptset.store.saved.database import SavedWork
from conceptset.store.snapshot import Snapshot


class Review:
    def __init__(
        self, snapshot: Snapshot, saved: SavedWork, author: str, draft: drafts.Draft
    ) -> None:
        self._snapshot, self._saved, self._author, self.draft = snapshot, saved, author, draft
        self._proposer = Proposer(snapshot)
        self.work = Work.model_validate(draft.content["work"])
        self.proposal = self._propose(self.work)

    @classmethod
    def start(cls, snapshot: Snapshot, saved: SavedWork, author: str, work: Work) -> Self:
        # Proposing first spares a draft that has no usable seed.
        name = Proposer(snapshot).propose(query_of(snapshot.vocabulary, work)).name
        content = {"name": name, "work": work.model_dump(), "set_id": None, "base_version": None}
        return cls(snapshot, saved, author, drafts.create_draft(saved, name, content, author))

    def answer(self, answer: Answer) -> None:
        self._keep([*self.work.answers, answer])

    def undo(self) -> None:
        self._keep(self.work.answers[:-1])

    def save(self, *, approved: bool) -> sets.SavedSet:
        """Save the proposal as a set, or as a new version of the one that this draft edits."""
        items, draft = items_from_json(self.proposal.expression), self.draft
        name = draft.name or self.proposal.name
        content = sets.content_of(
            self._snapshot, name, items, self.work.description, self.work.model_dump()
        )
        if set_id := draft.content.get("set_id"):
            version = sets.save_version(
                self._saved, set_id, content, self._author, draft.content["base_version"]
            )
        else:
            version = sets.create_set(self._saved, content, self._author)
        self._change(set_id=version.set_id, base_version=version.version)
        return (
            sets.approve(self._saved, version.set_id, version.version, self._author)
            if approved
            else version
        )

    def _keep(self, answers: list[Answer]) -> None:
        work = self.work.model_copy(update={"answers": answers})
        proposal = self._propose(work)
        self._change(work=work.model_dump())
        self.work, self.proposal = work, proposal

    def _propose(self, work: Work) -> Proposal:
        return self._proposer.propose(query_of(self._snapshot.vocabulary, work))

    def _change(self, **changes: object) -> None:
        draft = self.draft
        self.draft = drafts.change_draft(
            self._saved, draft.id, draft.name, draft.content | changes, self._author, draft.revision
        )
