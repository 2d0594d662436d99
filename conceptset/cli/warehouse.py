"""`conceptset sql` and `conceptset doctor`: for whoever looks after the warehouse."""

from pathlib import Path
from typing import Annotated

import typer

from conceptset.cli.options import Cdm, CdmSchema, StorePath, VocabularySchema, VocabularySource
from conceptset.errors import WarehouseError

app = typer.Typer()


@app.command()
def sql(
    dialect: Annotated[
        str,
        typer.Option(
            help="postgresql, duckdb, spark, mssql, redshift, snowflake, bigquery or databricks."
        ),
    ] = "postgresql",
    cdm_schema: CdmSchema = None,
    vocabulary_schema: VocabularySchema = None,
    table: Annotated[
        list[str] | None, typer.Option(help="An event table to count.", show_default="all six")
    ] = None,
    threshold: Annotated[int, typer.Option(min=2, help="Drop counts of fewer persons.")] = 11,
    streamed: Annotated[
        bool, typer.Option("--streamed", help="Print instead what a refresh runs by default.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write one file for each query.")
    ] = None,
) -> None:
    """Print the SQL that counts a CDM, to review or to run for `refresh --aggregates`."""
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


@app.command()
def doctor(
    store: StorePath,
    cdm: Cdm = None,
    cdm_schema: CdmSchema = None,
    vocabulary: VocabularySource = None,
    vocabulary_schema: VocabularySchema = None,
) -> None:
    """Check the connection, rights, tables, indexes and disk that a refresh needs."""
    flags = dict(locals())
    from conceptset.settings import RefreshSettings
    from conceptset.warehouse import open_configured
    from conceptset.warehouse.doctor import examine

    settings = RefreshSettings.load(**flags)
    levels = []
    with open_configured(settings) as warehouse:
        for level, message in examine(warehouse, settings):
            print(f"{level:<8} {message}")
            levels.append(level)
    if "failed" in levels:
        raise WarehouseError("A refresh would fail. Mend what is marked as failed above.")
