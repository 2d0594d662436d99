"""Saved sets, drafts, studies, mapping projects and tokens, in SQLite or PostgreSQL."""

from pathlib import Path

FILE_NAME = "saved.sqlite"


def has_saved_work(store: Path, database: object) -> bool:
    """Ask before reading: opening would make the file, in a store that may be read-only."""
    return database is not None or (store / FILE_NAME).exists()
