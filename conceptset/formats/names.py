"""The formats that a set can be written in. Apart from the writers, so that --help stays quick."""

from pathlib import PurePath
from typing import Literal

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
    ".zip": "atlas-zip",
    ".csv": "omopgenerics-csv",
    ".xlsx": "xlsx",
    ".sql": "sql",
    ".r": "capr",
}


def format_for(path: PurePath | str | None) -> Format:
    """The format that a file's name promises."""
    return _BY_SUFFIX.get(PurePath(path or "").suffix.lower(), "atlas")
