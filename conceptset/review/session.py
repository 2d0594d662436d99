"""A draft in the saved work, as one person works on it. The page and the terminal both use it."""

from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import Connection

from conceptset.errors import ConflictError, InputError, NotFoundError
from conceptset.review import steps
from conceptset.review.draft import DraftLog, LogEntry, Start
from conceptset.review.editor import Editor
from conceptset.review.origins import MAX_NAME, work_behind
from conceptset.store.saved import drafts, sets
from conceptset.store.saved.database import SavedWork
from conceptset.vocabulary.expression import resolve

UNTITLED = "Unnamed set"
#: How often a step is worked out again because another got in first.
ATTEMPTS = 5


@dataclass(frozen=True)
class DraftStanding:
    """How a draft stands to the version that it edits. `joined` and `dropped` count members."""

    set_id: int
    version: int
    is_saved: bool
    joined: int
    dropped: int
    latest: sets.SetVersion


class Review:
    summary: drafts.DraftSummary
    draft: DraftLog

    def __init__(self, editor: Editor, saved: SavedWork, author: str, draft_id: str) -> None:
        self.editor, self._saved, self._author = editor, saved, author
        self._load(draft_id)

    @classmethod
    def begin(cls, editor: Editor, saved: SavedWork, author: str, start: Start) -> "Review":
        return cls.keep(editor, saved, begun(editor, DraftLog(author, start)))

    @classmethod
    def keep(cls, editor: Editor, saved: SavedWork, draft: DraftLog) -> "Review":
        """Stores a draft that was worked out in memory, as its owner's."""
        base = base_of(saved, draft)
        with saved.writing() as connection:
            made = keep_draft(connection, drafts.new_id(), draft, base)
        return cls(editor, saved, draft.owner, made.id)

    def take(self, step: steps.Step) -> None:
        """It is on disk when this returns, or has changed nothing."""
        for _ in range(ATTEMPTS):
            if not drafts.is_current(self._saved, self.summary):
                self._load(self.summary.id)
            if any(entry.step.key == step.key for entry in self.draft.entries) or self._try(step):
                return
        raise ConflictError("Others are changing this draft just now. Try again.")

    def standing(self) -> DraftStanding | None:
        return standing(self.editor, self._saved, self.draft)

    def _try(self, step: steps.Step) -> bool:
        draft, base = self.draft, base_of(self._saved, self.draft)
        if isinstance(step, steps.Save):
            self.editor.check(draft, step)
            content = self._content(step, base)
            was = None if step.as_new else self.standing()
        else:
            draft = self.editor.take(draft, step, self._author)
            base = base_of(self._saved, draft) if isinstance(step, steps.Replace) else base
        with self._saved.writing() as connection:
            if not drafts.lock_draft(connection, self.summary):
                return False
            if isinstance(step, steps.Save):
                base = self._save(connection, step, content, was)
                record = steps.Saved(
                    key=step.key,
                    note=step.note,
                    set_id=base.set_id,
                    version=base.version,
                    approved=step.approve,
                )
                draft = self.editor.record(draft, record, self._author)
            summary = keep_draft(connection, self.summary, draft, base)
        self.summary, self.draft = summary, draft
        return True

    def _content(self, step: steps.Save, base: sets.SavedSet | None) -> sets.Content:
        draft, work = self.draft, self.draft.content.work
        # A version may have a description of its own, beside that of its work.
        is_kept = base is not None and work_behind(base).description == work.description
        description = base.description if base and is_kept else work.description
        content = sets.content_of(
            self.editor.snapshot, title_of(draft), draft.items, description, work.model_dump()
        )
        return replace(content, details=draft.start.details, note=step.note)

    def _save(
        self,
        connection: Connection,
        step: steps.Save,
        content: sets.Content,
        was: DraftStanding | None,
    ) -> sets.SavedSet:
        if was is None:
            version = sets.add_set(connection, content, self._author)
        elif was.is_saved and step.over is None:
            version = sets.read_set(connection, was.set_id, was.version)
        else:
            after = was.version if step.over is None else step.over
            version = sets.add_version(connection, was.set_id, content, self._author, after)
        if step.approve:
            sets.add_approval(connection, version.set_id, version.version, self._author)
        return version

    def _load(self, draft_id: str) -> None:
        stored = drafts.load_draft(self._saved, draft_id)
        self.summary, entries = stored.summary, tuple(map(LogEntry.model_validate, stored.steps))
        draft = DraftLog(
            self.summary.owner, Start.model_validate(stored.start), entries, self.summary.revision
        )
        # A draft from before there were steps gets its first entry with its next step.
        try:
            self.draft = self.editor.begin(draft)
        except InputError:
            self.draft = self.editor.record(draft, steps.Begin(), draft.owner)


