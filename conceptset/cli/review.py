"""`conceptset review`: finish a proposal by answering the questions that count most."""

import getpass
from typing import TYPE_CHECKING, Annotated

import typer

from conceptset.cli.assistant import Assist, AssistantFiles, ShowSent, reached
from conceptset.cli.opening import open_proposer
from conceptset.cli.options import StorePath
from conceptset.cli.recommend import Breadth, Description, Draft, Name, Seeds, build_query
from conceptset.cli.saved import open_saved
from conceptset.errors import ConflictError, InputError

if TYPE_CHECKING:
    from pathlib import Path

    from conceptset.proposal.query import Advice
    from conceptset.review.draft import Start
    from conceptset.review.session import Review
    from conceptset.review.steps import Step
    from conceptset.review.view import DraftView
    from conceptset.store.snapshot import Snapshot

app = typer.Typer()

#: Whether each reply accepts, and whether it covers the whole branch.
ANSWERS = {"y": (True, False), "n": (False, False), "yy": (True, True), "nn": (False, True)}
HELP = (
    "y yes, n no; yy or nn for the concept with all under it; add a note after a space.\n"
    "s skip, u undo, r redo, t table, h history, x take all suggestions,\n"
    "w save the set, a save and approve it, q quit."
)


@app.command()
def review(
    store: StorePath,
    seeds: Seeds = None,
    draft: Draft = None,
    name: Name = None,
    description: Description = None,
    cut: Breadth = "balanced",
    edit: Annotated[
        str | None,
        typer.Option(metavar="SET", help="Review saved:12, library:NAME or a file as it is."),
    ] = None,
    resume: Annotated[
        str | None, typer.Option(metavar="ID", help="Go on with a draft; `saved list` has them.")
    ] = None,
    out: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write the set here when it is saved.")
    ] = None,
    assist: Assist = False,
    assistant_files: AssistantFiles = None,
    show_sent: ShowSent = False,
) -> None:
    """Finish a proposal by answering questions. Each answer is saved at once."""
    from conceptset.assistant.advisor import Advisor
    from conceptset.audit.sources import sets_at
    from conceptset.cli.set_files import write_sets
    from conceptset.review.draft import Start
    from conceptset.review.editor import Editor
    from conceptset.review.session import Review
    from conceptset.review.work import Work

    if sum(map(bool, (resume, edit, seeds or draft or name or description))) > 1:
        raise InputError("--resume and --edit go on with the seeds and the name that the set has.")
    editor = Editor(proposer := open_proposer(store, name, description))
    snapshot, saved, author = proposer.snapshot, open_saved(store), getpass.getuser()
    if resume:
        session = Review(editor, saved, author, resume)
    elif edit:
        session = Review.begin(editor, saved, author, _start_of(edit, store, snapshot))
    else:
        query = build_query(store, snapshot, seeds, draft, name=name, description=description)
        fields = query.model_dump(
            include={"name", "description", "seeds", "expression"}, exclude_none=True
        )
        session = Review.begin(editor, saved, author, Start(work=Work(**fields, cut=cut)))
    is_saved = False
    try:
        with reached(store, assist, assistant_files, show_sent) as assistant:
            if assistant:
                _consult(session, Advisor(proposer).advise(editor.query(session.draft), assistant))
        is_saved = _converse(session)
    finally:
        if not is_saved:
            command = f"conceptset review --resume {session.summary.id}"
            print(f"\nThe answers are kept. Go on with `{command}`.")
    if is_saved:
        done = session.draft
        print(f"Saved as saved:{done.content.set_id}, version {done.content.base_version}.")
        if out:
            [written] = sets_at(f"saved:{done.content.set_id}", store, snapshot)
            write_sets([written], None, snapshot, out)
        else:
            print(f"`conceptset convert saved:{done.content.set_id}` writes it for ATLAS.")


def _start_of(source: str, store: "Path", snapshot: "Snapshot") -> "Start":
    from conceptset.audit.sources import saved_set_id, saved_sets
    from conceptset.cli.set_files import find_set
    from conceptset.review.origins import start_editing, start_from

    found = find_set(source, store, snapshot, None)
    if (set_id := saved_set_id(source)) is None:
        return start_from(snapshot.vocabulary, found)
    [version] = saved_sets(store, set_id)
    return start_editing(version, version.version)


def _consult(session: "Review", advice: "Advice") -> None:
    """A failure is only told, so that it replaces no earlier advice."""
    from conceptset.review.steps import Advise

    if advice.calls:
        session.take(Advise(advice=advice))
    else:
        print(*advice.notes)


def _converse(session: "Review") -> bool:
    """Whether it ended with a save."""
    from conceptset.cli import review_lines as lines
    from conceptset.review import steps
    from conceptset.review.view import view_of

    snapshot, view = session.editor.snapshot, view_of(session.editor, session.draft)
    lines.show_set(session, view)
    print(HELP)
    skipped: set[int] = set()
    while True:
        question = next((it for it in view.layout.questions if it not in skipped), None)
        lines.ask(snapshot, view, question)
        try:
            key, _, note = input("> ").strip().partition(" ")
        except EOFError:
            return False
        if (key := key.lower()) == "q":
            return False
        if step := _step(key, note[:5_000].replace("\0", ""), view, question):
            before = session.draft
            try:
                session.take(step)
            except ConflictError as error:
                lines.tell_conflict(session, error)
            else:
                if isinstance(step, steps.Save):
                    return True
            view = view_of(session.editor, session.draft)
            lines.tell_change(snapshot, before, session.draft, view)
        elif key == "s" and question is not None:
            skipped.add(question)
        elif key == "t":
            lines.show_set(session, view)
        elif key == "h":
            lines.show_history(session.draft)
        else:
            print(HELP)


def _step(key: str, note: str, view: "DraftView", question: int | None) -> "Step | None":
    from conceptset.review import steps

    if key in ANSWERS and question is not None:
        accepted, branch = ANSWERS[key]
        return steps.Decide(concept_id=question, accepted=accepted, branch=branch, note=note)
    if key == "u":
        return steps.Undo(kind="undo", of=view.undo[0].key if view.undo else None)
    if key == "r":
        return steps.Undo(kind="redo", of=view.redo[0].key if view.redo else None)
    if key == "x":
        return steps.Take(revision=view.revision, note=note)
    if key in ("w", "a", "ww"):
        return steps.Save(revision=view.revision, note=note, approve=key == "a", as_new=key == "ww")
    return None
