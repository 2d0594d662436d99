"""`conceptset sql`: the counting queries, for a database administrator."""

from pathlib import Path
from typing import Annotated

import typer

from conceptset.cli.options import CdmSchema, VocabularySchema

app = typer.Typer()


@app.command()
def sql(
    dialect: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="postgresql, duckdb, spark, mssql, redshift, snowflake, bigquery or databricks.",
        ),
    ] = "postgresql",
    cdm_schema: CdmSchema = None,
    vocabulary_schema: VocabularySchema = None,
    table: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="An event table to count.", show_default="all six"),
    ] = None,
    threshold: Annotated[
        int, typer.Option(min=2, metavar="N", help="Drop counts of fewer persons.")
    ] = 11,
    streamed: Annotated[
        bool, typer.Option("--streamed", help="Print instead what a refresh runs by default.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write one file for each query.")
    ] = None,
) -> None:
    """Print the SQL that counts a CDM. Review it, or run it for `refresh --aggregates`."""
    from conceptset.warehouse.scripts import Scripts

    scripts = Scripts(dialect, cdm_schema, vocabulary_schema, table or [])
    for name, query in (scripts.streamed() if streamed else scripts.aggregates(threshold)).items():
        text = (
            f"-- {name}\n" if streamed else f"-- Export the answer as {name}.csv, with a header.\n"
        )
        if out:
            out.mkdir(parents=True, exist_ok=True)
            (out / f"{name}.sql").write_text(text + query, "utf-8")
            print(out / f"{name}.sql")
        else:
            print(text + query)
