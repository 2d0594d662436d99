"""`conceptset search`."""

from typing import Annotated

import typer

from conceptset.cli.opening import open_snapshot
from conceptset.cli.options import StorePath
from conceptset.errors import NotFoundError

app = typer.Typer()


@app.command()
def search(
    words: Annotated[
        list[str],
        typer.Argument(metavar="WORD...", help="Words, an id, a code or a pattern: E11.*"),
    ],
    store: StorePath,
    domain: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this domain. Repeatable.")
    ] = None,
    standard: Annotated[bool, typer.Option("--standard", help="Only standard concepts.")] = False,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="How many to show.")] = 20,
) -> None:
    """Find concepts, best first. Abbreviations, prefixes and small typos are understood."""
    from conceptset.audit import search as finding
    from conceptset.audit.concepts import describe
    from conceptset.cli.set_reports import show_concepts

    snapshot, text = open_snapshot(store), " ".join(words)
    rows = finding.search(snapshot, text, domain, standard, limit)
    if not len(rows):
        raise NotFoundError(
            f'No name, synonym or code in this site\'s vocabulary matches "{text}". '
            "Try fewer or other words, or the start of a code."
        )
    show_concepts(describe(snapshot, rows), snapshot.counts.threshold)
