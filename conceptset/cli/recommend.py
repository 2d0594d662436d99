"""`conceptset recommend`: a proposal for one query, or for each line of a batch."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, cast, get_args

import typer

from conceptset.cli.assistant import Assist, AssistantFiles, ShowSent, reached
from conceptset.cli.opening import open_proposer
from conceptset.cli.options import CodeSystem, Column, SetsBy, StorePath
from conceptset.cli.sets import Limit, SetName
from conceptset.errors import InputError
from conceptset.formats.choices import NO_CHOICES, Choices
from conceptset.formats.names import Format

if TYPE_CHECKING:
    from conceptset.proposal.query import Proposal, Query
    from conceptset.store.snapshot import Snapshot

app = typer.Typer()


Seeds = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="SEED",
        help="Concept ids, codes (ICD10CM:E11.9) or words.",
        show_default=False,
    ),
]
Draft = Annotated[
    str | None,
    typer.Option(
        "--from",
        metavar="FILE",
        help="A draft set, whose inclusions and exclusions are binding; or library:NAME, as it is.",
    ),
]
Name = Annotated[
    str | None, typer.Option(metavar="TEXT", help="What the set is called. It guides the proposal.")
]
Description = Annotated[
    str | None, typer.Option(metavar="TEXT", help='Such as "excluding neonatal".')
]
Breadth = Annotated[
    Literal["narrow", "balanced", "broad"],
    typer.Option("--cut", help="How many uncertain concepts to include."),
]


@app.command()
def recommend(
    store: StorePath,
    seeds: Seeds = None,
    draft: Draft = None,
    draft_set: SetName = None,
    column: Column = None,
    code_system: CodeSystem = None,
    sets_by: SetsBy = None,
    name: Name = None,
    description: Description = None,
    wanted: Annotated[
        list[str] | None, typer.Option(metavar="PHRASE", help="Something that belongs in the set.")
    ] = None,
    ruled_out: Annotated[
        list[str] | None, typer.Option(metavar="PHRASE", help="Something to leave out.")
    ] = None,
    domain: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Where to look, if not in the seeds' domains."),
    ] = None,
    cut: Breadth = "balanced",
    limit: Limit = 20,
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
        typer.Option(
            metavar="FILE",
            help="Where to write the set, in --format or as FILE ends. For a batch, a folder.",
        ),
    ] = None,
    batch: Annotated[
        typer.FileBinaryRead | None,
        typer.Option(
            metavar="QUERIES.jsonl",
            help="Answer a query a line, as JSON lines; - is standard input.",
        ),
    ] = None,
    assist: Assist = False,
    assistant_files: AssistantFiles = None,
    show_sent: ShowSent = False,
) -> None:
    """Propose a whole concept set from a name or from seeds."""
    file_formats = get_args(Format)
    if output not in ("table", "json", *file_formats):
        raise InputError(f"--format is one of table, json, {', '.join(file_formats)}.")
    if batch and (seeds or draft or name or description or wanted or ruled_out or domain):
        raise InputError("--batch takes its queries from the file: put seeds and names there.")
    file_format = cast(Format, output) if output in file_formats else None
    proposer = open_proposer(store, name, description)
    snapshot = proposer.snapshot

    def advised(queries: "list[Query]") -> "list[Query]":
        from conceptset.assistant.advisor import Advisor

        with reached(store, assist, assistant_files, show_sent) as assistant:
            return Advisor(proposer).advised(queries, assistant) if assistant else queries

    if batch:
        from conceptset.cli.batch import answer_batch, print_batch

        answers = answer_batch(proposer, batch, cut, advised if assist or assistant_files else None)
        print_batch(answers, file_format, snapshot, out)
        return

    from conceptset.cli.proposal_table import notes_on, print_proposal

    query = build_query(
        store,
        snapshot,
        seeds,
        draft,
        draft_set,
        Choices(column or (), code_system, sets_by),
        name=name,
        description=description,
        wanted=wanted or [],
        ruled_out=ruled_out or [],
        domains=domain,
        cut=cut,
    )
    query = advised([query])[0] if assist or assistant_files else query
    proposal = proposer.propose(query)
    if output == "table":
        print_proposal(proposal, snapshot.counts.threshold, limit)
    else:
        for note in notes_on(proposal):
            typer.echo(note, err=True)
    if output == "json":
        print(proposal.model_dump_json())
    if out or file_format:
        write_proposal(proposal, file_format, snapshot, out, query)


def write_proposal(
    proposal: "Proposal",
    file_format: Format | None,
    snapshot: "Snapshot",
    out: str | None,
    query: "Query | None" = None,
) -> None:
    from conceptset.cli.set_files import write_sets
    from conceptset.proposal.written import set_of

    write_sets([set_of(proposal, query)], file_format, snapshot, out)


def build_query(
    store: Path,
    snapshot: "Snapshot",
    seeds: list[str] | None,
    draft: str | None,
    draft_set: str | None = None,
    choices: Choices = NO_CHOICES,
    **fields: object,
) -> "Query":
    from conceptset.proposal.query import parse_query
    from conceptset.proposal.seeds import SeedReader

    for seed in seeds or ():
        if "." in seed and os.path.isfile(seed):  # noqa: PTH113 (Path raises on a long name.)
            raise InputError(f"{seed} is a file. To start from its set, give --from {seed}.")
    if draft:
        from conceptset.audit.sources import is_in_library
        from conceptset.cli.set_files import find_set
        from conceptset.formats.write.atlas import expression_json

        drafted = find_set(draft, store, snapshot, draft_set, choices)
        fields["expression"] = expression_json(snapshot.vocabulary, drafted.binding)
        fields["grow"] = bool(seeds) or not is_in_library(draft)
        fields["name"] = fields.get("name") or drafted.title
    return parse_query(
        {"seeds": SeedReader(snapshot.indexes, snapshot.search).rejoin(seeds or []), **fields}
    )
