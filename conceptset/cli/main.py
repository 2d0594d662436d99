"""The `conceptset` command: gathers the subcommands, and turns errors into exit codes."""

import atexit
import gc
import logging
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

import conceptset
from conceptset import errors
from conceptset.cli.help import GroupedCommands
from conceptset.progress import LogFormat, configure_logging, logs_json

#: Modules, in the order of the everyday commands in --help.
COMMANDS = (
    "demo",
    "search",
    "recommend",
    "review",
    "study",
    "sets",
    "variables",
    "serve",
    "refresh",
    "warehouse",
    "snapshots",
    "saved",
    "tokens",
    "export",
    "evaluate",
)

EXIT_CODES: dict[type[Exception], int] = {
    errors.InputError: 2,
    errors.WarehouseError: 3,
    errors.StoreError: 4,
    OSError: 4,
    errors.ConflictError: 5,
    errors.GateError: 6,
}

app = typer.Typer(
    name="conceptset",
    cls=GroupedCommands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for module in COMMANDS:
    app.add_typer(import_module(f"conceptset.cli.{module}").app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(conceptset.__version__)
        raise typer.Exit


@app.callback()
def _configure(
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TOML file of settings.")
    ] = None,
    log_format: Annotated[str | None, typer.Option(metavar="FORMAT", help="plain or json.")] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Proposes a whole OMOP concept set from a name or a seed, with probabilities and reasons."""
    # Through the environment, so that the server's workers inherit them.
    if config:
        from conceptset.settings import CONFIG_VARIABLE

        os.environ[CONFIG_VARIABLE] = str(config)
    if log_format:
        os.environ["CONCEPTSET_LOG_FORMAT"] = log_format
    configure_logging(_log_format())


def _log_format() -> LogFormat:
    """Every setting begins in the environment. With none there, the slow import is spared."""
    if not any(name.upper().startswith("CONCEPTSET_") for name in os.environ):
        return "plain"
    from conceptset.settings import Settings

    return Settings.load().log_format


def main(arguments: list[str] | None = None) -> None:
    atexit.register(gc.freeze)  # Nothing need be searched for garbage on the way out.
    try:
        app(arguments, prog_name="conceptset")
    except (errors.ConceptsetError, OSError) as error:
        code = next((code for kind, code in EXIT_CODES.items() if isinstance(error, kind)), 1)
        message = str(error)
        if isinstance(error, OSError) and error.filename:
            message = f"Cannot use {error.filename}: {error.strerror}."
        if logs_json():
            logging.getLogger(__name__).error("%s", message, extra={"exit_code": code})
        else:
            print(f"Error: {message}", file=sys.stderr)
        sys.exit(code)
