"""`conceptset variables`: maps study variables to phenotype classes."""

import getpass
import json
import logging
from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

import typer

from conceptset.cli.assistant import Assist, AssistantFiles, ShowSent, reached
from conceptset.cli.opening import open_snapshot
from conceptset.cli.options import StorePath
from conceptset.errors import InputError

app = typer.Typer(
    name="variables", help="Map study variables to phenotype classes.", no_args_is_help=True
)
log = logging.getLogger(__name__)

DICTIONARIES = typer.Argument(metavar="DICTIONARY...", help="dbGaP XML, REDCap, CSV or xlsx.")
OUT = typer.Option(metavar="FILE", help="Where to write the mapping.")
Truth = Annotated[Path, typer.Argument(metavar="LABELLED", help="Variables with a class column.")]
Labelled = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Variables with a class column, to learn from.")
]
Classes = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A table of class and description.")
]
Format = Annotated[
    Literal["csv", "xlsx", "usagi"] | None,
    typer.Option("--format", show_default="by the name of --out"),
]
GlossarySource = Annotated[
    str | None,
    typer.Option(
        "--glossary",
        metavar="SOURCE",
        help="abbreviations, vocabulary, or a table of term and expansion.",
    ),
]
EncoderSource = Annotated[
    str | None,
    typer.Option(
        "--encoder",
        metavar="MODEL",
        envvar="CONCEPTSET_ENCODER",
        show_default="the store's, or all-MiniLM-L6-v2",
        help="A sentence encoder's folder or Hugging Face name, or none.",
    ),
]
Seed = Annotated[int, typer.Option(metavar="N", min=0, max=2**31 - 1, help="Fixes every draw.")]


@app.command("map")
def map_variables(
    dictionaries: Annotated[list[Path], DICTIONARIES],
    out: Annotated[Path, OUT],
    labelled: Labelled = None,
    classes: Classes = None,
    file_format: Format = None,
    store: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Look up each class's OMOP concepts here.")
    ] = None,
    glossary: GlossarySource = None,
    encoder: EncoderSource = None,
    assist: Assist = False,
    assistant_files: AssistantFiles = None,
    show_sent: ShowSent = False,
) -> None:
    """Give each variable a class and a confidence, or no class."""
    from conceptset.variables.assisted import assisted
    from conceptset.variables.files import map_files

    _check_out(out, [*dictionaries, labelled, classes, glossary])
    snapshot = open_snapshot(store) if store else None
    export = map_files(
        dictionaries, labelled, classes, snapshot, glossary=glossary, encoder=encoder
    )
    with reached(store, assist, assistant_files, show_sent) as assistant:
        export = assisted(export, assistant) if assistant else export
    out.write_bytes(export.to(_format(out, file_format)))
    labels = export.mapping.labels
    log.info("%d of %d variables have a class. Wrote %s.", sum(map(bool, labels)), len(labels), out)


@app.command()
def simulate(
    labelled: Truth,
    budget: Annotated[
        int, typer.Option(metavar="N", min=0, max=10_000, help="How many answers to ask for.")
    ],
    out: Annotated[Path, OUT],
    classes: Classes = None,
    seed: Seed = 0,
    glossary: GlossarySource = None,
    encoder: EncoderSource = None,
) -> None:
    """Show what a review would reach.

    Answers from the file's class column, and writes the variables not asked about.
    """
    from conceptset.variables.files import simulate_file

    _check_out(out, [labelled, classes, glossary])
    export = simulate_file(labelled, classes, budget, seed=seed, glossary=glossary, encoder=encoder)
    out.write_bytes(export.to(_format(out, None)))
    log.info("Gave %d answers. Wrote the other variables to %s.", len(export.answers), out)


@app.command()
def review(
    project: Annotated[
        str, typer.Argument(metavar="PROJECT", help="The project to start or to resume.")
    ],
    store: StorePath,
    dictionaries: Annotated[list[Path] | None, DICTIONARIES] = None,
    labelled: Labelled = None,
    classes: Classes = None,
    out: Annotated[Path | None, OUT] = None,
    file_format: Format = None,
    glossary: GlossarySource = None,
    encoder: EncoderSource = None,
) -> None:
    """Answer the questions that teach most. Each answer is saved at once."""
    from conceptset.settings import Settings
    from conceptset.store.saved.database import open_saved_work
    from conceptset.store.snapshots import Store
    from conceptset.variables.files import load_encoder, load_glossary, load_inputs
    from conceptset.variables.projects import start_or_resume
    from conceptset.variables.review import MappingReview
    from conceptset.variables.terminal import converse

    if out:
        _check_out(out, [*(dictionaries or []), labelled, classes, glossary])
    snapshot = open_snapshot(store) if Store(store).current_id() else None
    author, inputs, terms = getpass.getuser(), None, {}
    if dictionaries or labelled or classes or glossary:
        inputs = load_inputs(dictionaries or [], labelled, classes, takes_classes=True)
        terms = load_glossary(glossary, inputs.task, snapshot)
        store.mkdir(parents=True, exist_ok=True)
    with closing(open_saved_work(store, Settings.load().database)) as saved:
        found = start_or_resume(saved, project, inputs, terms, author)
        opened = MappingReview(saved, found, load_encoder(encoder, snapshot))
        converse(opened, author)
        if out:
            out.write_bytes(opened.export(snapshot).to(_format(out, file_format)))


@app.command()
def evaluate(
    labelled: Truth,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where to write the figures and the curves.")
    ] = Path("variables-evaluation"),
    sample: Annotated[
        int, typer.Option(metavar="N", min=30, max=2000, help="Variables to draw.")
    ] = 1200,
    rounds: Annotated[
        int, typer.Option(metavar="N", min=1, max=50, help="Rounds of 280 answers.")
    ] = 6,
    seed: Seed = 0,
    glossary: GlossarySource = "abbreviations",
    store: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For --glossary vocabulary.")
    ] = None,
) -> None:
    """Repeat the published method's experiments."""
    from conceptset.replication.variable_pairs import report
    from conceptset.replication.variable_pairs.experiments import run_experiments
    from conceptset.variables.files import load_glossary
    from conceptset.variables.reading import File, read_examples
    from conceptset.variables.task import Task

    examples = read_examples(File.at(labelled), {})
    task = Task([example.variable for example in examples])
    terms = load_glossary(glossary, task, open_snapshot(store) if store else None)
    out.mkdir(parents=True, exist_ok=True)
    results = run_experiments(examples, terms, sample, rounds, seed)
    (out / "results.json").write_text(json.dumps(results, indent=1))
    print(report.summary(results))
    (out / "curves.svg").write_bytes(report.plot(results["curves"]))


def _check_out(out: Path, inputs: list[Path | str | None]) -> None:
    """Before the work, so that a mistake costs no waiting."""
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"{out} cannot be written. Name a file in a folder that exists.")
    if out.resolve() in [Path(path).resolve() for path in inputs if path]:
        raise InputError(f"{out} is also an input, which would be lost. Choose another --out.")


def _format(out: Path, given: str | None) -> str:
    return given or ("xlsx" if out.suffix.lower() == ".xlsx" else "csv")
