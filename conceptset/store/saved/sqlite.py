"""Connections to a SQLite file that readers and writers share without waiting for each other."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import psutil

from conceptset.store.permissions import create_private

WAIT_SECONDS = 30
#: A write-ahead log needs shared memory, which several machines that mount one disk do not have.
_NETWORK_DISKS = ("nfs", "cifs", "smb", "lustre", "gpfs", "ceph", "beegfs", "fuse.")


def connect(path: Path, *, with_log: bool) -> sqlite3.Connection:
    """Makes the file if there is none. `with_log` turns on the write-ahead log."""
    with suppress(OSError):  # It exists, or SQLite will say that it cannot be made.
        create_private(path)
    connection = sqlite3.connect(path, timeout=1, isolation_level=None, check_same_thread=False)
    try:
        if with_log:
            # A file that is read-only or busy keeps its rollback journal for now.
            with suppress(sqlite3.OperationalError):
                connection.execute("PRAGMA journal_mode = WAL")
        connection.executescript(f"""
            PRAGMA busy_timeout = {WAIT_SECONDS * 1000};
            PRAGMA synchronous = EXTRA;
            PRAGMA foreign_keys = ON;
            PRAGMA journal_size_limit = {2**24};
            SELECT count(*) FROM sqlite_master;
        """)
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def connect_at_rest(path: Path) -> sqlite3.Connection:
    """For one read of a file that `is_at_rest`, on a disk too full or read-only for a log."""
    return sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True, isolation_level=None)


def is_at_rest(path: Path) -> bool:
    """Whether the file alone holds everything, with no log or journal to apply."""
    for suffix in ("-wal", "-journal"):
        with suppress(OSError):
            if path.with_name(path.name + suffix).stat().st_size:
                return False
    return True


def copy_file(source: Path, target: Path) -> None:
    """With what its log holds, if it is a database in use and no backup."""
    options = "immutable=1" if is_at_rest(source) else "mode=ro"
    with (
        closing(sqlite3.connect(f"{source.absolute().as_uri()}?{options}", uri=True)) as original,
        closing(sqlite3.connect(target)) as copy,
    ):
        original.backup(copy)


def is_on_local_disk(path: Path) -> bool:
    resolved = path.resolve()
    disks = [
        disk for disk in psutil.disk_partitions(True) if resolved.is_relative_to(disk.mountpoint)
    ]
    nearest = max(reversed(disks), key=lambda disk: len(disk.mountpoint), default=None)
    return nearest is None or not nearest.fstype.startswith(_NETWORK_DISKS)
