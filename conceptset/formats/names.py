"""The formats that a set can be written in. Apart from the writers, so that --help stays quick."""

from pathlib import PurePath
from typing import Literal

from conceptset.errors import InputError

Format = Literal[
    "atlas",
    "atlas-zip",
    "omopgenerics-csv",
    "omopgenerics-json",
    "codelist",
    "fhir",
    "xlsx",
    "sql",
    "capr",
]

_BY_SUFFIX: dict[str, Format] = {
    ".json": "atlas",
    ".zip": "atlas-zip",
    ".csv": "omopgenerics-csv",
    ".xlsx": "xlsx",
    ".sql": "sql",
    ".r": "capr",
}


def format_for(path: PurePath | str | None) -> Format:
    """The format that a file's name promises."""
    suffix = PurePath(path or "").suffix.lower()
    if suffix and suffix not in _BY_SUFFIX:
        raise InputError(f"Name a format, or end {path} in one of {', '.join(_BY_SUFFIX)}.")
    return _BY_SUFFIX.get(suffix, "atlas")
