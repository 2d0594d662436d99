"""`conceptset variables`: maps study variables to phenotype classes."""

import getpass
import json
import logging
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from conceptset.cli.options import StorePath, open_snapshot
from conceptset.errors import ConflictError, InputError

if TYPE_CHECKING:
    from conceptset.store.snapshot import Snapshot
    from conceptset.variables.glossary import Glossary
    from conceptset.variables.reading import File
    from conceptset.variables.task import Task
    from conceptset.variables.vectors import Encode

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
Method = Annotated[Literal["classifier", "published"], typer.Option(help="How to map.")]
GlossarySource = Annotated[
    str | None,
    typer.Option("--glossary", help="abbreviations, vocabulary, or a table of term and expansion."),
]
EncoderSource = Annotated[
    str | None,
    typer.Option(
        "--encoder",
        envvar="CONCEPTSET_ENCODER",
        show_default="the store's, or all-MiniLM-L6-v2",
        help="A sentence encoder's folder or Hugging Face name, or none.",
    ),
]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Fixes every draw.")]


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
    method: Method = "classifier",
    glossary: GlossarySource = None,
    encoder: EncoderSource = None,
) -> None:
    """Give each variable a class and a confidence, or no class."""
    from conceptset.variables.export import Export
    from conceptset.variables.methods import build_mapper

    if not labelled and not classes:
        raise InputError("There is nothing to learn from. Give --labelled, --classes or both.")
    _check_out(out, [*dictionaries, labelled, classes, glossary])
    task, snapshot = _task(dictionaries, labelled, classes), open_snapshot(store) if store else None
    terms, encode = _glossary(glossary, task, snapshot), _encode(encoder, snapshot)
    mapping = build_mapper(task, method, terms, encode).map({})
    out.write_bytes(Export(task, mapping, {}, snapshot, encode).to(_format(out, file_format)))
    mapped = sum(map(bool, mapping.labels))
    log.info("%d of %d variables have a class. They are in %s.", mapped, len(mapping.labels), out)


@app.command()
def simulate(
    labelled: Truth,
    budget: Annotated[int, typer.Option(min=0, max=10_000, help="How many answers to ask for.")],
    out: Annotated[Path, OUT],
    classes: Classes = None,
    seed: Seed = 0,
    method: Method = "classifier",
    glossary: GlossarySource = None,
    encoder: EncoderSource = None,
) -> None:
    """Play the reviewer from the file's class column, and map the variables not asked about."""
    from conceptset.variables import methods
    from conceptset.variables.export import Export
    from conceptset.variables.reading import read_examples

    _check_out(out, [labelled, classes, glossary])
    task = _task([labelled], None, classes)
    examples = read_examples(_file(labelled), task.classes, blank_is_none=True)
    truth = {example.variable.id: example.label for example in examples}
    terms, encode = _glossary(glossary, task, None), _encode(encoder, None)
    mapper = methods.build_mapper(task, method, terms, encode, seed)
    mapping, answers = methods.simulate(mapper, lambda row: truth[task.variables[row].id], budget)
    export = Export(task, mapping, answers, None, encode, omitted=answers)
    out.write_bytes(export.to(_format(out, None)))


@app.command()
def review(
    project: Annotated[str, typer.Argument(help="The project to start or to resume.")],
    store: StorePath,
    dictionaries: Annotated[list[Path] | None, DICTIONARIES] = None,
    labelled: Labelled = None,
    classes: Classes = None,
    out: Annotated[Path | None, OUT] = None,
    file_format: Format = None,
    method: Method = "classifier",
    glossary: GlossarySource = None,
    encoder: EncoderSource = None,
) -> None:
    """Answer the questions that teach most. Each answer is saved at once."""
    from conceptset.settings import Settings
    from conceptset.store.saved import projects
    from conceptset.store.saved.database import open_saved_work
    from conceptset.store.snapshots import Store
    from conceptset.variables.review import Review, project_content
    from conceptset.variables.terminal import converse

    if out:
        _check_out(out, [*(dictionaries or []), labelled, classes, glossary])
    snapshot, author = (
        open_snapshot(store) if Store(store).current_id() else None,
        getpass.getuser(),
    )
    content = None
    if dictionaries or labelled or classes or glossary or method != "classifier":
        task = _task(dictionaries or [], labelled, classes)
        content = project_content(task, method, _glossary(glossary, task, snapshot))
        store.mkdir(parents=True, exist_ok=True)
    with closing(open_saved_work(store, Settings.load().database)) as saved:
        by_name = {each.name: each for each in projects.list_projects(saved)}
        if project not in by_name and content:
            by_name[project] = projects.create_project(saved, project, content, author)
        elif project not in by_name:
            known = f", or resume one of: {', '.join(by_name)}" if by_name else ""
            raise InputError(
                f'There is no project "{project}". Give a dictionary to start it{known}.'
            )
        elif content and content != projects.load_content(saved, by_name[project].id):
            raise ConflictError(
                f'The project "{project}" was started with other files or options. '
                "Give its name alone to resume it, or choose a new name."
            )
        opened = Review(saved, by_name[project], _encode(encoder, snapshot))
        converse(opened, author)
        if out:
            out.write_bytes(opened.export(snapshot).to(_format(out, file_format)))


