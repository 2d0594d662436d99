"""`conceptset saved`."""

import getpass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from conceptset.cli.options import StorePath

if TYPE_CHECKING:
    from conceptset.store.saved.database import SavedWork

app = typer.Typer(name="saved", help="List, back up and restore saved work.", no_args_is_help=True)


def open_saved(store: Path) -> "SavedWork":
    from conceptset.settings import Settings
    from conceptset.store.saved.database import open_saved_work

    return open_saved_work(store, Settings.load().database)


@app.command("list")
def list_(store: StorePath) -> None:
    """Show the saved sets, and your unsaved drafts."""
    from conceptset.formats.write.scripts import one_line
    from conceptset.store.saved.drafts import drafts_of
    from conceptset.store.saved.sets import list_sets

    saved = open_saved(store)
    lines = [
        f"{f'saved:{each.set_id}':16}  {each.saved_at:%Y-%m-%d}  {each.name} (version "
        f"{each.version} by {each.saved_by}{', approved' if each.approved_at else ''})"
        for each in list_sets(saved)
    ] + [
        f"{draft.id}  {draft.changed_at:%Y-%m-%d}  {draft.name} (draft, for `review --resume`)"
        for draft in drafts_of(saved, getpass.getuser())
        if draft.has_unsaved
    ]
    print("\n".join(map(one_line, lines)) or f"Nothing is saved in {saved.place}.")


@app.command()
def backup(file: Annotated[Path, typer.Argument(help="A new file.")], store: StorePath) -> None:
    """Copy sets, drafts, studies and mapping projects to one file. The server may keep running."""
    from conceptset.store.saved.backup import back_up

    print(f"Backed up to {file} ({back_up(open_saved(store), file)}).")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file that `backup` wrote.")],
    store: StorePath,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace the saved work; a copy of it is kept.")
    ] = False,
) -> None:
    """Load a backup, whole or not at all."""
    from conceptset.store.saved import backup

    print(f"Restored {file} ({backup.restore(open_saved(store), file, replace)}).")
