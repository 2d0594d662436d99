"""Backups: one SQLite file, whichever database the work is kept in."""

import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, column, delete, func, insert, select, table

from conceptset.errors import InputError
from conceptset.store.files import sync
from conceptset.store.permissions import keep_private_database, make_store
from conceptset.store.saved import projects  # noqa: F401  Puts its tables on the metadata.
from conceptset.store.saved.database import FORMAT_TABLE, SavedWork
from conceptset.store.saved.schema import api_token, metadata, now
from conceptset.store.saved.sqlite import copy_file

ROWS_AT_A_TIME = 200
COUNTED = {
    "saved_set": "sets",
    "saved_draft": "drafts",
    "study": "studies",
    "mapping_project": "mapping projects",
}

# Without the tokens: restoring them would bring revoked ones back.
TABLES = [each for each in metadata.sorted_tables if each is not api_token]
#: The tables whose rows the database numbers, each with the column that takes the number.
NUMBERED = {
    each.name: each.autoincrement_column.name
    for each in TABLES
    if each.autoincrement_column is not None
}
_SQLITE_SEQUENCE = table("sqlite_sequence", column("name"), column("seq"))


def back_up(saved: SavedWork, path: Path) -> str:
    """Write one consistent state to a new file, and say what it holds."""
    if path.exists():
        raise InputError(f"{path} exists, and a backup replaces nothing. Choose a new name.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to write the backup in.")
    with saved.reading() as source:
        return _write_backup(source, path)


def restore(saved: SavedWork, path: Path, replace: bool) -> str:
    """Load a backup in one transaction. Says what it held, and where the replaced work is."""
    kept = ""
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(_open_copy(path, Path(folder))) as backup,
        backup.reading() as source,
        saved.writing() as target,
    ):
        if target.dialect.name == "postgresql":  # As SQLite does: others may read, but not save.
            target.exec_driver_sql(f"LOCK {', '.join(t.name for t in TABLES)} IN EXCLUSIVE MODE")
        if any(target.execute(select(1).select_from(each).limit(1)).first() for each in TABLES):
            if not replace:
                raise InputError("There is saved work here already. To replace it, add --replace.")
            kept = f"; the work that it replaced is in {_keep_aside(target, saved.folder)}"
        for each in reversed(TABLES):
            target.execute(delete(each))
        return _copy(source, target) + kept


def _write_backup(source: Connection, path: Path) -> str:
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".backup-") as folder:
        unfinished = Path(folder) / path.name
        with (
            closing(SavedWork(unfinished, path.parent, is_backup=True)) as copy,
            copy.writing() as target,
        ):
            contents = _copy(source, target)
        unfinished.rename(path)
    sync(path.parent)
    return contents


def _keep_aside(source: Connection, folder: Path) -> Path:
    make_store(folder)
    path = folder / f"replaced-{now():%Y%m%dT%H%M%S.%f}Z.sqlite"
    _write_backup(source, path)
    keep_private_database(path)
    return path


def _open_copy(path: Path, folder: Path) -> SavedWork:
    """A copy, because opening a backup of an older release migrates it."""
    copy = folder / path.name
    try:
        copy_file(path, copy)
        # An empty file or another program's database would otherwise restore as no work at all.
        with closing(sqlite3.connect(copy)) as backup:
            backup.execute(f"SELECT * FROM {FORMAT_TABLE}")
    except sqlite3.Error as error:
        raise InputError(
            f"{path} is not a backup of saved work ({error}). "
            "Name a file that `conceptset saved backup` wrote."
        ) from None
    return SavedWork(copy, folder, is_backup=True)


def _copy(source: Connection, target: Connection) -> str:
    copied: Counter[str] = Counter()
    for each in TABLES:
        rows = source.execute(select(each).execution_options(yield_per=ROWS_AT_A_TIME))
        for batch in rows.mappings().partitions():
            target.execute(insert(each), [dict(row) for row in batch])
            copied[each.name] += len(batch)
    # A page may still be open on any id that either database has given out.
    for name in NUMBERED:
        if last := max(_last_id(source, name), _last_id(target, name)):
            _set_last_id(target, name, last)
    return ", ".join(f"{label}: {copied[name]:,}" for name, label in COUNTED.items())


def _last_id(connection: Connection, name: str) -> int:
    """The highest id that the table has ever given out."""
    if connection.dialect.name == "postgresql":
        sequence = func.pg_get_serial_sequence(name, NUMBERED[name])
        counter = select(func.pg_sequence_last_value(sequence))
    else:
        counter = select(_SQLITE_SEQUENCE.c.seq).where(_SQLITE_SEQUENCE.c.name == name)
    highest = select(func.max(metadata.tables[name].c[NUMBERED[name]]))
    return max(connection.scalar(query) or 0 for query in (counter, highest))


def _set_last_id(connection: Connection, name: str, last: int) -> None:
    if connection.dialect.name == "postgresql":
        sequence = func.pg_get_serial_sequence(name, NUMBERED[name])
        connection.execute(select(func.setval(sequence, last)))
    else:
        connection.execute(delete(_SQLITE_SEQUENCE).where(_SQLITE_SEQUENCE.c.name == name))
        connection.execute(insert(_SQLITE_SEQUENCE).values(name=name, seq=last))
