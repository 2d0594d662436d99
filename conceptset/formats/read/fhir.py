"""FHIR ValueSets, alone or in a Bundle."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from conceptset.errors import InputError
from conceptset.formats.choices import Choices
from conceptset.formats.files import MAX_SETS, MAX_VALUES, check_limit
from conceptset.formats.imported import WRITTEN_BY, ImportedSet, NoSetsError, as_description, some
from conceptset.formats.read.code_lists import chosen_system, look_up
from conceptset.formats.read.code_notes import require_known
from conceptset.formats.read.evidence import Code
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item
from conceptset.vocabulary.systems import (
    IDS,
    UNSTATED,
    only,
    system_named,
    system_within,
)

#: The systems whose "is-a" CONCEPT_ANCESTOR holds. An ICD code's spelling gives its branch.
_HIERARCHIES = (IDS, only("SNOMED"))
_MAX_NESTING = 10

#: A code, whether its descendants come along, and whether it is excluded.
Entry = tuple[Code, bool, bool]


class _Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)


class _Concept(_Part):
    system: str = ""
    code: str = ""
    display: str = ""
    abstract: bool = False
    contains: list["_Concept"] = []


class _Filter(_Part):
    property: str = "concept"
    op: str
    value: str


class _Rule(_Part):
    system: str = ""
    concept: list[_Concept] = []
    filter: list[_Filter] = []
    value_sets: list[str] = Field([], alias="valueSet")

    def codes(self) -> list[tuple[Code, bool]] | None:
        """Each with whether its descendants come along. None if only a server could tell."""
        if self.value_sets or len(self.filter) != (0 if self.concept else 1):
            return None
        if self.concept:
            return [(_code(each.code, self.system, each.display), False) for each in self.concept]
        [rule] = self.filter
        if rule.op == "in" and rule.property in ("concept", "code"):
            return [(_code(text.strip(), self.system), False) for text in rule.value.split(",")]
        code = _code(rule.value, self.system)
        if rule.op == "is-a" and code.system in _HIERARCHIES:
            return [(code, True)]
        if rule.op == "is-a" and code.system.label.startswith("ICD"):
            return [(code._replace(text=code.text + "*" * ("-" not in code.text)), False)]
        return None


class _Compose(_Part):
    include: list[_Rule]
    exclude: list[_Rule] = []


class _Expansion(_Part):
    total: int = 0
    contains: list[_Concept] = []


class _ValueSet(_Part):
    title: str = ""
    name: str = ""
    id: str = ""
    url: str = ""
    description: str = ""
    purpose: str = ""
    compose: _Compose | None = None
    expansion: _Expansion | None = None


def is_fhir(document: Any) -> bool:
    first = document[0] if isinstance(document, list) and document else document
    return isinstance(first, dict) and "resourceType" in first


def sets_from_fhir(
    document: Any, name: str, source: str, vocabulary: Vocabulary, choices: Choices
) -> list[ImportedSet]:
    """The sets of a ValueSet, or of those in a Bundle or a list."""
    value_sets = [_validated(each, source) for each in _value_sets(document)]
    if not value_sets:
        raise NoSetsError(f"{source} holds no ValueSet. Give one, or a Bundle of them.")
    check_limit(len(value_sets), MAX_SETS, "concept sets", source)
    known = _Entries(value_sets, source)
    titled = [(each.title or each.name or each.id or name, each) for each in value_sets]
    listed = [(title, each, known.of(each)) for title, each in titled]
    lacking = [f'"{title}"' for title, _, entries in listed if entries is None]
    advice = "Expand it on a terminology server ($expand) and save the whole result."
    if len(lacking) == len(listed):
        raise NoSetsError(f"{source}: {lacking[0]} does not list all its codes. {advice}")
    skipped = f"A ValueSet that does not list all its codes was skipped: {some(lacking)}. {advice}"
    chosen = chosen_system(vocabulary, choices)
    read = {
        code: code._replace(system=chosen or code.system)
        for _, _, entries in listed
        for code, _, _ in entries or ()
    }
    looked_up = look_up(vocabulary, list(read.values()), source, is_settled=chosen is not None)
    require_known(vocabulary, looked_up, source, choices)
    found = {code: looked_up[reading] for code, reading in read.items()}
    return [
        ImportedSet(
            title,
            tuple(dict.fromkeys(Item(i, *flags) for c, *flags in own for i in found[c])),
            source,
            unknown_codes=tuple(dict.fromkeys(str(c) for c, _, _ in own if not found[c])),
            notes=(skipped,) if lacking else (),
            description=as_description(
                *(
                    text
                    for text in (each.description, each.purpose)
                    if not text.startswith(WRITTEN_BY)
                )
            ),
        )
        for title, each, own in listed
        if own is not None
    ]


def _value_sets(document: Any) -> Iterator[Any]:
    waiting = [document]
    while waiting:
        part = waiting.pop()
        if isinstance(part, list):
            waiting += part[::-1]
        elif isinstance(part, dict) and part.get("resourceType") == "ValueSet":
            yield part
        elif isinstance(part, dict):
            waiting += map(part.get, ("entry", "resource", "contained", "parameter"))


def _validated(resource: Any, source: str) -> _ValueSet:
    try:
        return _ValueSet.model_validate(resource)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"][:8]))
        raise InputError(f"{source} is not a valid ValueSet: correct {place}.") from None


class _Entries:
    """What ValueSets list. One may take in another of the same file, by its address."""

    def __init__(self, value_sets: list[_ValueSet], source: str) -> None:
        self._by_address = {each.url: each for each in value_sets}
        self._source, self._count = source, 0

    def of(self, value_set: _ValueSet, depth: int = 0) -> list[Entry] | None:
        """By its rules or, where only a server could follow those, by its expansion."""
        compose, expansion = value_set.compose, value_set.expansion
        entries = self._composed(compose, depth) if compose else None
        if entries is None and expansion:
            listed = list(_flattened(expansion.contains))
            if len(listed) >= expansion.total:
                entries = [
                    (_code(c.code, c.system, c.display), False, False)
                    for c in listed
                    if not c.abstract
                ]
        self._count += 1 + len(entries or ())
        check_limit(self._count, MAX_VALUES, "codes", self._source)
        return entries if compose or expansion else []

    def _composed(self, compose: _Compose, depth: int) -> list[Entry] | None:
        entries: list[Entry] = []
        for excluded, rules in ((False, compose.include), (True, compose.exclude)):
            for rule in rules:
                if codes := rule.codes():
                    entries += [(code, branch, excluded) for code, branch in codes]
                    continue
                # Several sets in one rule, or a set and a system, mean what they have in common.
                is_whole = len(rule.value_sets) == 1 and not rule.system and depth < _MAX_NESTING
                other = self._by_address.get(rule.value_sets[0].split("|")[0]) if is_whole else None
                inner = other and self.of(other, depth + 1)
                if not inner or any(is_out for _, _, is_out in inner):
                    return None
                entries += [(code, branch, excluded) for code, branch, _ in inner]
        return entries


def _code(text: str, address: str, name: str = "") -> Code:
    system = system_named(address) or (only(address) if address else UNSTATED)
    # FHIR's ICD-9-CM has the procedures too, whose dot follows two digits.
    if system == only("ICD9CM") and re.match(r"\d\d(\.|$)", text):
        system = only("ICD9Proc")
    elif system == only("ICD9CM") and re.fullmatch(r"\d{4}", text):
        system = system_within("ICD-9")
    return Code(text, system, name)


def _flattened(concepts: list[_Concept]) -> Iterator[_Concept]:
    for concept in concepts:
        yield concept
        yield from _flattened(concept.contains)
