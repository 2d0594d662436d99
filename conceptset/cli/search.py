"""`conceptset search`."""

from typing import Annotated

import typer

from conceptset.cli.options import StorePath, open_snapshot
from conceptset.errors import NotFoundError

app = typer.Typer()


@app.command()
def search(
    words: Annotated[list[str], typer.Argument(help="Words, an id, or a code: ICD10CM:E11.9.")],
    store: StorePath,
    domain: Annotated[list[str] | None, typer.Option(help="Only this domain. Repeatable.")] = None,
    standard: Annotated[bool, typer.Option("--standard", help="Only standard concepts.")] = False,
    limit: Annotated[int, typer.Option(min=1, help="How many to show.")] = 20,
) -> None:
    """Find concepts, best first. Abbreviations, prefixes and small typos are understood."""
    from conceptset.audit import concepts
    from conceptset.cli.set_reports import show_concepts

    snapshot, text = open_snapshot(store), " ".join(words)
    rows = concepts.search(snapshot, text, domain, standard, limit)
    if not len(rows):
        raise NotFoundError(
            f'No name, synonym or code in this site\'s vocabulary matches "{text}". '
            "Try fewer or other words, or the start of a code."
        )
    show_concepts(concepts.describe(snapshot, rows), snapshot.counts.threshold)