@app.command()
def evaluate(
    labelled: Truth,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where to write the figures and the curves.")
    ] = Path("variables-evaluation"),
    sample: Annotated[int, typer.Option(min=30, max=2000, help="Variables to draw.")] = 1200,
    rounds: Annotated[int, typer.Option(min=1, max=50, help="Rounds of 280 answers.")] = 6,
    seed: Seed = 0,
    glossary: GlossarySource = "abbreviations",
    store: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For --glossary vocabulary.")
    ] = None,
) -> None:
    """Repeat the published experiments on pair models, SurePairs and the queue."""
    from conceptset.variables import experiment_report
    from conceptset.variables.experiments import run_experiments
    from conceptset.variables.reading import read_examples
    from conceptset.variables.task import Task

    examples = read_examples(_file(labelled), {})
    task = Task([example.variable for example in examples])
    terms = _glossary(glossary, task, open_snapshot(store) if store else None)
    out.mkdir(parents=True, exist_ok=True)
    results = run_experiments(examples, terms, sample, rounds, seed)
    (out / "results.json").write_text(json.dumps(results, indent=1))
    print(experiment_report.summary(results))
    if find_spec("matplotlib"):
        (out / "curves.svg").write_bytes(experiment_report.plot(results["curves"]))
    else:
        log.warning("The curves are not drawn. Install conceptset's extra `report` for that.")


def _file(path: Path) -> "File":
    from conceptset.formats.files import read_file
    from conceptset.variables.reading import File

    return File(str(path), read_file(path))


def _task(dictionaries: list[Path], labelled: Path | None, classes: Path | None) -> "Task":
    from conceptset.variables.reading import read_task

    optional = (_file(path) if path else None for path in (labelled, classes))
    return read_task(list(map(_file, dictionaries)), *optional)


def _check_out(out: Path, inputs: list[Path | str | None]) -> None:
    """Before the work, so that a mistake costs no waiting."""
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"{out} cannot be written. Name a file in a folder that exists.")
    if out.resolve() in [Path(path).resolve() for path in inputs if path]:
        raise InputError(f"{out} is also an input, which would be lost. Choose another --out.")


def _format(out: Path, given: str | None) -> str:
    return given or ("xlsx" if out.suffix.lower() == ".xlsx" else "csv")


def _glossary(source: str | None, task: "Task", snapshot: "Snapshot | None") -> "Glossary":
    from conceptset.variables import glossary

    if source == "abbreviations":
        return glossary.abbreviations()
    if source != "vocabulary":
        return glossary.read_glossary(_file(Path(source))) if source else {}
    if snapshot is None:
        raise InputError("--glossary vocabulary needs a refreshed store. Name one with --store.")
    return glossary.synonyms(snapshot.vocabulary, task)


def _encode(source: str | None, snapshot: "Snapshot | None") -> "Encode | None":
    """An encoder that was named must be there. Without the default one, mapping goes on."""
    from conceptset.features.encoder import Encoder, EncoderUnavailableError, find_encoder
    from conceptset.variables.methods import WITHOUT_ENCODER

    if source:
        return None if source.lower() == "none" else Encoder(find_encoder(source)).encode
    if snapshot and snapshot.names.meaning:
        return snapshot.names.meaning.encode
    try:
        return Encoder(find_encoder()).encode
    except EncoderUnavailableError as error:
        log.warning("%s %s", WITHOUT_ENCODER, error)
        return None
