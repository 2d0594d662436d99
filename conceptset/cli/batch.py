"""A batch of queries, one on each line."""

import json
import sys
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from conceptset.cli.set_files import write_into
from conceptset.errors import InputError
from conceptset.formats.files import decode, parse_json
from conceptset.formats.names import Format
from conceptset.proposal.proposer import Proposer
from conceptset.proposal.query import Proposal, Query, parse_query
from conceptset.proposal.written import set_of
from conceptset.store.snapshot import Snapshot


class _Line(NamedTuple):
    number: int
    query_id: object
    query: Query | InputError


def answer_batch(
    proposer: Proposer,
    source: Iterable[bytes],
    cut: str,
    advised: Callable[[list[Query]], list[Query]] | None,
) -> Iterator[tuple[Query, Proposal]]:
    """A bad line gets a line with its error, and the others are still answered."""
    lines: Iterable[_Line] = _read(source, cut)
    if advised:
        lines = list(lines)
        queries = {each.number: each.query for each in lines if isinstance(each.query, Query)}
        queries = dict(zip(queries, advised(list(queries.values())), strict=True))
        lines = [each._replace(query=queries.get(each.number, each.query)) for each in lines]
    failures = 0
    for number, query_id, query in lines:
        try:
            if isinstance(query, InputError):
                raise query
            yield query, proposer.propose(query)
        except InputError as error:
            failures += 1
            print(json.dumps({"id": query_id, "line": number, "error": str(error)}))
            print(f"Line {number}: {error}", file=sys.stderr)
    if failures:
        raise InputError(f'{failures} of the queries failed. Their lines have an "error".')


def print_batch(
    answers: Iterable[tuple[Query, Proposal]],
    file_format: Format | None,
    snapshot: Snapshot,
    out: str | None,
) -> None:
    """With a folder, each set is also written to a file there, which its line names."""
    if not out:
        if file_format:
            print(f"To get {file_format} files too, give --out a folder.", file=sys.stderr)
        for _, proposal in answers:
            print(proposal.model_dump_json())
        return
    folder, taken = Path(out), set[Path]()
    if folder.is_file() or (folder.suffix and not folder.is_dir() and not out.endswith("/")):
        raise InputError("With --batch, --out is a folder, for one file a set. End it with /.")
    for query, proposal in answers:
        path = write_into(folder, set_of(proposal, query), file_format or "atlas", snapshot, taken)
        print(f'{proposal.model_dump_json()[:-1]},"file":{json.dumps(str(path))}}}')


def _read(source: Iterable[bytes], cut: str) -> Iterator[_Line]:
    for number, line in enumerate(chain.from_iterable(map(bytes.splitlines, source)), 1):
        text = line.removeprefix(BOM_UTF8).strip()
        if not text or text.startswith(b"```"):
            continue
        query_id = None
        try:
            if text == b"{" or text.startswith(b"["):
                raise InputError(
                    "A batch has one whole query on each line, and no list round them."
                )
            document = parse_json(decode(text, "The query"), "The query")
            if isinstance(document, dict):
                query_id, document = document.get("id"), {"cut": cut} | document
            yield _Line(number, query_id, parse_query(document))
        except InputError as error:
            yield _Line(number, query_id, error)
