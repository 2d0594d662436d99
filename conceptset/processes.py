"""Shares long work in Python among the cores."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

Result = TypeVar("Result")

#: Each takes some hundred MiB of its own.
MAX_PROCESSES = 4


def map_in_processes(
    work: Callable[..., Result], arguments: Iterable[tuple[Any, ...]], *, is_long: bool
) -> Iterator[Result]:
    """The results in order. Only long work pays for starting other processes."""
    from joblib import Parallel, cpu_count, delayed  # A server need not load it.

    processes = min(cpu_count(), MAX_PROCESSES) if is_long else 1
    yield from Parallel(processes, return_as="generator")(
        delayed(work)(*each) for each in arguments
    )
