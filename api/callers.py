"""Who is calling, however that was found out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Identity:
    name: str
    may_write: bool


class UnknownCallerError(Exception):
    """The request has no token that this server accepts."""
