"""`conceptset demo` and `conceptset simulate`: sites with simulated patients."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from conceptset.errors import InputError

app = typer.Typer()

DEMO_CODE, DEMO_NAME = "J18", "Pneumonia"


@app.command()
def demo(
    folder: Annotated[Path, typer.Option(help="Where to put it all.")] = Path("conceptset-demo"),
    encoder: Annotated[
        str | None,
        typer.Option(
            envvar="CONCEPTSET_ENCODER", help="The sentence encoder: a hub name, a folder, or none."
        ),
    ] = None,
) -> None:
    """Build a small site from ICD-10-CM and simulated patients, and propose a set."""
    from pydantic import SecretStr

    from conceptset.cli.proposal_table import print_proposal
    from conceptset.cli.refresh import print_summary
    from conceptset.client import Client
    from conceptset.refresh import refresh
    from conceptset.settings import RefreshSettings
    from conceptset.simulation.demo import simulate_demo

    print(
        "The demo's codes and their hierarchy are the real ICD-10-CM, and its library is AHRQ's\n"
        "CCSR groups. Its patients are simulated, and its concept ids are local (above 2\n"
        "billion): they mean nothing in Athena or at another site.\n",
        flush=True,
    )
    simulate_demo(folder, held_out=DEMO_CODE)
    # Not loaded, so that the settings of a real site cannot reach the demo.
    settings = RefreshSettings.model_construct(
        store=folder / "store",
        cdm=SecretStr(str(folder / "cdm")),
        library=SecretStr(str(folder / "library")),
    )
    settings.encoder = encoder or settings.encoder
    print_summary(refresh(settings))

    client, seed = Client(settings.store), f"ICD10CM:{DEMO_CODE}"
    proposal = client.propose(seed, name=DEMO_NAME)
    print(f"\nThe library has no set for {seed}. This is the proposal:\n")
    print_proposal(proposal, settings.threshold)
    atlas_file = client.export(proposal, folder / "pneumonia.json")
    command, store = _own_command(), shlex.quote(str(settings.store))
    print(
        f"\nIts ATLAS expression is in {atlas_file}. Next:\n"
        f"  {command} recommend --store {store} meningitis\n"
        f"  {command} serve --store {store} --port 8000    # then open http://127.0.0.1:8000"
    )


def _own_command() -> str:
    """As the user can type it: under `make demo`, our virtual environment is not active."""
    return shlex.quote(sys.argv[0]) if Path(sys.argv[0]).name == "conceptset" else "conceptset"


@app.command()
def simulate(
    folder: Annotated[Path, typer.Argument(help="Where to write cdm/ and library/.")],
    size: Annotated[
        str, typer.Option(help="tiny, tenth, full, or a multiple of the full size such as 0.02.")
    ] = "tenth",
    seed: Annotated[int, typer.Option(min=0, help="The random seed.")] = 0,
) -> None:
    """Write an invented CDM in Parquet, to measure speed on. Full is a hospital's size."""
    from conceptset.simulation.site import FULL, MAX_SCALE, SIZES, simulate

    try:
        chosen = SIZES.get(size) or FULL.times(float(size))
    except ValueError:
        raise InputError(
            f"--size must be {', '.join(SIZES)} or a number above 0 and up to {MAX_SCALE}."
        ) from None
    simulate(chosen, folder, seed)
    print(
        f"Wrote about {chosen.concepts:,} concepts, {chosen.persons:,} persons and "
        f"{chosen.events:,} events to {folder / 'cdm'}, and sets to {folder / 'library'}."
    )
