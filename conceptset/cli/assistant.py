"""The options by which a command reaches the assistant."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from conceptset.assistant.chat import Assistant

REPLIES_NEEDED = 10

Assist = Annotated[bool, typer.Option("--assist", help="Ask the site's language model.")]
AssistantFiles = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Ask it through requests.jsonl and responses.jsonl there."),
]
ShowSent = Annotated[
    bool, typer.Option("--show-sent", help="Print all that it is sent, on standard error.")
]


@contextmanager
def reached(
    store: Path | None, assist: bool, folder: Path | None, show_sent: bool = False
) -> "Iterator[Assistant | None]":
    """None if neither option was given. While files lack replies, it ends the command."""
    if not (assist or folder):
        yield None
        return
    from conceptset.assistant.chat import UnansweredError, Watched
    from conceptset.assistant.endpoint import Endpoint
    from conceptset.assistant.files import RequestFiles
    from conceptset.assistant.settings import AssistantSettings

    def show(text: str) -> None:
        if show_sent:
            print(f"--- To the assistant\n{text}\n", file=sys.stderr)

    settings = AssistantSettings.load(store=store)
    if not folder:
        yield Watched(Endpoint(settings), show)
        return
    files = RequestFiles(folder, settings)
    try:
        with files:
            yield Watched(files, show)
    except UnansweredError:
        print(
            f"Have the requests in {files.requests} answered, append the responses to "
            f"{files.responses}, and run this again.",
            file=sys.stderr,
        )
        raise typer.Exit(REPLIES_NEEDED) from None
