"""`conceptset snapshots`: list, verify, promote, upgrade, roll back and prune."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from conceptset.cli.options import StorePath
from conceptset.errors import StoreError

if TYPE_CHECKING:
    from conceptset.store.snapshots import Store

app = typer.Typer(name="snapshots", help="Look after a store's snapshots.", no_args_is_help=True)


def _open(path: Path) -> "Store":
    from conceptset.store.snapshots import Store

    store = Store(path)
    if not store.ids() and not store.last_refresh():
        raise store.has_no_snapshot()
    return store


@app.command("list")
def list_snapshots(store: StorePath) -> None:
    """Show the snapshots, and how the last refresh ended."""
    opened = _open(store)
    for snapshot_id in opened.ids():
        state = "in use" if opened.in_use(snapshot_id) else ""
        state = "current" if snapshot_id == opened.current_id() else state
        print(f"{snapshot_id}  {state:7}  {_describe(opened, snapshot_id)}")
    if last := opened.last_refresh():
        print(f"Last refresh: {last.outcome} at {last.at:%Y-%m-%d %H:%M} UTC. {last.message}")


def _describe(store: "Store", snapshot_id: str) -> str:
    try:
        manifest = store.open(snapshot_id).manifest
    except StoreError as error:
        return str(error)
    sizes = f"{manifest.sizes['concepts']:,} concepts, {manifest.sizes['persons']:,} persons"
    return f"vocabulary {manifest.vocabulary_version}, {sizes}"


@app.command()
def verify(
    store: StorePath,
    snapshot: Annotated[str | None, typer.Argument(help="By default, the current one.")] = None,
) -> None:
    """Compare each file of a snapshot with its checksum."""
    opened = _open(store).open(snapshot) if snapshot else _open(store).current()
    opened.verify()
    print(f"Snapshot {opened.id} is whole.")


@app.command()
def promote(
    store: StorePath, snapshot: Annotated[str, typer.Argument(help="Its id or serial number.")]
) -> None:
    """Make a snapshot current, past the gate."""
    opened = _open(store)
    with opened.lock():
        print(f"Snapshot {opened.promote(snapshot)} is current.")


@app.command()
def upgrade(store: StorePath) -> None:
    """Rebuild the current snapshot for this release. It needs no warehouse."""
    from conceptset.upgrade import upgrade

    print(f"Snapshot {upgrade(_open(store)).id} is current.")


@app.command()
def rollback(store: StorePath) -> None:
    """Return to the snapshot that was current before."""
    opened = _open(store)
    with opened.lock():
        print(f"Snapshot {opened.roll_back()} is current.")


@app.command()
def prune(
    store: StorePath,
    keep: Annotated[int, typer.Option(min=1, metavar="N", help="How many snapshots to keep.")] = 3,
) -> None:
    """Remove old snapshots. The current one, the newest and any in use stay."""
    opened = _open(store)
    with opened.lock():
        removed = opened.prune(keep)
    left = len(opened.ids())
    why = " The current one, the newest and any in use always stay." if left > keep else ""
    print(f"Removed {', '.join(removed) or 'nothing'}; {left} left.{why}")
