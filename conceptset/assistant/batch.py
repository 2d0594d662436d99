"""Many conversations with an assistant at once."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from conceptset.assistant.chat import Assistant, Prompt, UnansweredError
from conceptset.progress import track

Task = TypeVar("Task")
Result = TypeVar("Result")


def ask_each(
    converse: Callable[[Task], Result], tasks: Sequence[Task], assistant: Assistant
) -> list[Result]:
    """In order. If replies must be fetched by hand, one UnansweredError has all their prompts."""
    threads = ThreadPoolExecutor(assistant.concurrency)
    results: list[Result] = []
    lacking: list[Prompt[Any]] = []
    try:
        futures = [threads.submit(converse, task) for task in tasks]
        for future in track(futures, "Asking the assistant"):
            try:
                results.append(future.result())
            except UnansweredError as error:
                lacking += error.prompts
    finally:
        threads.shutdown(cancel_futures=True)
    if lacking:
        raise UnansweredError(lacking)
    return results
