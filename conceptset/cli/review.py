"""`conceptset review`: finish a proposal by answering the questions that count most."""

import getpass
from typing import TYPE_CHECKING, Annotated

import typer

from conceptset.cli.options import StorePath, open_snapshot
from conceptset.cli.recommend import Description, Draft, Name, Seeds, build_query
from conceptset.cli.saved import open_saved
from conceptset.errors import InputError

if TYPE_CHECKING:
    from conceptset.expansion.review import Review
    from conceptset.expansion.schema import Proposal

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
    resume: Annotated[
        str | None, typer.Option(metavar="ID", help="Go on with an earlier review.")
    ] = None,
) -> None:
    """Finish a proposal by answering questions. Each answer is saved at once."""
    from conceptset.expansion.review import Review
    from conceptset.expansion.work import Work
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
        session = Review(snapshot, saved, author, Work(**fields))
    try:
        _converse(session, snapshot.counts.threshold)
    finally:
        print(
            f"\nThe answers are kept. Go on with `conceptset review --resume {session.draft.id}`."
        )


def _converse(session: "Review", threshold: int) -> None:
    from conceptset.cli.proposal_table import print_proposal
    from conceptset.expansion.work import Answer

    print_proposal(session.proposal, threshold)
    print(HELP)
    skipped: set[int] = set()
    while True:
        before = session.proposal
        question = next((concept for concept in before.questions if concept not in skipped), None)
        _ask(before, question, len(session.work.answers))
        try:
            key, _, note = input("> ").strip().partition(" ")
        except EOFError:
            return
        match key.lower():
            case "q":
                return
            case "w" | "a" as command:
                version = session.save(approved=command == "a")
                print(f"Saved as saved:{version.set_id}, version {version.version}.")
                print(f"`conceptset convert saved:{version.set_id}` writes it for ATLAS.")
                return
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
        if old != new:
            print(f"  {len(new - old):,} in, {len(old - new):,} out: {len(new):,} concepts now.")


def _ask(proposal: "Proposal", question: int | None, answered: int) -> None:
    from conceptset.formats.scripts import one_line

    if question is None:
        print("\nNo question is left.")
        return
    candidate = next(each for each in proposal.candidates if each.concept_id == question)
    advice = "; more answers would change little" if proposal.settled else ""
    print()
    print(one_line(f"[{answered} answered{advice}] Does this belong in {proposal.name}?"))
    print(" ", one_line(f"{candidate.concept_id} {candidate.name}"))
    side = "in" if candidate.member else "out"
    print(" ", one_line(f"now {side}, {candidate.probability:.0%}: {'; '.join(candidate.reasons)}"))
