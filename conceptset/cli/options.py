"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer


def _configured_store() -> Path:
    from conceptset.settings import Settings

    return Settings.load().store


StorePath = Annotated[
    Path,
    typer.Option(
        "--store",
        default_factory=_configured_store,
        show_default="conceptset-store",
        metavar="DIR",
        help="The folder of snapshots and saved work.",
    ),
]
Cdm = Annotated[
    str | None,
    typer.Option(metavar="SOURCE", help="A database URL, or a folder or zip of CDM tables."),
]
CdmSchema = Annotated[str | None, typer.Option(metavar="NAME", help="The CDM's schema.")]
VocabularySource = Annotated[
    str | None,
    typer.Option(metavar="SOURCE", help="The vocabulary's folder, zip or URL, if not the CDM's."),
]
VocabularySchema = Annotated[
    str | None, typer.Option(metavar="NAME", help="The vocabulary's schema, if not the CDM's.")
]
_TABLES = "Reading a table"
Column = Annotated[
    list[str] | None,
    typer.Option(
        metavar="TITLE", help="A column of concepts. May be repeated.", rich_help_panel=_TABLES
    ),
]
CodeSystem = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The codes' vocabulary, or OMOP for ids.", rich_help_panel=_TABLES
    ),
]
SetsBy = Annotated[
    str | None,
    typer.Option(
        metavar="TITLE",
        help="The column that names each set; none; or columns, for a set from each.",
        rich_help_panel=_TABLES,
    ),
]
