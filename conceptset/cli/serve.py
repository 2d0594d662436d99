"""`conceptset serve` and `conceptset mcp`."""

from typing import Annotated

import typer

from conceptset.cli.opening import loading
from conceptset.cli.options import StorePath

app = typer.Typer()


@app.command()
def serve(
    store: StorePath,
    port: Annotated[
        int | None, typer.Option(metavar="N", show_default="8000", help="0 takes any free port.")
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            show_default="127.0.0.1",
            help="Any other address needs tokens or OIDC.",
        ),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(metavar="N", show_default="1", help="Processes; they share the snapshot."),
    ] = None,
) -> None:
    """Serve the page, the API and the WebAPI routes."""
    with loading():
        from conceptset.api import server
        from conceptset.api.settings import ServeSettings

    server.serve(ServeSettings.load(store=store, port=port, host=host, workers=workers))


@app.command()
def mcp(store: StorePath) -> None:
    """Serve tools to an AI assistant, by MCP on standard input and output."""
    with loading():
        from conceptset.api.mcp import serve_stdio
        from conceptset.api.settings import ServeSettings

    serve_stdio(ServeSettings.load(store=store))
