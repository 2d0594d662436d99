"""Files that survive a crash, and checksums that tell when one has changed."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from conceptset.store.permissions import create_private


class Checksum(BaseModel):
    size: int
    modified_ns: int
    sha256: str


def sync(path: Path) -> None:
    """Force a file's bytes, or a folder's list of names, to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_atomically(path: Path, text: str) -> None:
    """Readers see the old text or the new, even after a power cut. One writer at a time."""
    draft = path.with_name(f".{path.name}.new")
    draft.unlink(missing_ok=True)
    create_private(draft)
    draft.write_text(text, "utf-8")
    sync(draft)
    draft.replace(path)
    sync(path.parent)


def seal(folder: Path) -> dict[str, Checksum]:
    """Force a finished folder to the disk, and take the checksum of each file in it."""
    checksums = {}
    for path in sorted(folder.rglob("*")):
        sync(path)
        if path.is_file():
            status = path.stat()
            checksums[path.relative_to(folder).as_posix()] = Checksum(
                size=status.st_size, modified_ns=status.st_mtime_ns, sha256=sha256(path)
            )
    sync(folder)
    return checksums


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def source_digest(*folders: Path) -> str:
    """Changes with any code or data file in the folders, wherever they are installed."""
    files = (path for folder in folders for path in sorted(folder.rglob("*")))
    sums = [
        sha256(path) for path in files if path.suffix in (".py", ".sql", ".tsv", ".jsonl", ".npz")
    ]
    return hashlib.sha256("".join(sums).encode()).hexdigest()


def find_damage(folder: Path, checksums: Mapping[str, Checksum], *, thorough: bool) -> str | None:
    """What is wrong with the first damaged file, if any.

    Unless `thorough`, a file whose size and time are as they were is not read.
    """
    for name, expected in checksums.items():
        path = folder / name
        if not path.is_file():
            return f"{path} is missing"
        if not os.access(path, os.R_OK):
            return f"{path} cannot be read by this account"
        status = path.stat()
        if status.st_size != expected.size:
            return f"{path} has {status.st_size:,} bytes instead of {expected.size:,}"
        suspect = thorough or status.st_mtime_ns != expected.modified_ns
        if suspect and sha256(path) != expected.sha256:
            return f"{path} was altered: its checksum differs"
    return None
