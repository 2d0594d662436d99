"""What a snapshot says about itself."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from conceptset.errors import StoreError
from conceptset.store.files import Checksum, write_atomically

FORMAT_VERSION = 2
MANIFEST_FILE = "manifest.json"


class Stage(BaseModel):
    """One step of a refresh, which wrote the snapshot's folder of the same name."""

    #: A digest of all that the folder depends on, if a later refresh may take the folder over.
    key: str | None
    #: Whether an earlier refresh did the work.
    reused: bool = False
    seconds: float
    peak_bytes: int
    files: dict[str, Checksum]

    def describe(self) -> str:
        verb = "reused" if self.reused else "built"
        return f"{verb} in {self.seconds:,.1f} s, peak memory {self.peak_bytes / 2**20:,.0f} MiB"


class Signs(BaseModel):
    """Sums of rounded counts over one event table's domain, which show how it was loaded."""

    #: The persons of each concept. A row that is loaded twice adds none.
    concept_persons: int
    #: The persons of each pair, in each window.
    pair_persons: dict[str, int]


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    release: str
    created_at: datetime
    vocabulary_version: str
    settings: dict[str, Any]
    #: How many concepts, persons, records and so on. The gate compares them night by night.
    sizes: dict[str, int]
    #: By event table.
    signs: dict[str, Signs] = {}
    #: The highest of each of the gate's measures since it last had to be overruled.
    peaks: dict[str, int] = {}
    #: What the site should mend in its vocabulary.
    warnings: list[str] = []
    #: For each kind of evidence that the snapshot lacks, a sentence that says so.
    missing_evidence: dict[str, str]
    evaluation: dict[str, Any]
    stages: dict[str, Stage]

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            fields = json.loads((folder / MANIFEST_FILE).read_bytes())
            _check_format(folder, fields["format_version"])
            return cls.model_validate(fields)
        except (OSError, ValueError, KeyError, TypeError):
            raise damaged(folder, f"{folder / MANIFEST_FILE} is missing or unreadable") from None

    def write(self, folder: Path) -> None:
        write_atomically(folder / MANIFEST_FILE, self.model_dump_json(indent=1))


class NewerFormatError(StoreError):
    """The snapshot was written by a later release."""


def damaged(folder: Path, cause: str) -> StoreError:
    return StoreError(
        f"Snapshot {folder.name} is damaged: {cause}. Run `conceptset refresh` to build a new one, "
        "or `conceptset snapshots rollback` to serve the one before."
    )


def _check_format(folder: Path, found: int) -> None:
    if found > FORMAT_VERSION:
        raise NewerFormatError(
            f"Snapshot {folder.name} has format {found}, from a newer release of conceptset; "
            f"this one reads format {FORMAT_VERSION}. Upgrade conceptset."
        )
