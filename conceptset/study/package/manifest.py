"""What a package says about itself: its sets, for a partner, and its files, for a rebuild."""

from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from conceptset.errors import InputError
from conceptset.fields import RecordId
from conceptset.formats.files import decode, is_zip, parse_json, read_file, unzip
from conceptset.formats.imported import MAX_DESCRIPTION, ImportedSet
from conceptset.formats.read.atlas import items_from_json
from conceptset.study.guesses import Guess

MANIFEST_FILE = "conceptset-package.json"

#: No part starts with a dot, so none leads out of the package.
Inside = Annotated[str, Field(pattern=r"^\w[\w.-]*(/\w[\w.-]*)*$", max_length=300)]


class ListedSet(BaseModel):
    number: RecordId
    name: str
    #: What the name was taken for, if that was a guess and nobody has approved the set.
    guess: Guess | None = None
    role: str | None
    description: str
    file: Inside


class PackageManifest(BaseModel):
    format: Literal["conceptset package 1"]
    name: str
    version: int
    vocabulary_version: str
    snapshot: str
    sets: list[ListedSet]
    #: The checksum of every other file.
    files: dict[Inside, str]


def checksum(data: bytes) -> str:
    """Git may change a file's line ends, and that is no edit."""
    return sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def parse_manifest(data: bytes, source: str) -> PackageManifest:
    try:
        return PackageManifest.model_validate(parse_json(decode(data, source), source))
    except ValidationError:
        raise InputError(
            f"{source} is not as this release of `conceptset study build` writes it. "
            "Build the package again, or upgrade conceptset."
        ) from None


def read_package(package: Path) -> tuple[PackageManifest, dict[int, ImportedSet]]:
    """The sets of a folder or a zip, by number."""
    zipped = None if package.is_dir() else _unzipped(package)

    def content(name: str) -> bytes:
        if zipped is None and (package / name).is_file():
            return read_file(package / name)
        if zipped and name in zipped:
            return zipped[name]
        raise InputError(
            f"{package} has no {name}. Give the whole folder that `conceptset study build` wrote, "
            "or a zip of it."
        )

    manifest, sets = parse_manifest(content(MANIFEST_FILE), MANIFEST_FILE), {}
    for each in manifest.sets:
        document = parse_json(decode(content(each.file), each.file), each.file)
        try:
            found = ImportedSet(each.name, items_from_json(document))
        except InputError as error:
            raise type(error)(f"{each.file}: {error}") from None
        sets[each.number] = replace(found, description=each.description[:MAX_DESCRIPTION])
    return manifest, sets


def _unzipped(path: Path) -> Mapping[str, bytes]:
    """People zip the folder as often as its content."""
    if not is_zip(data := read_file(path)):
        return {}
    members = unzip(data, path.name, lambda names: [it for it in names if it.endswith(".json")])
    manifests = (name for name in members if name.rpartition("/")[2] == MANIFEST_FILE)
    root = min(manifests, key=len, default="").removesuffix(MANIFEST_FILE)
    return {name.removeprefix(root): it for name, it in members.items() if name.startswith(root)}
