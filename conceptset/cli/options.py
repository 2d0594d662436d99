"""Options that several commands share."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from conceptset.store.snapshot import Snapshot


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


def open_snapshot(store: Path) -> "Snapshot":
    from conceptset.store.snapshots import Store

    _keep_arrow_from_pandas()
    return Store(store).current()


def _keep_arrow_from_pandas() -> None:
    """For its first array, pyarrow imports pandas if it can: a fifth of a second, for nothing."""
    import pyarrow as pa

    class NoPandas:
        def find_spec(self, name: str, *_: object, **__: object) -> None:
            if name == "pandas":
                raise ModuleNotFoundError(name)

    sys.meta_path.insert(0, finder := NoPandas())
    try:
        pa.array([0])
    finally:
        sys.meta_path.remove(finder)
