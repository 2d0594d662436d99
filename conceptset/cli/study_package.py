"""The commands of `conceptset study` that start from a package or a cohort definition."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from conceptset.cli.opening import open_snapshot
from conceptset.cli.options import StorePath
from conceptset.cli.sets import SetName


def partner(
    package: Annotated[Path, typer.Argument(help="The study's package: its folder, or a zip.")],
    store: StorePath,
    site: Annotated[str, typer.Option(metavar="NAME", help="Your site, as the study shows it.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The JSON file to send back.")],
) -> None:
    """Count another site's package in your store, as a small file of rounded counts."""
    from conceptset.cli.set_files import write_file
    from conceptset.formats.imported import counted
    from conceptset.study.partner import count_package, counts_file

    counts = count_package(package, open_snapshot(store), site)
    write_file(out, counts_file(counts))
    print(
        f"It holds the counts of {counted(len(counts.sets), 'set')} and "
        f"{counted(len(counts.concepts), 'concept')}, each of {counts.threshold} persons or more "
        f"and rounded to a multiple of {counts.threshold}. Read it before you send it.",
        file=sys.stderr,
    )


def update_cohort(
    cohort: Annotated[Path, typer.Argument(help="A cohort definition, as ATLAS exports it.")],
    source: Annotated[
        str,
        typer.Argument(metavar="SET", help="The revised set: a file, saved:ID or library:NAME."),
    ],
    store: StorePath,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the definition.")],
    replace: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The name or id of the cohort's set. By default its namesake, or the only one.",
        ),
    ] = None,
    sql: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write circe's SQL for it.")
    ] = None,
    name: SetName = None,
) -> None:
    """Put a revised set into a cohort definition, and leave the rest of it alone."""
    from conceptset.cli.set_files import find_set, write_file
    from conceptset.formats.files import read_file
    from conceptset.formats.write.scripts import one_line
    from conceptset.study.revision import revise_cohort

    snapshot = open_snapshot(store)
    revised = find_set(source, store, snapshot, name)
    revision = revise_cohort(snapshot, read_file(cohort), cohort.name, revised, replace)
    if sql:
        write_file(sql, revision.sql())
    write_file(out, revision.data)
    print(*map(one_line, revision.notes), sep="\n", file=sys.stderr)
