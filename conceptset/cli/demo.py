"""`conceptset demo` and `conceptset simulate`: sites with simulated patients."""

import gc
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from conceptset.cli.refresh import Encoder
from conceptset.errors import InputError
from conceptset.store import DEMO_FOLDER

app = typer.Typer()

DEMO_NAME, DEMO_DESCRIPTION = "Hepatitis B or C", "Not acute."
#: Of each list of the proposal: enough for the whole set.
DEMO_LINES = 5


@app.command()
def demo(
    folder: Annotated[Path, typer.Option(metavar="DIR", help="Where to put it all.")] = DEMO_FOLDER,
    encoder: Encoder = None,
) -> None:
    """Try it out on ICD-10-CM and simulated patients."""
    print(
        "Building a small site, which takes a minute or two. Its codes are the real ICD-10-CM,\n"
        "and its library of concept sets is AHRQ's CCSR groups. Its patients are simulated, and\n"
        "its concept ids are local (above 2 billion): they mean nothing at another site.\n",
        flush=True,
    )
    from pydantic import SecretStr

    from conceptset.cli.proposal_table import print_proposal
    from conceptset.client import Client
    from conceptset.refresh import refresh
    from conceptset.settings import RefreshSettings
    from conceptset.simulation.demo import simulate_demo

    gc.freeze()  # As for `conceptset refresh`.
    simulate_demo(folder)
    # Not loaded, so that the settings of a real site cannot reach the demo.
    settings = RefreshSettings.model_construct(
        store=folder / "store",
        cdm=SecretStr(str(folder / "cdm")),
        library=SecretStr(str(folder / "library")),
    )
    settings.encoder = encoder or settings.encoder
    manifest = refresh(settings).manifest
    print(
        f"\nLearnt from {manifest.sizes['concepts']:,} concepts, about "
        f"{round(manifest.sizes['persons'], -2):,} patients and "
        f"{manifest.sizes['library sets']} concept sets.",
        *manifest.missing_evidence.values(),
        sep="\n",
    )

    client = Client(settings.store)
    proposal = client.propose(name=DEMO_NAME, description=DEMO_DESCRIPTION)
    print(
        f'From the name "{DEMO_NAME}" and the description "{DEMO_DESCRIPTION}",\n'
        "conceptset proposes:\n"
    )
    print_proposal(proposal, settings.threshold, limit=DEMO_LINES)
    atlas_file = client.export(proposal, folder / "hepatitis.json")
    command, store = _own_command(), shlex.quote(str(settings.store))
    print(
        f"\nThe expression for ATLAS is in {atlas_file}.\n\n"
        f'Try a name of your own:\n  {command} recommend --store {store} --name "Heart failure"\n'
        f"Or build sets in the browser, at http://127.0.0.1:8000:\n"
        f"  {command} serve --store {store}"
    )


def _own_command() -> str:
    """As the user can type it: under `make demo`, our virtual environment is not active."""
    return shlex.quote(sys.argv[0]) if Path(sys.argv[0]).name == "conceptset" else "conceptset"


@app.command()
def simulate(
    folder: Annotated[Path, typer.Argument(help="Where to write cdm/ and library/.")],
    size: Annotated[
        str,
        typer.Option(metavar="NAME", help="tiny, tenth, full, or a share of full such as 0.02."),
    ] = "tiny",
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="The random seed.")] = 0,
) -> None:
    """Write an invented CDM, to measure speed on. Full is a hospital's size."""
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
