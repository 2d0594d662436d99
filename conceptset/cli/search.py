"""`conceptset search`."""

from typing import Annotated

import typer

from conceptset.cli.options import StorePath, open_snapshot
from conceptset.errors import InputError, NotFoundError

_STATUSES = {"S": "standard", "C": "classification"}

app = typer.Typer()


@app.command()
def search(
    words: Annotated[list[str], typer.Argument(help="Words, an id, or a code: ICD10CM:E11.9.")],
    store: StorePath,
    domain: Annotated[list[str] | None, typer.Option(help="Only this domain. Repeatable.")] = None,
    standard: Annotated[bool, typer.Option("--standard", help="Only standard concepts.")] = False,
    limit: Annotated[int, typer.Option(min=1, help="How many to show.")] = 20,
) -> None:
    """Find concepts, best first. Prefixes, word order and small typos are forgiven."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    snapshot = open_snapshot(store)
    vocabulary, usage = snapshot.vocabulary, snapshot.counts.descendant_records
    known = {name.lower(): name for name in sorted(vocabulary.domains.names)}
    if unknown := [name for name in domain or () if name.lower() not in known]:
        raise InputError(f"There is no domain {unknown[0]}. Use {', '.join(known.values())}.")
    domains = [known[name.lower()] for name in domain or ()]
    text = " ".join(words)
    rows = snapshot.search.ranked(
        text, usage, domains=domains, standard_only=standard, code_prefixes=True, limit=limit
    )
    if not len(rows):
        raise NotFoundError(f'No concept matches "{text}". Try fewer words, or a code.')

    concepts, console = vocabulary.concepts.take(rows).to_pylist(), Console()
    header = ("Id", "Name", "Domain", "Code", "Status", "Records")
    lines = [
        (
            str(concept["concept_id"]),
            " ".join(concept["concept_name"].split()),
            concept["domain_id"],
            f"{concept['vocabulary_id']}:{concept['concept_code']}",
            "retired"
            if concept["invalid_reason"]
            else _STATUSES.get(concept["standard_concept"], "source"),
            str(records or f"<{snapshot.counts.threshold}"),
        )
        for concept, records in zip(concepts, usage[rows].tolist(), strict=True)
    ]
    if not console.is_terminal:
        print(*map("\t".join, [header, *lines]), sep="\n")
        return
    table = Table(*(Column(title, no_wrap=title != "Name") for title in header), box=None)
    for line in lines:
        table.add_row(*map(Text, line))
    console.print(table)
