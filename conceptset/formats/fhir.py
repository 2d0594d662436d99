"""FHIR ValueSets, in and out."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from conceptset.arrays import Rows
from conceptset.errors import InputError
from conceptset.formats.code_lists import Code, look_up
from conceptset.formats.imported import ImportedSet
from conceptset.formats.tables import whole_number
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item

OHDSI_SYSTEM = "https://fhir-terminology.ohdsi.org"
#: The systems whose "is-a" CONCEPT_ANCESTOR holds. It has no hierarchy for ICD codes.
_HIERARCHIES = (OHDSI_SYSTEM, "http://snomed.info/sct")


class _Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)


class _Concept(_Part):
    system: str = ""
    code: str = ""
    abstract: bool = False
    contains: list["_Concept"] = []


class _Filter(_Part):
    op: str
    value: str


class _Rule(_Part):
    system: str = ""
    concept: list[_Concept] = []
    filter: list[_Filter] = []
    value_sets: list[str] = Field([], alias="valueSet")

    def is_readable(self) -> bool:
        is_branch = [each.op for each in self.filter] == ["is-a"] and self.system in _HIERARCHIES
        return not self.value_sets and (not self.filter if self.concept else is_branch)


class _Compose(_Part):
    include: list[_Rule]
    exclude: list[_Rule] = []


class _Expansion(_Part):
    total: int = 0
    contains: list[_Concept] = []


class _ValueSet(_Part):
    title: str = ""
    name: str = ""
    compose: _Compose | None = None
    expansion: _Expansion | None = None


def is_value_set(document: Any) -> bool:
    return isinstance(document, dict) and document.get("resourceType") == "ValueSet"


def set_from_fhir(document: Any, name: str, source: str, vocabulary: Vocabulary) -> ImportedSet:
    try:
        value_set = _ValueSet.model_validate(document)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"][:8]))
        raise InputError(f"{source} is not a valid ValueSet: correct {place}.") from None
    entries = list(_entries(value_set, source))
    codes = [code for code, _, _ in entries]
    found = look_up(vocabulary, [code for code in codes if code.system != OHDSI_SYSTEM], source)
    for code in codes:
        if code.system == OHDSI_SYSTEM:
            found[code] = [] if (number := whole_number(code.text)) is None else [number]
    items = tuple(Item(each, *flags) for code, *flags in entries for each in found[code])
    unknown = tuple(str(code) for code, ids in found.items() if not ids)
    name = value_set.title or value_set.name or name
    return ImportedSet(name, items, source, unknown_codes=unknown)


def _entries(value_set: _ValueSet, source: str) -> Iterator[tuple[Code, bool, bool]]:
    """Each code, whether its descendants come along, and whether it is excluded."""
    compose, expansion = value_set.compose, value_set.expansion
    if compose and all(rule.is_readable() for rule in compose.include + compose.exclude):
        for excluded, rules in ((False, compose.include), (True, compose.exclude)):
            for rule in rules:
                yield from ((Code(c.code, rule.system), False, excluded) for c in rule.concept)
                yield from ((Code(f.value, rule.system), True, excluded) for f in rule.filter)
    elif expansion and len(listed := list(_flattened(expansion.contains))) >= expansion.total:
        yield from ((Code(c.code, c.system), False, False) for c in listed if not c.abstract)
    elif compose or expansion:
        raise InputError(
            f"{source} does not list all its codes. Expand it on a terminology server ($expand) "
            "and save the whole result."
        )


def _flattened(concepts: list[_Concept]) -> Iterator[_Concept]:
    for concept in concepts:
        yield concept
        yield from _flattened(concept.contains)


def value_set_json(vocabulary: Vocabulary, name: str, rows: Rows, about: str) -> dict[str, Any]:
    """The resolved concepts one by one, as servers know no hierarchy for OHDSI's code system."""
    words = re.findall("[A-Za-z0-9]+", name)
    identifier = "".join(word[0].upper() + word[1:] for word in words)
    concepts = [
        {"code": str(concept_id)} | ({"display": display} if display.strip() else {})
        for concept_id, display in zip(
            vocabulary.ids[rows].tolist(), vocabulary.names(rows), strict=True
        )
    ]
    include = {"system": OHDSI_SYSTEM, "version": vocabulary.version, "concept": concepts}
    return {
        "resourceType": "ValueSet",
        "name": (identifier if re.match("[A-Z].", identifier) else f"Set{identifier}")[:255],
        "title": name,
        "status": "draft",
        "description": about,
        # An include that lists no concept would mean the whole code system.
        **({"compose": {"include": [include]}} if concepts else {}),
    }
