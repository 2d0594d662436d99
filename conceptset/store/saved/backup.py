"""Backups: one SQLite file, whichever database the work is kept in."""

import shutil
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, delete, func, insert, select

from conceptset.errors import InputError
from conceptset.store.files import sync
from conceptset.store.saved import projects  # noqa: F401  Puts its tables on the metadata.
from conceptset.store.saved.database import FORMAT_TABLE, SavedWork, open_file
from conceptset.store.saved.schema import api_token, metadata

ROWS_AT_A_TIME = 200
COUNTED = {"saved_set": "sets", "saved_draft": "drafts", "mapping_project": "mapping projects"}

# Without the tokens: restoring them would bring revoked ones back.
TABLES = [table for table in metadata.sorted_tables if table is not api_token]


def back_up(saved: SavedWork, path: Path) -> str:
    """Write one consistent state to a new file, and say what it holds."""
    if path.exists():
        raise InputError(f"{path} exists, and a backup replaces nothing. Choose a new name.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to write the backup in.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".backup-") as folder:
        unfinished = Path(folder) / path.name
        with (
            closing(open_file(unfinished)) as copy,
            saved.reading() as source,
            copy.writing() as target,
        ):
            contents = _copy(source, target)
        unfinished.rename(path)
    sync(path.parent)
    return contents


def restore(saved: SavedWork, path: Path, replace: bool) -> str:
    """Load a backup in one transaction, and say what it held."""
    _check_backup(path)
    with tempfile.TemporaryDirectory() as folder:
        # From a copy, because opening a backup of an older release migrates it.
        upgraded = Path(shutil.copyfile(path, Path(folder) / path.name))
        with (
            closing(open_file(upgraded)) as backup,
            backup.reading() as source,
            saved.writing() as target,
        ):
            for table in reversed(TABLES):
                if not replace and target.execute(select(table).limit(1)).first():
                    raise InputError(
                        "There is saved work here already. Back it up, then add --replace."
                    )
                target.execute(delete(table))
            contents = _copy(source, target)
            if target.dialect.name == "postgresql":
                _continue_ids(target)
    return contents


def _check_backup(path: Path) -> None:
    """An empty file or another program's database would otherwise restore as no work at all."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as backup:
            backup.execute(f"SELECT * FROM {FORMAT_TABLE}")
    except sqlite3.Error as error:
        raise InputError(
            f"{path} is not a backup of saved work ({error}). "
            "Name a file that `conceptset saved backup` wrote."
        ) from None


def _copy(source: Connection, target: Connection) -> str:
    copied: Counter[str] = Counter()
    for table in TABLES:
        rows = source.execute(select(table).execution_options(yield_per=ROWS_AT_A_TIME))
        for batch in rows.mappings().partitions():
            target.execute(insert(table), [dict(row) for row in batch])
            copied[table.name] += len(batch)
    return ", ".join(f"{label}: {copied[name]:,}" for name, label in COUNTED.items())


def _continue_ids(connection: Connection) -> None:
    """PostgreSQL's sequences do not notice rows that bring their own ids."""
    for table in TABLES:
        if (column := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, column.name)
            connection.execute(select(func.setval(sequence, func.max(column))))
