"""`conceptset tokens`."""

import sys
from typing import Annotated

import typer

from conceptset.cli.options import StorePath
from conceptset.cli.saved import open_saved

app = typer.Typer(name="tokens", help="Create, list and revoke API tokens.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="Who uses it. Their saves carry this name.")]


@app.command()
def create(
    name: Name,
    store: StorePath,
    write: Annotated[bool, typer.Option("--write", help="Let it change saved work.")] = False,
) -> None:
    """Print a new token. It cannot be shown again."""
    from conceptset.store.saved.tokens import create_token

    saved = open_saved(store)
    print(create_token(saved, name, may_write=write))
    print(f"Keep this token now: only its digest is stored, in {saved.place}.", file=sys.stderr)


@app.command("list")
def list_(store: StorePath) -> None:
    """Show each token's name, rights and state."""
    from conceptset.store.saved.tokens import list_tokens

    saved = open_saved(store)
    if not (tokens := list_tokens(saved)):
        print(f"There are no tokens in {saved.place}.", file=sys.stderr)
    for token in tokens:
        state = f"revoked {token.revoked_at:%Y-%m-%d}" if token.revoked_at else "in use"
        rights = "write" if token.may_write else "read"
        print(token.name, rights, f"created {token.created_at:%Y-%m-%d}", state, sep="\t")


@app.command()
def revoke(name: Name, store: StorePath) -> None:
    """Refuse a token from its next request on."""
    from conceptset.store.saved.tokens import revoke_token

    revoke_token(open_saved(store), name)
    print(f"Revoked the token of {name}.")
