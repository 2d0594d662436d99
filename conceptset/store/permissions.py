"""Keeps a store private: to its owner, or to its group too if the folder was set up for that."""

import os
import stat
from contextlib import suppress
from pathlib import Path

#: What conceptset keeps in a store. Anything else there is the user's, and is left as it is.
_OWN = (
    "snapshots",
    "snapshot-in-progress",
    "promoted",
    "last-refresh.json",
    "evaluation",
    "saved.sqlite*",
)


def make_store(store: Path) -> None:
    store.mkdir(mode=0o700, parents=True, exist_ok=True)


def keep_private(store: Path) -> None:
    """Close the store and what it holds, as far as this account may."""
    try:
        folder = store.stat()
        entries = [entry for pattern in _OWN for entry in store.glob(pattern)]
    except OSError:  # Whoever reads it next says why it cannot be read.
        return
    if entries and not folder.st_mode & stat.S_ISVTX:  # Never a folder for all, such as /tmp.
        _restrict(store, folder)
    for entry in entries:
        keep_private_entry(entry, folder)


def keep_private_entry(entry: Path, store: os.stat_result) -> None:
    """The same for one file or folder of the store."""
    _restrict(entry, store)
    for parent, folders, files in () if entry.is_symlink() else os.walk(entry):
        for name in (*folders, *files):
            _restrict(Path(parent, name), store)


def keep_private_database(path: Path) -> None:
    """The same for a SQLite file and its log, which may lie outside any store."""
    with suppress(OSError):
        for suffix in ("", "-wal", "-shm"):
            _restrict(path.with_name(path.name + suffix), path.parent.stat())


def create_private(path: Path) -> None:
    """Make an empty file that nobody else has had open. Raises FileExistsError."""
    path.touch(mode=0o600, exist_ok=False)
    _restrict(path, path.parent.stat())


def is_open_to_others(store: Path) -> bool:
    return bool(store.stat().st_mode & stat.S_IRWXO)


def _restrict(path: Path, store: os.stat_result) -> None:
    # A setgid folder that is open to all has only inherited that bit, and tells of no wish.
    is_shared = store.st_mode & stat.S_ISGID and not store.st_mode & stat.S_IRWXO
    shared = store.st_mode & (stat.S_ISGID | stat.S_IRWXG) if is_shared else 0
    with suppress(OSError):  # It is another account's, read-only, or gone.
        found = path.lstat()
        if stat.S_ISLNK(found.st_mode):
            return
        if os.geteuid() == found.st_uid == 0 != store.st_uid:
            # What a command under sudo wrote must not shut the owner out.
            os.chown(path, store.st_uid, store.st_gid, follow_symlinks=False)
        owners = found.st_mode & stat.S_IRWXU
        inherited = stat.S_ISGID if stat.S_ISDIR(found.st_mode) else 0
        mode = owners | (shared & (owners >> 3 | inherited))
        if mode != stat.S_IMODE(found.st_mode):
            path.chmod(mode)
