"""A review of one set, answer by answer. It is a draft, which the page can open too."""

from conceptset.formats.atlas import items_from_json
from conceptset.proposal.proposer import Proposer
from conceptset.proposal.query import Proposal
from conceptset.review.work import Answer, DraftContent, Work, query_of
from conceptset.store.saved import drafts, sets
from conceptset.store.saved.database import SavedWork
from conceptset.store.snapshot import Snapshot


class Review:
    def __init__(
        self, snapshot: Snapshot, saved: SavedWork, author: str, start: Work | drafts.Draft
    ) -> None:
        """Begin new work, or go on with a draft."""
        self._snapshot, self._saved, self._author = snapshot, saved, author
        self._proposer = Proposer(snapshot)
        if isinstance(start, Work):
            # Proposing first spares a draft that has no usable seed.
            self.proposal = self._propose(start)
            self._content = DraftContent(name=self.proposal.name, work=start)
            content = self._content.model_dump()
            self.draft = drafts.create_draft(saved, self._content.name, content, author)
        else:
            self.draft, self._content = start, DraftContent.model_validate(start.content)
            self.proposal = self._propose(self.work)

    @property
    def work(self) -> Work:
        return self._content.work

    def answer(self, answer: Answer) -> None:
        self._keep([*self.work.answers, answer])

    def undo(self) -> None:
        self._keep(self.work.answers[:-1])

    def save(self, *, approved: bool) -> sets.SavedSet:
        """Save the proposal as a set, or as a new version of the one that this draft edits."""
        items, edited = items_from_json(self.proposal.expression), self._content
        name = edited.name or self.proposal.name
        content = sets.content_of(
            self._snapshot, name, items, self.work.description, self.work.model_dump()
        )
        if edited.set_id is None or edited.base_version is None:
            version = sets.create_set(self._saved, content, self._author)
        else:
            version = sets.save_version(
                self._saved, edited.set_id, content, self._author, edited.base_version
            )
        self._change(set_id=version.set_id, base_version=version.version)
        if approved:
            return sets.approve(self._saved, version.set_id, version.version, self._author)
        return version

    def _keep(self, answers: list[Answer]) -> None:
        work = self.work.model_copy(update={"answers": answers})
        proposal = self._propose(work)
        self._change(work=work)
        self.proposal = proposal

    def _propose(self, work: Work) -> Proposal:
        return self._proposer.propose(query_of(self._snapshot.vocabulary, work))

    def _change(self, **changes: object) -> None:
        content, draft = self._content.model_copy(update=changes), self.draft
        self.draft = drafts.change_draft(
            self._saved, draft.id, content.name, content.model_dump(), self._author, draft.revision
        )
        self._content = content
