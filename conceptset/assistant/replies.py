"""What a reply may say: line numbers, and text to look up. A faulty detail is dropped."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, OnErrorOmit, TypeAdapter

from conceptset.catalogue.entries import PATTERN, Entry
from conceptset.formats.write.scripts import one_line
from conceptset.vocabulary.drugs import ROUTES, Route

MAX_WORDS, MAX_LISTED, MAX_PATTERNS, MAX_PARTS = 200, 300, 1_000, 40


def _listed(value: Any) -> list[Any]:
    values = value if isinstance(value, list | tuple) else [] if value is None else [value]
    return list(values[:MAX_PATTERNS])


def _words(value: Any) -> str:
    return one_line(value[:MAX_WORDS]) if isinstance(value, str) else ""


def _names(value: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(_words, _listed(value)))))[:MAX_LISTED]


def _patterns(value: Any) -> str:
    """With the commas, wildcards and dashes that models add."""
    text = re.sub(r"\s*[\u2010-\u2015]\s*| - ", "-", " ".join(map(str, _listed(value))).upper())
    pieces = (piece.rstrip("*%.-").replace("*", "?") for piece in re.split(r"[\s,;]+", text))
    return " ".join([piece for piece in pieces if re.fullmatch(PATTERN, piece)][:MAX_PATTERNS])


def _routes(value: Any) -> list[str]:
    return [name.lower() for name in _names(value) if name.lower() in ROUTES]


def _strengths(value: Any) -> dict[str, tuple[float, float]]:
    ranges = TypeAdapter(dict[str, OnErrorOmit[tuple[float, float]]])
    return ranges.validate_python(value) if isinstance(value, dict) else {}


def _spans(value: Any) -> list[tuple[int, int]]:
    found = re.findall(r"\b(\d{1,9})(?: ?[-\u2013] ?(\d{1,9}))?\b", str(_listed(value)))
    return [(int(first), int(last or first)) for first, last in found[:MAX_PATTERNS]]


Words = Annotated[str, BeforeValidator(_words)]
Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
Patterns = Annotated[str, BeforeValidator(_patterns)]
#: Line numbers, as the first and last of each run.
Spans = Annotated[list[tuple[int, int]], BeforeValidator(_spans)]


class Part(BaseModel):
    """A catalogue entry as a model writes it."""

    concepts: Names = ()
    maybe_concepts: Names = ()
    excepted: Names = Field((), alias="except")
    icd10cm: Patterns = ""
    icd10: Patterns = ""
    maybe: Patterns = ""
    icd10pcs: Patterns = ""
    maybe_pcs: Patterns = ""
    ingredients: Names = ()
    maybe_ingredients: Names = ()
    combined_with: Names = ()
    single: Annotated[bool, BeforeValidator(lambda value: value is True)] = False
    routes: Annotated[tuple[Route, ...], BeforeValidator(_routes)] = ()
    forms: Names = ()
    strengths: Annotated[dict[str, tuple[float, float]], BeforeValidator(_strengths)] = {}
    components: Names = ()
    specimens: Names = ()

    def without_codes(self) -> "Part":
        return self.model_copy(update={"icd10cm": "", "icd10": "", "icd10pcs": ""})

    def entry(self, name: str) -> Entry:
        fields = self.model_dump(exclude={"maybe_concepts"})
        fields["icd10"] = self.icd10 or None
        return Entry.model_construct(name=name, **fields)


Parts = Annotated[
    list[OnErrorOmit[Part]], BeforeValidator(lambda value: _listed(value)[:MAX_PARTS])
]


class Recollection(BaseModel):
    """The first reply: what the model knows of the set."""

    name: Words = ""
    parts: Parts
    search: Names = ()


class LineChanges(BaseModel):
    taken: Spans = Field([], alias="in")
    dropped: Spans = Field([], alias="out")
    alone: Spans = []
    add: Parts = []
    remove: Parts = []
    why: Words = ""


class Corrections(BaseModel):
    """The reply to an outline."""

    changes: Annotated[list[LineChanges], Field(max_length=MAX_LISTED)]
