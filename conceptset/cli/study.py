"""`conceptset study`: a protocol's table in, a reviewed package out."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from conceptset.cli.assistant import Assist, AssistantFiles, ShowSent, reached
from conceptset.cli.opening import open_proposer
from conceptset.cli.options import StorePath
from conceptset.cli.saved import open_saved
from conceptset.cli.study_package import partner, update_cohort
from conceptset.errors import InputError

if TYPE_CHECKING:
    from conceptset.study.study import Study

app = typer.Typer(
    name="study", help="Build and review all the sets of a study.", no_args_is_help=True
)

Which = Annotated[
    str | None,
    typer.Option("--name", metavar="TEXT", help="The study, if the store has several."),
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The package's folder.")]
Sites = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Counts that a partner sent back. May be repeated."),
]


def _open(store: Path, name: str | None) -> "Study":
    from conceptset.study.opening import open_study

    return open_study(open_proposer(store), store, name)


@app.command()
def build(
    protocol: Annotated[
        Path, typer.Argument(help="A CSV or xlsx table: name, and role, description or seeds.")
    ],
    store: StorePath,
    out: Out,
    name: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="The study to make or go on with. Default: the file's."),
    ] = None,
    site: Sites = None,
    assist: Assist = False,
    assistant_files: AssistantFiles = None,
    show_sent: ShowSent = False,
) -> None:
    """Propose a set for each row, and write the package. A rerun keeps every decision."""
    from conceptset.study.opening import build_from_file

    proposer = open_proposer(store)
    with reached(store, assist, assistant_files, show_sent) as assistant:
        study = build_from_file(proposer, store, protocol, name, assistant)
    _write(study, out, site)


@app.command()
def package(store: StorePath, out: Out, name: Which = None, site: Sites = None) -> None:
    """Write the package of a saved study, with the answers given since it was built."""
    _write(_open(store, name), out, site)


def _write(study: "Study", out: Path, sites: list[Path] | None) -> None:
    from conceptset.cli.study_report import show_guesses, show_moves, show_status
    from conceptset.formats.files import read_file
    from conceptset.formats.imported import counted, some
    from conceptset.study.sites import read_site_counts

    moved = study.moved
    if sites:
        study.save([read_site_counts(read_file(each), each.name) for each in sites])
    study.write_package(out)
    show_status(found := study.status(), study.hints)
    show_moves(moved if moved is study.moved else [*moved, *study.moved], "What moved")
    print(f"\nWrote version {study.about.version} to {out}.", end=" ")
    print("Review it under Studies on the page of `conceptset serve`.")
    show_guesses(found)
    if found.unread:
        lacking = some(f"{each.name or 'no name'} (row {each.row})" for each in found.unread)
        guessed = ", ".join(map(str, sorted({each.row for each in found.sets if each.guess})))
        sys.stdout.flush()
        raise InputError(
            f"The package lacks {counted(len(found.unread), 'set')}: {lacking}."
            + f" Rows that were only guessed at: {guessed}." * bool(guessed)
        )


@app.command()
def status(
    store: StorePath,
    name: Which = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print all of it as JSON.")] = False,
) -> None:
    """Show each set, those that most need a person first."""
    from pydantic_core import to_json

    from conceptset.cli.study_report import show_moves, show_status

    found = _open(store, name).status()
    if as_json:
        print(to_json(found).decode())
        return
    show_status(found)
    show_moves(found.moves, f"Since version {found.about.version}, and not yet in a package")


@app.command()
def sheet(
    file: Annotated[Path, typer.Argument(help="A new .xlsx file.")],
    store: StorePath,
    name: Which = None,
    role: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Only these sets. May be repeated.")
    ] = None,
    members: Annotated[
        int, typer.Option(metavar="N", min=0, help="How many of each set to list; 0 for all.")
    ] = 15,
    disputes: Annotated[
        bool, typer.Option("--disputes", help="List what the reviewers differ on, to settle it.")
    ] = False,
) -> None:
    """Write a review sheet for a clinician."""
    if file.exists() or file.suffix.lower() != ".xlsx":
        raise InputError("Name a new .xlsx file: one that is there may hold someone's review.")
    study = _open(store, name)
    data = (
        study.adjudication_sheet() if disputes else study.review_sheet(*role or (), members=members)
    )
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
    print(f"Wrote {file}. When it comes back, run `conceptset study verdicts` on it.")


@app.command()
def verdicts(
    files: Annotated[list[Path], typer.Argument(help="Review sheets that have come back.")],
    store: StorePath,
    name: Which = None,
    reviewer: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Who filled it in, if it does not say. One for each."),
    ] = None,
) -> None:
    """Take in review sheets, and show the reviewers' agreement and what they differ on."""
    from conceptset.cli.study_report import show_moves, show_reviews, show_taken
    from conceptset.formats.files import read_file
    from conceptset.study.sheet_in import read_sheet

    if reviewer and len(reviewer) != len(files):
        raise InputError("Give one --reviewer for each file, in the same order.")
    named = zip(files, reviewer or [""] * len(files), strict=True)
    sheets = [read_sheet(read_file(file), file.name, who) for file, who in named]
    study = _open(store, name)
    show_taken(taken := study.take_sheets(*sheets))
    show_moves([it for it in study.moved if it.joined or it.dropped], "What moved")
    show_reviews(study.status())
    if refused := sum(len(each.problems) for each in taken):
        raise InputError(f"Lines not taken: {refused:,}. Correct them, and run this again.")


@app.command()
def approve(
    sets: Annotated[list[str], typer.Argument(help="The sets' names or numbers.")],
    store: StorePath,
    name: Which = None,
    comment: Annotated[str, typer.Option(metavar="TEXT", help="It goes into the appendix.")] = "",
) -> None:
    """Save and approve sets as they stand. They join the library at the next refresh."""
    from conceptset.cli.study_report import show_moves

    study = _open(store, name)
    study.approve(*sets, comment=comment)
    show_moves(study.moved, f"Saved as version {study.about.version}")
    if not study.moved:
        print("They were approved already.")


@app.command("list")
def list_(
    store: StorePath,
    name: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Show this study's versions, and what moved in each."),
    ] = None,
) -> None:
    """Show the studies in the store."""
    from conceptset.cli.set_reports import say
    from conceptset.cli.study_report import show_moves, version_line
    from conceptset.store.saved.studies import list_studies, list_versions
    from conceptset.study.naming import study_called
    from conceptset.study.record import Move

    saved = open_saved(store)
    if name:
        for about, moved in list_versions(saved, study_called(saved, name).study_id):
            say(version_line(about))
            show_moves(list(map(Move.model_validate, moved)))
        return
    lines = [version_line(each) for each in list_studies(saved) if not each.archived_at]
    for line in lines or ["There is no study here. `conceptset study build` makes one."]:
        say(line)


app.command()(partner)
app.command()(update_cohort)
