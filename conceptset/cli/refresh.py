"""`conceptset refresh`: build and promote a snapshot."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from conceptset.cli.options import Cdm, CdmSchema, StorePath, VocabularySchema, VocabularySource
from conceptset.progress import logs_json

if TYPE_CHECKING:
    from conceptset.store.snapshot import Snapshot

app = typer.Typer()


@app.command()
def refresh(
    store: StorePath,
    cdm: Cdm = None,
    cdm_schema: CdmSchema = None,
    vocabulary: VocabularySource = None,
    vocabulary_schema: VocabularySchema = None,
    library: Annotated[
        str | None, typer.Option(help="Concept sets to learn from: a folder, file or WebAPI URL.")
    ] = None,
    network_counts: Annotated[
        Path | None, typer.Option(help="A CSV of records by concept across the OHDSI network.")
    ] = None,
    count_in: Annotated[
        str | None, typer.Option(help="memory, or warehouse so that only aggregates leave it.")
    ] = None,
    aggregates: Annotated[
        Path | None, typer.Option(help="A folder of results of `conceptset sql`, to count from.")
    ] = None,
    threshold: Annotated[
        int | None, typer.Option(help="Drop counts of fewer persons.", show_default="11")
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(help="The sentence encoder: a hub name, a folder, or none.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="The random seed.", show_default="0")] = None,
) -> None:
    """Read a CDM, learn from a library of sets, and promote the new snapshot."""
    flags = dict(locals())
    from conceptset.settings import RefreshSettings

    settings = RefreshSettings.load(**flags)
    from conceptset.refresh import refresh

    print_summary(refresh(settings))


def print_summary(snapshot: "Snapshot") -> None:
    manifest = snapshot.manifest
    headline = f"Snapshot {snapshot.id} is current (vocabulary {manifest.vocabulary_version})."
    notes = [*manifest.missing_evidence.values(), *manifest.evaluation.get("notes", [])]
    if logs_json():
        fields = {"snapshot": snapshot.id, "sizes": manifest.sizes, "notes": notes}
        logging.getLogger(__name__).info(headline, extra=fields)
        return
    print(headline)
    for what, number in manifest.sizes.items():
        print(f"  {number:>13,}  {what}")
    seconds = sum(stage.seconds for stage in manifest.stages.values())
    peak = max(stage.peak_bytes for stage in manifest.stages.values())
    print(f"The stages took {seconds:,.0f} s, and at most {peak / 2**20:,.0f} MiB of memory.")
    for note in notes:
        print(f"Note: {note}")
