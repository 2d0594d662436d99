"""Writes a package into a folder that may hold an earlier one, and its user's own files."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from conceptset.errors import InputError
from conceptset.formats.imported import some
from conceptset.study.package.manifest import MANIFEST_FILE, checksum, parse_manifest


def write_package(files: Mapping[str, bytes], folder: Path) -> None:
    """A file is ours only while it is as we wrote it. No other is overwritten or removed."""
    ours = _unchanged(folder)
    in_the_way = [
        str(found.relative_to(folder)) if found != folder else str(folder)
        for name, data in files.items()
        if name not in ours and (found := _obstacle(folder, name, data))
    ]
    if in_the_way:
        raise InputError(
            f"Nothing was written to {folder}: it would overwrite what conceptset did not write, "
            f"or what was edited since: {some(dict.fromkeys(in_the_way))}. "
            "Move that away, or choose another folder."
        )
    for name in ours - files.keys():
        (folder / name).unlink()
        for parent in PurePosixPath(name).parents[:-1]:
            with suppress(OSError):  # It is not empty.
                (folder / parent).rmdir()
    # The manifest comes last, so a build that was cut short can be run again.
    for name in sorted(files, key=lambda name: name == MANIFEST_FILE):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.conceptset-new")
        try:
            draft.write_bytes(files[name])
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _unchanged(folder: Path) -> set[str]:
    if not (folder / MANIFEST_FILE).is_file():
        return set()
    try:
        listed = parse_manifest((folder / MANIFEST_FILE).read_bytes(), MANIFEST_FILE).files
    except InputError:
        return set()
    return {MANIFEST_FILE, *(name for name in listed if _holds(folder / name, listed[name]))}


def _holds(path: Path, expected: str) -> bool:
    return path.is_file() and checksum(path.read_bytes()) == expected


def _obstacle(folder: Path, name: str, data: bytes) -> Path | None:
    path = folder / name
    if (path.exists() or path.is_symlink()) and not _holds(path, checksum(data)):
        return path
    parents = (folder / parent for parent in PurePosixPath(name).parents)
    return next((parent for parent in parents if parent.is_file()), None)
