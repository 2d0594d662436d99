"""Commands on concept sets: check, compare, codes, optimize, convert and drift."""

import sys
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Annotated, get_args

import typer

from conceptset.cli.opening import open_snapshot
from conceptset.cli.options import CodeSystem, Column, SetsBy, StorePath
from conceptset.formats.choices import Choices
from conceptset.formats.names import Format

app = typer.Typer()

SOURCE_HELP = "A file, a folder, saved:ID, library:NAME, or - for standard input."
Source = Annotated[str, typer.Argument(help=SOURCE_HELP)]
SetName = Annotated[
    str | None, typer.Option("--set", metavar="NAME", help="Of several sets, the one so named.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print everything, as JSON.")]
Limit = Annotated[
    int, typer.Option(metavar="N", min=0, help="Lines to show of each list; 0 for all.")
]
Out = Annotated[
    str | None,
    typer.Option(metavar="PATH", help="A file or a folder/, in place of standard output."),
]
OutFormat = Annotated[
    Format | None,
    typer.Option(
        "--format",
        metavar="FORMAT",
        help=f"One of {', '.join(get_args(Format))}. By default, as --out ends, or else atlas.",
    ),
]


@app.command()
def check(
    store: StorePath,
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SOURCE]...", help=f"{SOURCE_HELP} By default, the store's library."
        ),
    ] = None,
    name: SetName = None,
    description: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What the set is meant to hold.")
    ] = None,
    missing: Annotated[
        bool, typer.Option(help="Ask the model what may be missing, and what does not belong.")
    ] = True,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on a warning.")] = False,
    limit: Limit = 10,
    as_json: AsJson = False,
    column: Column = None,
    code_system: CodeSystem = None,
    sets_by: SetsBy = None,
) -> None:
    """Audit sets. Finds retired, missing and misplaced concepts, and exclusions that misfire."""
    from conceptset.audit import check as audit
    from conceptset.cli import set_files, set_reports
    from conceptset.formats.read.reader import sets_named
    from conceptset.progress import track

    snapshot, choices = open_snapshot(store), Choices(column or (), code_system, sets_by)
    if sources:
        sets = [
            each
            for source in sources
            for each in set_files.find_sets(source, store, snapshot, None, choices)
        ]
    else:
        sets = snapshot.library
    sets = [
        replace(each, description=description or each.description)
        for each in sets_named(sets, name)
    ]
    proposer = None
    if missing:
        from conceptset.proposal.proposer import Proposer

        proposer = Proposer(snapshot)
    checks = [audit.check(snapshot, each, proposer) for each in track(sets, "Checking")]
    if as_json:
        set_files.print_json(checks)
    else:
        set_reports.show_checks(checks, limit or None)
    if strict and any(f.severity == "warning" for each in checks for f in each.findings):
        raise typer.Exit(1)


@app.command()
def compare(
    store: StorePath,
    left: Source,
    right: Source,
    left_set: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of several on the left, this.")
    ] = None,
    right_set: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of several on the right, this.")
    ] = None,
    limit: Limit = 20,
    as_json: AsJson = False,
    column: Column = None,
    code_system: CodeSystem = None,
    sets_by: SetsBy = None,
) -> None:
    """Show how two sets differ, with record counts. Source codes count as what they map to."""
    from conceptset.audit import compare as audit
    from conceptset.cli import set_files, set_reports

    snapshot, choices = open_snapshot(store), Choices(column or (), code_system, sets_by)
    first = set_files.find_set(left, store, snapshot, left_set, choices)
    second = set_files.find_set(right, store, snapshot, right_set, choices)
    if as_json:
        set_files.print_json(audit.compare(snapshot, first, second))
    else:
        set_reports.show_comparison(audit.compare(snapshot, first, second, limit or None))


@app.command()
def codes(
    store: StorePath,
    source: Source,
    name: SetName = None,
    vocabulary: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this one, such as ICD10CM. May be repeated."),
    ] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print a CSV table.")] = False,
    as_json: AsJson = False,
    column: Column = None,
    code_system: CodeSystem = None,
    sets_by: SetsBy = None,
) -> None:
    """List the source codes behind a set, with their counts."""
    from conceptset.audit.codes import source_codes
    from conceptset.cli import set_files, set_reports

    snapshot, choices = open_snapshot(store), Choices(column or (), code_system, sets_by)
    found = source_codes(
        snapshot, set_files.find_set(source, store, snapshot, name, choices), vocabulary
    )
    if as_json:
        set_files.print_json(found)
    elif as_csv:
        sys.stdout.buffer.write(found.csv())
    else:
        set_reports.show_codes(found)


@app.command()
def optimize(
    store: StorePath,
    source: Source,
    name: SetName = None,
    format: OutFormat = None,
    out: Out = None,
    column: Column = None,
    code_system: CodeSystem = None,
    sets_by: SetsBy = None,
) -> None:
    """Write a shorter expression that resolves to the same concepts."""
    from conceptset.cli import set_files
    from conceptset.vocabulary.shortest import optimized

    snapshot, choices = open_snapshot(store), Choices(column or (), code_system, sets_by)
    given = set_files.find_sets(source, store, snapshot, name, choices)
    set_files.show_notes(given)
    sets = [optimized(snapshot.vocabulary, each) for each in given]
    for before, after in zip(given, sets, strict=True):
        set_files.note(before, f"{len(before.items):,} items before, {len(after.items):,} after.")
    set_files.write_sets(sets, format, snapshot, out)


@app.command()
def convert(
    store: StorePath,
    source: Source,
    name: SetName = None,
    format: OutFormat = None,
    out: Out = None,
    standard: Annotated[
        bool, typer.Option("--standard", help="Replace source codes with what they map to.")
    ] = False,
    limit: Limit = 20,
    column: Column = None,
    code_system: CodeSystem = None,
    sets_by: SetsBy = None,
) -> None:
    """Write sets in another format."""
    from conceptset.audit.translation import as_standard
    from conceptset.cli import set_files

    snapshot, choices = open_snapshot(store), Choices(column or (), code_system, sets_by)
    sets = set_files.find_sets(source, store, snapshot, name, choices)
    set_files.show_notes(sets)
    if standard:
        from conceptset.cli.set_reports import show_translation

        translated = [as_standard(snapshot, each, limit or None) for each in sets]
        sets = [each for each, _ in translated]
        for each, account in translated:
            if account.total:
                set_files.note(each, "Its source codes become standard concepts.")
                with redirect_stdout(sys.stderr):  # The set may be going to standard output.
                    show_translation(account, snapshot.counts.threshold)
    set_files.write_sets(sets, format, snapshot, out)


@app.command()
def drift(
    store: StorePath,
    since: Annotated[
        str | None,
        typer.Option(metavar="ID", help="The old snapshot. By default, the one current before."),
    ] = None,
    until: Annotated[
        str | None,
        typer.Option(metavar="ID", help="The new snapshot. By default, the current one."),
    ] = None,
    limit: Limit = 10,
    as_json: AsJson = False,
) -> None:
    """Show what a refresh changed in saved and library sets."""
    from conceptset.audit import drift as audit
    from conceptset.audit.sources import saved_sets
    from conceptset.cli import set_files, set_reports
    from conceptset.store.snapshots import Store

    snapshots = Store(store)
    new = snapshots.open(until) if until else snapshots.current()
    sets = saved_sets(store)
    if as_json:
        set_files.print_json(audit.drift(snapshots, new, sets, since))
    else:
        set_reports.show_drift(audit.drift(snapshots, new, sets, since, limit or None))
