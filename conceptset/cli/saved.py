"""`conceptset saved`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from conceptset.cli.options import StorePath

if TYPE_CHECKING:
    from conceptset.store.saved.database import SavedWork

app = typer.Typer(name="saved", help="Back up and restore saved work.", no_args_is_help=True)


def open_saved(store: Path) -> "SavedWork":
    from conceptset.settings import Settings
    from conceptset.store.saved.database import open_saved_work

    return open_saved_work(store, Settings.load().database)


@app.command()
def backup(file: Annotated[Path, typer.Argument(help="A new file.")], store: StorePath) -> None:
    """Copy sets, drafts and mapping projects to one file. The server may keep running."""
    from conceptset.store.saved.backup import back_up

    print(f"Backed up {back_up(open_saved(store), file):,} rows to {file}.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file that `backup` wrote.")],
    store: StorePath,
    replace: Annotated[
        bool, typer.Option("--replace", help="Discard the work that is saved there now.")
    ] = False,
) -> None:
    """Load a backup into SQLite or PostgreSQL, whole or not at all."""
    from conceptset.store.saved import backup

    print(f"Restored {backup.restore(open_saved(store), file, replace):,} rows from {file}.")
