"""`conceptset refresh`, and `conceptset doctor`, which checks the same settings beforehand."""

import gc
import logging
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from conceptset.cli.options import Cdm, CdmSchema, StorePath, VocabularySchema, VocabularySource
from conceptset.errors import WarehouseError
from conceptset.progress import logs_json

if TYPE_CHECKING:
    from conceptset.store.snapshot import Snapshot

app = typer.Typer()

Library = Annotated[
    str | None,
    typer.Option(metavar="PATH", help="Concept sets to learn from: a folder, file or WebAPI URL."),
]
SiteCatalogue = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Your own catalogue entries, as JSON lines.")
]
NetworkCounts = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Records by concept across the OHDSI network.")
]
CountIn = Annotated[
    str | None,
    typer.Option(metavar="PLACE", help="memory, or warehouse so that only aggregates leave it."),
]
Aggregates = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Results of `conceptset sql`, to count from.")
]
Threshold = Annotated[
    int | None, typer.Option(metavar="N", help="Drop counts of fewer persons.", show_default="11")
]
Encoder = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        envvar="CONCEPTSET_ENCODER",
        show_envvar=False,
        help="The sentence encoder: a hub name, a folder, or none.",
    ),
]
Seed = Annotated[int | None, typer.Option(metavar="N", help="The random seed.", show_default="0")]


@app.command()
def doctor(
    store: StorePath,
    cdm: Cdm = None,
    cdm_schema: CdmSchema = None,
    vocabulary: VocabularySource = None,
    vocabulary_schema: VocabularySchema = None,
    library: Library = None,
    catalogue: SiteCatalogue = None,
    network_counts: NetworkCounts = None,
    aggregates: Aggregates = None,
    encoder: Encoder = None,
) -> None:
    """Check what a refresh needs, without running one."""
    flags = dict(locals())
    from conceptset.doctor import examine
    from conceptset.settings import RefreshSettings

    levels = []
    for level, message in examine(RefreshSettings.load(**flags)):
        print(f"{level:<8} {message}", flush=True)
        levels.append(level)
    if "failed" in levels:
        raise WarehouseError("A refresh would fail. Mend what is marked as failed above.")


@app.command()
def refresh(
    store: StorePath,
    cdm: Cdm = None,
    cdm_schema: CdmSchema = None,
    vocabulary: VocabularySource = None,
    vocabulary_schema: VocabularySchema = None,
    library: Library = None,
    catalogue: SiteCatalogue = None,
    network_counts: NetworkCounts = None,
    count_in: CountIn = None,
    aggregates: Aggregates = None,
    threshold: Threshold = None,
    encoder: Encoder = None,
    seed: Seed = None,
) -> None:
    """Build a snapshot from a CDM and a library of sets."""
    flags = dict(locals())
    from conceptset.settings import RefreshSettings

    settings = RefreshSettings.load(**flags)
    from conceptset.refresh import refresh

    gc.freeze()  # Each stage collects garbage, and need not search the libraries' objects.
    _print_summary(refresh(settings), settings.store)


def _print_summary(snapshot: "Snapshot", store: Path) -> None:
    manifest = snapshot.manifest
    headline = f"Snapshot {snapshot.id} is current (vocabulary {manifest.vocabulary_version})."
    notes = [*manifest.warnings, *manifest.missing_evidence.values()]
    notes += manifest.evaluation.get("notes", [])
    if logs_json():
        fields = {"snapshot": snapshot.id, "sizes": manifest.sizes, "notes": notes}
        logging.getLogger(__name__).info(headline, extra=fields)
        return
    print(headline)
    for what, number in manifest.sizes.items():
        print(f"  {number:>13,}  {what}")
    seconds = sum(stage.seconds for stage in manifest.stages.values())
    peak = max(stage.peak_bytes for stage in manifest.stages.values())
    step = snapshot.counts.threshold
    print(f"Persons and records are rounded to multiples of {step}; smaller counts are left out.")
    print(f"The stages took {seconds:,.0f} s, and at most {peak / 2**20:,.0f} MiB of memory.")
    for note in notes:
        print(f"Note: {note}")
    option = f"--store {shlex.quote(str(store))}"
    print(f"Next: `conceptset recommend {option} WORDS`, or `conceptset serve {option}`.")
