"""What `conceptset review` prints."""

import numpy as np

from conceptset.audit.concepts import count_text
from conceptset.cli.proposal_table import print_proposal
from conceptset.errors import ConflictError
from conceptset.formats.imported import counted, some
from conceptset.formats.write.scripts import one_line
from conceptset.review.draft import DraftLog
from conceptset.review.session import Review
from conceptset.review.steps import Decide
from conceptset.review.view import DraftView
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.expression import resolve


def show_set(session: Review, view: DraftView) -> None:
    snapshot = session.editor.snapshot
    found = session.editor.suggestions(session.draft)
    if view.follows and found.proposal:
        print_proposal(found.proposal, snapshot.counts.threshold)
        return
    print(one_line(f"{view.name}: {_size(snapshot, view)}. Only your answers change it."))
    for note in view.layout.notes:
        print(one_line(note))
    _list("Holds", found.members, snapshot, 10)
    _list("Suggested to add", found.joining, snapshot, 10)
    _list("Suggested to drop", found.leaving, snapshot, 10)


def show_history(draft: DraftLog) -> None:
    for event in draft.events(draft.entries):
        more = f" ({event.note})" * bool(event.note) + " [undone]" * event.undone
        print(" ", one_line(f"{event.at:%Y-%m-%d %H:%M} {event.author}: {event.label}{more}"))


def ask(snapshot: Snapshot, view: DraftView, question: int | None) -> None:
    line = next((line for line in view.layout.lines if line.concept_id == question), None)
    if line is None:
        print("\nNo question is left.")
        return
    threshold, [row] = snapshot.counts.threshold, snapshot.vocabulary.rows([line.concept_id])
    size = f"{count_text(line.records, threshold)} records"
    if below := len(snapshot.vocabulary.descendants.of(row)) - 1:
        size += f"; {count_text(line.descendant_records, threshold)} with the {below:,} under it"
    answered = sum(each.accepted is not None and not each.by_model for each in view.said)
    advice = "; more answers would change little" * (view.layout.settled and not line.suggested)
    chance = "" if line.probability is None else f", {line.probability:.0%}"
    print()
    print(one_line(f"[{answered} answered{advice}] Does this belong in {view.name}?"))
    print(" ", one_line(f"{line.concept_id} {line.name} ({size})"))
    print(" ", one_line(f"now {'in' if line.member else 'out'}{chance}: {'; '.join(line.reasons)}"))


def tell_change(snapshot: Snapshot, before: DraftLog, after: DraftLog, view: DraftView) -> None:
    for entry in after.entries[len(before.entries) :]:
        if not isinstance(entry.step, Decide) or entry is not after.entries[-1]:
            print(" ", one_line(f"{entry.label} ({entry.author})."))
    old, new = (resolve(snapshot.vocabulary, draft.items) for draft in (before, after))
    _list("In", np.setdiff1d(new, old), snapshot, 3)
    _list("Out", np.setdiff1d(old, new), snapshot, 3)
    if not np.array_equal(old, new):
        print(f"  Now {_size(snapshot, view)}.")


def tell_conflict(session: Review, error: ConflictError) -> None:
    print(" ", one_line(str(error)))
    if (saved := session.standing()) and saved.latest.version != saved.version:
        print("  ww saves yours as a new set, and keeps theirs. The page can save it after theirs.")


def _size(snapshot: Snapshot, view: DraftView) -> str:
    records = count_text(view.records, snapshot.counts.threshold)
    return f"{counted(view.concepts, 'concept')} with {records} records here"


def _list(title: str, rows: np.ndarray, snapshot: Snapshot, shown: int) -> None:
    if len(rows):
        most_used_first = rows[snapshot.counts.records[rows].argsort()[::-1]]
        print(" ", one_line(f"{title}: {some(snapshot.vocabulary.names(most_used_first), shown)}"))
