"""The catalogue's entries as they are written: one JSON object a line."""

import io
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from conceptset.errors import InputError
from conceptset.formats.files import decode
from conceptset.formats.write.scripts import one_line
from conceptset.vocabulary.drugs import Route

MAX_SITE_BYTES = 20 * 2**20

_CODE = r"[A-Z0-9][A-Z0-9.]{0,7}"
PATTERN = rf"!?({_CODE}-{_CODE}|[A-Z0-9][A-Z0-9.?]{{0,7}})"
Patterns = Annotated[str, StringConstraints(pattern=rf"^({PATTERN}( +{PATTERN})*)?$")]
Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=500),
    AfterValidator(one_line),
]


class Entry(BaseModel):
    """docs/catalogue.md explains each field."""

    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=True)

    name: Name
    also: tuple[Name, ...] = ()
    index: Name | None = None

    concepts: tuple[Name, ...] = ()
    excepted: tuple[Name, ...] = Field((), alias="except")
    icd10cm: Patterns = ""
    icd10: Patterns | None = None
    maybe: Patterns = ""
    icd10pcs: Patterns = ""
    maybe_pcs: Patterns = ""

    ingredients: tuple[Name, ...] = ()
    maybe_ingredients: tuple[Name, ...] = ()
    combined_with: tuple[Name, ...] = ()
    single: bool = False
    routes: tuple[Route, ...] = ()
    forms: tuple[Name, ...] = ()
    strengths: dict[Name, tuple[float, float]] = {}

    components: tuple[Name, ...] = ()
    specimens: tuple[Name, ...] = ()
    units: tuple[Name, ...] = ()

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.concepts or self.domain):
            raise ValueError("it needs concepts, codes, ingredients or components")
        return self

    @property
    def domain(self) -> str | None:
        """None where only the names of concepts are given."""
        evidence = {
            "Drug": self.ingredients,
            "Measurement": self.components,
            "Condition": self.icd10cm or self.icd10,
            "Procedure": self.icd10pcs,
        }
        return next((domain for domain, given in evidence.items() if given), None)


def shipped_entries() -> list[Entry]:
    """These are model-labelled, and no clinician has read them."""
    return [entry for path in _shipped_files() for entry in read_entries(path)]


@cache
def shipped_components() -> list[Entry]:
    """The shipped entries that belong to an index, without parsing the others."""
    lines = (line for path in _shipped_files() for line in path.read_bytes().splitlines())
    return [Entry.model_validate_json(line) for line in lines if b'"index":' in line]


def _shipped_files() -> list[Traversable]:
    return sorted(files(__package__).joinpath("entries").iterdir(), key=lambda path: path.name)


def read_entries(path: Path | Traversable) -> list[Entry]:
    with path.open("rb") as file:
        data = file.read(MAX_SITE_BYTES + 1)
    if len(data) > MAX_SITE_BYTES:
        raise InputError(f"The catalogue {path.name} is over {MAX_SITE_BYTES // 2**20} MiB.")
    lines = io.StringIO(decode(data, f"The catalogue {path.name}"), newline=None)
    return [_parse(line, path.name, n) for n, line in enumerate(lines, 1) if line.strip()]


def _parse(line: str, filename: str, number: int) -> Entry:
    try:
        return Entry.model_validate_json(line)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        if first["type"] == "string_pattern_mismatch":
            cause = "write codes in capitals, between spaces, such as N18 I20-I25 0DB??ZX !N18.1"
        elif first["type"] == "json_invalid":
            cause = "each line must be one whole JSON object"
        field = f', "{first["loc"][0]}"' if first["loc"] else ""
        raise InputError(f"The catalogue {filename}, line {number}{field}: {cause}.") from None
