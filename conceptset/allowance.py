"""How large one step of a job may be. A command has the machine to itself; a request does not.

The few places where memory is about to grow with the input ask here first.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from conceptset.errors import LimitError

_allowed: ContextVar[Mapping[str, int] | None] = ContextVar("allowed", default=None)


@contextmanager
def allowing(amounts: Mapping[str, int]) -> Iterator[None]:
    """Within the block, no step may take more than these amounts, by their unit."""
    before = _allowed.set(amounts)
    try:
        yield
    finally:
        _allowed.reset(before)


def allowance() -> Mapping[str, int]:
    return _allowed.get() or {}


def check_allowed(amount: int, unit: str) -> None:
    if (most := allowance().get(unit)) is not None and amount > most:
        raise LimitError(
            f"This takes over {most:,} {unit}, which is the server's limit for one request. "
            "Send it in parts, or use the command line."
        )
