"""The replies that were paid for, and each user's recent calls. A server's workers share it."""

import logging
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from conceptset.errors import AssistantError
from conceptset.store.permissions import create_private

HOUR = 3_600
KEPT_SECONDS = 30 * 24 * HOUR
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS reply (id TEXT PRIMARY KEY, completion TEXT, at REAL);
    CREATE INDEX IF NOT EXISTS reply_at ON reply (at);
    CREATE TABLE IF NOT EXISTS call (user TEXT, at REAL);
"""

log = logging.getLogger(__name__)


class Ledger:
    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        try:
            with suppress(FileExistsError):
                create_private(path)
            self._database = _open(path)
        except (OSError, sqlite3.Error) as error:  # A store may be mounted read-only.
            log.warning("The assistant's cache is in memory: %s cannot be used (%s).", path, error)
            self._database = _open(":memory:")
        weakref.finalize(self, self._database.close)

    def recall(self, request_id: str) -> str | None:
        with self._transaction() as database:
            database.execute("DELETE FROM reply WHERE at < ?", [time.time() - KEPT_SECONDS])
            row = database.execute("SELECT completion FROM reply WHERE id = ?", [request_id])
            return next((str(completion) for (completion,) in row.fetchall()), None)

    def keep(self, request_id: str, completion: str) -> None:
        with self._transaction() as database:
            database.execute(
                "REPLACE INTO reply VALUES (?, ?, ?)", [request_id, completion, time.time()]
            )

    def count_call(self, user: str, per_hour: int) -> None:
        """Raise AssistantError if it would be one too many."""
        with self._transaction() as database:
            database.execute("DELETE FROM call WHERE at < ?", [time.time() - HOUR])
            [(made,)] = database.execute("SELECT count(*) FROM call WHERE user = ?", [user])
            if made >= per_hour:
                raise AssistantError(f"you have made your {per_hour:,} calls for this hour")
            database.execute("INSERT INTO call VALUES (?, ?)", [user, time.time()])

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._database:
                yield self._database
        except sqlite3.Error as error:
            raise AssistantError(f"its cache cannot be used ({error})") from None


def _open(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, check_same_thread=False)
    database.executescript(_SCHEMA)
    database.execute("DELETE FROM call WHERE at < ?", [time.time() - HOUR])
    database.commit()
    return database
