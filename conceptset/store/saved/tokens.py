"""API tokens. Only a digest is stored, so the database cannot give a token away."""

import hashlib
import secrets
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import insert, select, update

from conceptset.errors import InputError, NotFoundError
from conceptset.store.saved.database import SavedWork
from conceptset.store.saved.schema import api_token, now

PREFIX = "cset_"


@dataclass(frozen=True)
class Token:
    name: str
    may_write: bool
    created_at: datetime
    revoked_at: datetime | None


TOKENS = select(*(api_token.c[field.name] for field in fields(Token)))
IS_ACTIVE = api_token.c.revoked_at.is_(None)


def create_token(saved: SavedWork, name: str, may_write: bool) -> str:
    """The new secret. Saves made with it carry `name`."""
    if not name.strip() or not name.isprintable():
        raise InputError("Name the token after the person or program that will use it.")
    secret = PREFIX + secrets.token_urlsafe(32)
    with saved.writing() as connection:
        if connection.execute(TOKENS.where(api_token.c.name == name, IS_ACTIVE)).first():
            raise InputError(f"A token named {name} is in use. Revoke it or choose another name.")
        connection.execute(
            insert(api_token).values(
                digest=_digest(secret), name=name, may_write=may_write, created_at=now()
            )
        )
    return secret


def find_token(saved: SavedWork, secret: str) -> Token | None:
    """The token with this secret, unless it is revoked."""
    query = TOKENS.where(api_token.c.digest == _digest(secret), IS_ACTIVE)
    with saved.reading() as connection:
        row = connection.execute(query).first()
    return Token(*row) if row else None


def list_tokens(saved: SavedWork) -> list[Token]:
    with saved.reading() as connection:
        return [Token(*row) for row in connection.execute(TOKENS.order_by("created_at"))]


def revoke_token(saved: SavedWork, name: str) -> None:
    revoke = update(api_token).where(api_token.c.name == name, IS_ACTIVE).values(revoked_at=now())
    with saved.writing() as connection:
        if not connection.execute(revoke).rowcount:
            raise NotFoundError(f"No token named {name} is in use. See `conceptset tokens list`.")


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
