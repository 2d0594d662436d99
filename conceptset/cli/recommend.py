"""`conceptset recommend`: a proposal for one query, or for each line of a batch."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, cast, get_args

import typer

from conceptset.cli.options import StorePath, open_snapshot
from conceptset.errors import InputError

if TYPE_CHECKING:
    from conceptset.expansion.proposer import Proposer
    from conceptset.expansion.schema import Query
    from conceptset.store.snapshot import Snapshot

app = typer.Typer()


Seeds = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="SEED",
        help='Concept ids, codes (ICD10CM:E11.9) or "words in quotes".',
        show_default=False,
    ),
]
Draft = Annotated[
    str | None,
    typer.Option(
        "--from", metavar="FILE", help="A draft set, whose inclusions and exclusions are binding."
    ),
]
Name = Annotated[
    str | None, typer.Option(metavar="TEXT", help="What the set is called. It guides the proposal.")
]
Description = Annotated[
    str | None, typer.Option(metavar="TEXT", help='Such as "excluding neonatal".')
]


@app.command()
def recommend(
    store: StorePath,
    seeds: Seeds = None,
    draft: Draft = None,
    name: Name = None,
    description: Description = None,
    domain: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Where to look, if not in the seeds' domains."),
    ] = None,
    cut: Annotated[
        Literal["narrow", "balanced", "broad"], typer.Option(help="How much doubt to let in.")
    ] = "balanced",
    output: Annotated[
        str,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="table, json (the whole answer), atlas, or another format of `convert`.",
        ),
    ] = "table",
    out: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Where to write the set, in --format or as FILE ends."),
    ] = None,
    batch: Annotated[
        typer.FileBinaryRead | None,
        typer.Option(
            metavar="QUERIES.jsonl",
            help="Answer a query a line, as JSON lines; - is standard input.",
        ),
    ] = None,
) -> None:
    """Propose a whole concept set from seeds."""
    from conceptset.cli.proposal_table import print_proposal
    from conceptset.cli.set_files import write_sets
    from conceptset.expansion.proposer import Proposer
    from conceptset.formats.atlas import items_from_json
    from conceptset.formats.names import Format
    from conceptset.vocabulary.expression import ConceptSet

    file_formats = get_args(Format)
    if output not in ("table", "json", *file_formats):
        raise InputError(f"--format is one of table, json, {', '.join(file_formats)}.")
    if batch and (seeds or draft or name or description or domain or out):
        raise InputError("--batch takes its queries from the file: put seeds and names there.")
    snapshot = open_snapshot(store)
    proposer = Proposer(snapshot)
    if batch:
        _answer_batch(proposer, batch, cut)
        return

    query = build_query(
        store,
        snapshot,
        seeds,
        draft,
        name=name,
        description=description,
        domains=domain,
        cut=cut,
    )
    proposal = proposer.propose(query)
    if output == "table":
        print_proposal(proposal, snapshot.counts.threshold)
    else:
        for note in proposal.notes:
            typer.echo(note, err=True)
    if output == "json":
        print(proposal.model_dump_json())
    if out or output in file_formats:
        proposed = ConceptSet(proposal.name, items_from_json(proposal.expression))
        write_sets(
            [proposed], cast(Format, output) if output in file_formats else None, snapshot, out
        )


def build_query(
    store: Path, snapshot: "Snapshot", seeds: list[str] | None, draft: str | None, **fields: object
) -> "Query":
    from conceptset.cli.set_files import find_set
    from conceptset.expansion.schema import parse_query
    from conceptset.formats.atlas import expression_json
    from conceptset.vocabulary.expression import Item

    if draft:
        drafted = find_set(draft, store, snapshot, None)
        items = [*drafted.items, *(Item(concept, excluded=True) for concept in drafted.rejected)]
        fields["expression"] = expression_json(snapshot.vocabulary, items)
        # A set that has no name of its own bears its file's, which may say nothing about it.
        if not fields.get("name") and drafted.name not in Path(draft).name:
            fields["name"] = drafted.name
    return parse_query({"seeds": seeds or [], **fields})


def _answer_batch(proposer: "Proposer", lines: typer.FileBinaryRead, cut: str) -> None:
    """A bad line gets a line with its error, and the others are still answered."""
    from conceptset.expansion.schema import parse_query
    from conceptset.formats.files import decode, parse_json

    failures = 0
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        document = None
        try:
            document = parse_json(decode(line.strip(), "The query"), "The query")
            query = parse_query({"cut": cut} | document if isinstance(document, dict) else document)
            print(proposer.propose(query).model_dump_json())
        except InputError as error:
            failures += 1
            query_id = document.get("id") if isinstance(document, dict) else None
            print(json.dumps({"id": query_id, "line": number, "error": str(error)}))
            print(f"Line {number}: {error}", file=sys.stderr)
    if failures:
        raise InputError(f'{failures} of the queries failed. Their lines have an "error".')
