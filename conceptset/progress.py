"""Progress on stderr: bars on a terminal, plain or JSON log lines otherwise."""

import json
import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Literal, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

LogFormat = Literal["plain", "json"]
Step = TypeVar("Step")

SECONDS_BETWEEN_LINES = 30
_RECORD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}

log = logging.getLogger(__name__)


class JsonFormatter(logging.Formatter):
    """One object a line. What a caller passes as `extra` becomes fields."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in _RECORD_FIELDS},
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


class _StderrHandler(logging.Handler):
    """Looks stderr up for each line, because a bar redirects it to keep lines above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            print(self.format(record), file=sys.stderr, flush=True)
        except OSError:  # A log on a full disk must not stop the work.
            self.handleError(record)


_handler = _StderrHandler()


def configure_logging(log_format: LogFormat) -> None:
    """Log our own progress, and other libraries' warnings."""
    plain = logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S")
    _handler.setFormatter(JsonFormatter() if log_format == "json" else plain)
    logging.getLogger().addHandler(_handler)
    logging.getLogger("conceptset").setLevel(logging.INFO)
    # The hub client logs each retry; one message of ours says that the encoder is missing.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)


def logs_json() -> bool:
    return isinstance(_handler.formatter, JsonFormatter)


def track(steps: Iterable[Step], description: str, total: int | None = None) -> Iterator[Step]:
    """Yield the steps, showing how far along they are."""
    if total is None and isinstance(steps, Sized):
        total = len(steps)
    return (_with_bar if _shows_bars() else _with_lines)(steps, description, total)


@contextmanager
def working_on(task: str) -> Iterator[None]:
    """Show that a task of unknown length has begun."""
    if _shows_bars():
        with _bar(task.capitalize(), None):
            yield
    else:
        log.info("%s: started", task)
        yield


def _shows_bars() -> bool:
    return sys.stderr.isatty() and not logs_json()


@cache
def _bars() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)


def _with_bar(steps: Iterable[Step], description: str, total: int | None) -> Iterator[Step]:
    with _bar(description, total) as advance:
        for step in steps:
            yield step
            advance()


@contextmanager
def _bar(description: str, total: int | None) -> Iterator[Callable[[], None]]:
    bars = _bars()
    task = bars.add_task(description, total=total)
    bars.start()
    try:
        yield lambda: bars.advance(task)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


def _with_lines(steps: Iterable[Step], description: str, total: int | None) -> Iterator[Step]:
    last_line = time.monotonic()
    for done, step in enumerate(steps, 1):
        yield step
        if done != total and time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            log.info("%s: %s", description, f"{done / total:.0%}" if total else f"{done:,}")
