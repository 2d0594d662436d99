"""A proposal as a terminal shows it."""

import shlex
from collections.abc import Iterator

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from conceptset.audit.concepts import count_text
from conceptset.formats.imported import counted, some
from conceptset.proposal.query import Candidate, Proposal

#: Descendants that stay in need less of a look than additions, which may take two lines in three.
KEPT_SHARE = 3
#: Of the other concepts, at most this many are shown, and only those with some chance.
CLOSE, LEAST_CLOSE = 8, 0.05


def notes_on(proposal: Proposal) -> Iterator[str]:
    if name := proposal.library_set:
        option = shlex.quote(f"library:{name}")
        yield f'The library has a set "{name}". To take it as it is, give `--from {option}`.'
    yield from proposal.notes


def print_proposal(proposal: Proposal, threshold: int, limit: int = 20) -> None:
    """`limit` is the most lines of one list; 0 shows all."""
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(proposal.name, style="bold")
    cuts = ", ".join(f"{cut}: {size.concepts:,}" for cut, size in proposal.cuts.items())
    items = counted(len(proposal.expression["items"]), "item")
    console.print(f"{size_text(proposal, threshold)}, written as {items}. {cuts.capitalize()}.")
    for note in notes_on(proposal):
        console.print(note, style="yellow")

    if any(not part.in_name for part in proposal.reading):
        console.print(_reading_table(proposal, threshold))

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
    for title, shown, total in _sections(proposal, limit):
        if shown:
            table.add_row("", Text(title, style="bold"))
            for candidate in shown:
                table.add_row(
                    str(candidate.concept_id),
                    candidate.name,
                    f"{candidate.probability:.2f}",
                    count_text(candidate.records, threshold),
                    "; ".join(candidate.reasons),
                )
            if total > len(shown):
                table.add_row("", f"and {total - len(shown):,} more", style="dim")
            table.add_section()
    console.print(table)
    console.print(
        f"Snapshot {proposal.snapshot}, vocabulary {proposal.vocabulary_version}", style="dim"
    )


def _reading_table(proposal: Proposal, threshold: int) -> Table:
    counts = (Column(title, justify="right") for title in ("Concepts", "Records"))
    table = Table("Your words", "Taken as", *counts, box=box.SIMPLE_HEAD, pad_edge=False)
    for part in proposal.reading:
        if part.role != "mentioned":
            taken = ": ".join(filter(None, [part.role, part.meaning]))
            records = count_text(part.records, threshold) if part.concepts else ""
            table.add_row(
                part.text, taken, f"{part.concepts:,}" if part.matched else "no match", records
            )
    if mentioned := [part.text for part in proposal.reading if part.role == "mentioned"]:
        table.add_row(some(mentioned), "only mentioned")
    return table


def size_text(proposal: Proposal, threshold: int) -> str:
    size = proposal.cuts[proposal.cut]
    if size.records:
        return f"{counted(size.concepts, 'concept')} with {size.records:,} records here"
    return f"{counted(size.concepts, 'concept')}, none recorded for {threshold} persons here"


def _sections(proposal: Proposal, limit: int) -> Iterator[tuple[str, list[Candidate], int]]:
    def section(descendant: bool, member: bool) -> list[Candidate]:
        return [c for c in proposal.candidates if (c.descendant, c.member) == (descendant, member)]

    seeds = set(proposal.seeds)
    kept = sorted(section(True, True), key=lambda c: (c.concept_id not in seeds, -(c.records or 0)))
    added = section(False, True)
    left_out = sorted(
        section(True, False), key=lambda c: (-round(c.probability, 2), -(c.records or 0))
    )
    close = [c for c in section(False, False)[:CLOSE] if c.probability >= LEAST_CLOSE]
    most_kept = max(-(-limit // KEPT_SHARE), limit - len(added))
    yield "Seeds and descendants", kept[: most_kept or None], len(proposal.members) - len(added)
    yield "Added from elsewhere", added[: limit or None], len(added)
    yield "Descendants left out", left_out[: limit or None], len(left_out)
    yield "Not taken, but close", close[: limit or None], len(close)
