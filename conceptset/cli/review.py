"""`conceptset review`: finish a proposal by answering the questions that count most."""

import getpass
from typing import TYPE_CHECKING, Annotated

import typer

from conceptset.cli.options import StorePath, open_snapshot
from conceptset.cli.recommend import (
    Breadth,
    Description,
    Draft,
    Name,
    Seeds,
    build_query,
    write_proposal,
)
from conceptset.cli.saved import open_saved
from conceptset.errors import InputError

if TYPE_CHECKING:
    from conceptset.proposal.query import Proposal
    from conceptset.review.session import Review
    from conceptset.store.saved.sets import SavedSet
    from conceptset.store.snapshot import Snapshot

app = typer.Typer()

#: Whether each reply accepts, and whether it covers the whole branch.
ANSWERS = {"y": (True, False), "n": (False, False), "yy": (True, True), "nn": (False, True)}
HELP = (
    "y yes, n no; yy or nn for the concept with all under it; add a note after a space.\n"
    "s skip, u undo, t table, w save the set, a save and approve it, q quit."
)


@app.command()
def review(
    store: StorePath,
    seeds: Seeds = None,
    draft: Draft = None,
    name: Name = None,
    description: Description = None,
    cut: Breadth = "balanced",
    resume: Annotated[
        str | None, typer.Option(metavar="ID", help="Go on with a draft; `saved list` has them.")
    ] = None,
    out: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write the set here when it is saved.")
    ] = None,
) -> None:
    """Finish a proposal by answering questions. Each answer is saved at once."""
    from conceptset.review.session import Review
    from conceptset.review.work import Work
    from conceptset.store.saved.drafts import load_draft

    snapshot, saved, author = open_snapshot(store), open_saved(store), getpass.getuser()
    if resume and (seeds or draft or name or description):
        raise InputError("--resume goes on with the seeds and the name that the review has.")
    if resume:
        session = Review(snapshot, saved, author, load_draft(saved, resume))
    else:
        query = build_query(store, snapshot, seeds, draft, name=name, description=description)
        fields = query.model_dump(
            include={"name", "description", "seeds", "expression"}, exclude_none=True
        )
        session = Review(snapshot, saved, author, Work(**fields, cut=cut))
    version = None
    try:
        version = _converse(session, snapshot)
    finally:
        if version is None:
            command = f"conceptset review --resume {session.draft.id}"
            print(f"\nThe answers are kept. Go on with `{command}`.")
    if version is not None:
        print(f"Saved as saved:{version.set_id}, version {version.version}.")
        if out:
            write_proposal(session.proposal, None, snapshot, out)
        else:
            print(f"`conceptset convert saved:{version.set_id}` writes it for ATLAS.")


def _converse(session: "Review", snapshot: "Snapshot") -> "SavedSet | None":
    from conceptset.cli.proposal_table import print_proposal, size_text
    from conceptset.review.work import Answer

    threshold = snapshot.counts.threshold
    print_proposal(session.proposal, threshold)
    print(HELP)
    skipped: set[int] = set()
    while True:
        before = session.proposal
        question = next((concept for concept in before.questions if concept not in skipped), None)
        _ask(snapshot, before, question, len(session.work.answers))
        try:
            key, _, note = input("> ").strip().partition(" ")
        except EOFError:
            return None
        match key.lower():
            case "q":
                return None
            case "w" | "a" as command:
                return session.save(approved=command == "a")
            case "t":
                print_proposal(before, threshold)
            case "u":
                session.undo()
            case "s" if question is not None:
                skipped.add(question)
            case reply if reply in ANSWERS and question is not None:
                accepted, branch = ANSWERS[reply]
                session.answer(
                    Answer(concept_id=question, accepted=accepted, branch=branch, note=note[:5_000])
                )
            case _:
                print(HELP)
        old, new = set(before.members), set(session.proposal.members)
        _tell_change("In", new - old, snapshot)
        _tell_change("Out", old - new, snapshot)
        if old != new:
            print(f"  Now {size_text(session.proposal, threshold)}.")


def _tell_change(side: str, concept_ids: set[int], snapshot: "Snapshot") -> None:
    from conceptset.formats.imported import some
    from conceptset.formats.scripts import one_line

    rows = snapshot.vocabulary.rows(sorted(concept_ids))
    if len(rows):
        most_used_first = rows[snapshot.counts.records[rows].argsort()[::-1]]
        print(" ", one_line(f"{side}: {some(snapshot.vocabulary.names(most_used_first), 3)}"))


def _ask(snapshot: "Snapshot", proposal: "Proposal", question: int | None, answered: int) -> None:
    from conceptset.audit.concepts import count_text
    from conceptset.formats.scripts import one_line

    if question is None:
        print("\nNo question is left.")
        return
    candidate = next(each for each in proposal.candidates if each.concept_id == question)
    counts, [row] = snapshot.counts, snapshot.vocabulary.rows([question])
    size = f"{count_text(candidate.records, counts.threshold)} records"
    if below := len(snapshot.vocabulary.descendants.of(row)) - 1:
        together = count_text(int(counts.descendant_records[row]), counts.threshold)
        size += f"; {together} with the {below:,} under it"
    advice = "; more answers would change little" if proposal.settled else ""
    side = "in" if candidate.member else "out"
    print()
    print(one_line(f"[{answered} answered{advice}] Does this belong in {proposal.name}?"))
    print(" ", one_line(f"{candidate.concept_id} {candidate.name} ({size})"))
    print(" ", one_line(f"now {side}, {candidate.probability:.0%}: {'; '.join(candidate.reasons)}"))
