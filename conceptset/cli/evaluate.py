"""`conceptset evaluate`: how well the models do on the site's own library."""

import logging
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from conceptset.cli.assistant import Assist, AssistantFiles, reached
from conceptset.cli.opening import open_snapshot
from conceptset.cli.options import StorePath
from conceptset.errors import InputError

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def evaluate(
    store: StorePath,
    only: Annotated[
        Literal["proposals", "pairs"] | None, typer.Option(help="Run just this part.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            show_default="STORE/evaluation, for the status page",
            help="Where to write report.html and report.json.",
        ),
    ] = None,
    output_format: Annotated[
        Literal["table", "json"], typer.Option("--format", help="What to print.")
    ] = "table",
    folds: Annotated[
        int, typer.Option(min=2, max=100, metavar="N", help="Folds of cross-validation.")
    ] = 5,
    repeats: Annotated[
        int, typer.Option(min=1, max=100, metavar="N", help="Repeats of each hold-out.")
    ] = 10,
    training_pairs: Annotated[
        int, typer.Option(min=100, metavar="N", help="The most pairs that a pair model trains on.")
    ] = 10_000,
    seed: Annotated[
        int, typer.Option(min=0, max=2**31 - 1, metavar="N", help="Fixes every draw.")
    ] = 0,
    assist: Assist = False,
    assistant_files: AssistantFiles = None,
    assisted_sets: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many sets the assistant is asked about.")
    ] = 30,
) -> None:
    """Measure how well the models do on the library.

    Proposals are cross-validated, and the published pair study is repeated. With --assist,
    the assistant is compared with the built-in proposals instead.
    """
    from conceptset.evaluation.assisted import compare_assisted
    from conceptset.evaluation.cross_validation import cross_validate
    from conceptset.evaluation.report_output import print_report, report_json, save_report
    from conceptset.replication.concept_pairs.study import pair_study

    snapshot = open_snapshot(store)
    if not snapshot.library:
        raise InputError(
            "This snapshot has no concept sets to evaluate on. Refresh it with --library."
        )
    # Before the work, so that a folder that cannot be made costs no waiting.
    is_assisted = assist or assistant_files
    folder = out or store / ("evaluation/assistant" if is_assisted else "evaluation")
    folder.mkdir(parents=True, exist_ok=True)

    indexes, library = snapshot.indexes, snapshot.library
    evaluation: dict[str, Any] = {
        "snapshot": snapshot.id,
        "vocabulary_version": snapshot.vocabulary.version,
        "missing_evidence": list(snapshot.manifest.missing_evidence.values()),
        "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "seed": seed,
    }
    with reached(store, assist, assistant_files) as assistant:
        if assistant:
            evaluation["assistant"] = compare_assisted(snapshot, assistant, assisted_sets, seed)
    if only == "proposals" or not (only or is_assisted):
        try:
            evaluation["proposals"] = cross_validate(snapshot, folds, seed)
        except InputError as error:
            evaluation["proposals"] = {"skipped": str(error)}
    if only == "pairs" or not (only or is_assisted):
        evaluation["pairs"] = pair_study(indexes, library, repeats, training_pairs, seed)

    save_report(evaluation, folder)
    if output_format == "json":
        print(report_json(evaluation))
    else:
        print_report(evaluation)
    log.info("The report is in %s.", folder / "report.html")
