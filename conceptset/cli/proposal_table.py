"""A proposal as a terminal shows it."""

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from conceptset.expansion.schema import Candidate, Proposal

SHOWN = 15
#: Of the other concepts, at most this many are shown, and only those with some chance.
CLOSE, LEAST_CLOSE = 8, 0.05


def print_proposal(proposal: Proposal, threshold: int) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    size, items = proposal.cuts[proposal.cut], len(proposal.expression["items"])
    console.print(proposal.name, style="bold")
    console.print(
        f"{size.concepts:,} concepts with {size.records:,} records here, "
        f"written as {items:,} item{'s' * (items != 1)}. "
        + ", ".join(
            f"{cut}: {other.concepts:,}" for cut, other in proposal.cuts.items()
        ).capitalize()
        + "."
    )
    for note in proposal.notes:
        console.print(note, style="yellow")

    def section(descendant: bool, member: bool) -> list[Candidate]:
        return [c for c in proposal.candidates if (c.descendant, c.member) == (descendant, member)]

    table = Table(
        Column("Concept", justify="right", no_wrap=True),
        Column("Name", ratio=4),
        Column("Prob." if proposal.calibrated else "Score", justify="right"),
        Column("Records", justify="right", no_wrap=True),
        Column("Why", ratio=5),
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
        expand=True,
    )
    kept = sorted(
        section(True, True), key=lambda c: (c.concept_id not in proposal.seeds, -(c.records or 0))
    )
    added = section(False, True)
    others = section(False, False)
    close = [c for c in others if c.probability >= LEAST_CLOSE or not proposal.calibrated]
    for title, candidates, total in (
        ("Seeds and descendants", kept, size.concepts - len(added)),
        ("Added from elsewhere", added, None),
        ("Descendants left out", section(True, False), None),
        ("Not taken, but close", close[:CLOSE], None),
    ):
        if candidates:
            table.add_row("", Text(title, style="bold"))
            for candidate in candidates[:SHOWN]:
                records = f"{candidate.records:,}" if candidate.records else f"<{threshold}"
                cells = (
                    candidate.name,
                    f"{candidate.probability:.2f}",
                    records,
                    "; ".join(candidate.reasons),
                )
                table.add_row(str(candidate.concept_id), *cells)
            if (more := (total or len(candidates)) - len(candidates[:SHOWN])) > 0:
                table.add_row("", f"and {more:,} more", style="dim")
            table.add_section()
    console.print(table)
    console.print(
        f"Snapshot {proposal.snapshot}, vocabulary {proposal.vocabulary_version}", style="dim"
    )
