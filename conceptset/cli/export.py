"""`conceptset export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from conceptset.cli.opening import open_snapshot
from conceptset.cli.options import StorePath
from conceptset.errors import InputError

app = typer.Typer(name="export", help="Write tables for other tools.", no_args_is_help=True)


@app.command()
def recommended(
    store: StorePath,
    out: Annotated[Path | None, typer.Option(metavar="CSV", help="Write this file.")] = None,
    database: Annotated[
        str | None,
        typer.Option(
            metavar="URL", envvar="CONCEPTSET_EXPORT_DATABASE", help="PostgreSQL or DuckDB."
        ),
    ] = None,
    schema: Annotated[
        str | None, typer.Option(metavar="NAME", help="Load into this schema there.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace the table or file if it exists.")
    ] = False,
) -> None:
    """Write PHOEBE's concept_recommended table. By default as CSV, on standard output."""
    from conceptset.proposal.proposer import Proposer
    from conceptset.warehouse import recommended as table

    if schema and out:
        raise InputError("Give either --out or --schema, not both.")
    if not out and bool(database) != bool(schema):
        raise InputError("To load the table, give both --database and --schema.")
    snapshot = open_snapshot(store)
    batches = table.with_ids(snapshot.vocabulary, Proposer(snapshot).recommended_table())
    if database and schema:
        count = table.load(batches, database, schema, replace=replace)
    elif out:
        count = table.save(batches, out, replace=replace)
    else:
        count = table.write_csv(batches, sys.stdout.buffer)
    print(f"Wrote {count:,} rows from snapshot {snapshot.id}.", file=sys.stderr)