def keep_draft(
    connection: Connection,
    stored: drafts.DraftSummary | str,
    draft: DraftLog,
    base: sets.SavedSet | None,
) -> drafts.DraftSummary:
    """Writes the steps beyond `stored`, which must be locked; or a new draft with that id."""
    last = draft.entries[-1]
    summary = drafts.DraftSummary(
        id=stored if isinstance(stored, str) else stored.id,
        revision=draft.revision,
        name=draft.content.name,
        owner=draft.owner,
        changed_by=last.author,
        changed_at=last.at,
        has_unsaved=has_unsaved(draft, base),
    )
    if isinstance(stored, str):
        drafts.add_draft(connection, summary, draft.start.model_dump(mode="json"))
    new = [it for it in draft.entries if isinstance(stored, str) or it.number > stored.revision]
    drafts.add_steps(connection, summary, [it.model_dump(mode="json") for it in new])
    return summary


def begun(editor: Editor, draft: DraftLog) -> DraftLog:
    """With its first entry. A draft that was given no name takes its proposal's."""
    draft = editor.begin(draft)
    if draft.start.name or not (proposal := editor.suggestions(draft).proposal):
        return draft
    return replace(draft, start=draft.start.model_copy(update={"name": proposal.name[:MAX_NAME]}))


def title_of(draft: DraftLog) -> str:
    return (draft.content.name.strip() or draft.content.work.name or UNTITLED)[:MAX_NAME]


def standing(editor: Editor, saved: SavedWork, draft: DraftLog) -> DraftStanding | None:
    if (base := base_of(saved, draft)) is None:
        return None
    vocabulary = editor.snapshot.vocabulary
    members = vocabulary.ids[resolve(vocabulary, draft.items)]
    held = np.array(base.members, np.int64)
    joined, dropped = len(np.setdiff1d(members, held)), len(np.setdiff1d(held, members))
    is_saved = not (joined or dropped or base.archived_at or has_unsaved(draft, base))
    latest = sets.list_versions(saved, base.set_id)[0]
    return DraftStanding(base.set_id, base.version, is_saved, joined, dropped, latest)


def base_of(saved: SavedWork, draft: DraftLog) -> sets.SavedSet | None:
    """The version that the draft edits. A restore may have taken it away."""
    content = draft.content
    if content.set_id is None or content.base_version is None:
        return None
    try:
        return sets.load_set(saved, content.set_id, content.base_version)
    except NotFoundError:
        return None


def has_unsaved(draft: DraftLog, base: sets.SavedSet | None) -> bool:
    work = draft.content.work
    if base is None:
        # One seed or name, picked and left, is no work to keep.
        brought = (
            len(work.seeds) > 1
            or work.answers
            or work.description
            or work.expression
            or work.advice
        )
        return bool(brought or draft.start.items or draft.stacks["undo"] or draft.stacks["redo"])
    own = title_of(draft), set(draft.items), work
    return own != (base.name[:MAX_NAME], set(base.items), work_behind(base))
