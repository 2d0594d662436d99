"""The formats that a set can be written in. Apart from the writers, so that --help stays quick."""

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
