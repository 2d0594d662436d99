"""ATLAS's JSON: expressions, named sets and cohort definitions."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from conceptset.allowance import check_allowed
from conceptset.errors import InputError
from conceptset.formats.files import parse_json
from conceptset.formats.imported import DETAILS, FLAGS, ImportedSet, as_description
from conceptset.formats.tables import key, whole_number
from conceptset.vocabulary.expression import Item

_ITEM_KEYS = frozenset({"concept", *FLAGS})
_FLAG_KEYS = {key(spelling): flag for name, flag in FLAGS.items() for spelling in (name, flag)}
_FLAG_TEXTS = {"true": True, "1": True, "false": False, "0": False, "": False}
_CRITERIA = {
    **dict.fromkeys(("ConditionOccurrence", "ConditionEra"), "Condition"),
    **dict.fromkeys(("DrugExposure", "DrugEra", "DoseEra"), "Drug"),
    "ProcedureOccurrence": "Procedure",
    "Measurement": "Measurement",
    "Observation": "Observation",
    "DeviceExposure": "Device",
}


def items_from_json(document: Any) -> tuple[Item, ...]:
    """The items of an expression, of a named set, or of a bare list of items."""
    check_allowed(len(entries := _entries(document)), "items")
    return tuple(_item(entry, number) for number, entry in enumerate(entries, 1))


def sets_from_json(document: Any, name: str, source: str) -> list[ImportedSet]:
    """Every set in any of ATLAS's documents. One that has no name of its own gets `name`."""
    if isinstance(document, dict):
        document = {**document, "expression": _expression(document)}
        cohort = _field(document["expression"], "ConceptSets", _field(document, "ConceptSets"))
        if isinstance(cohort, list):
            uses = sorted(set(criteria_of(document)))
            return [
                replace(
                    _named_set(entry, name, source),
                    criteria=tuple(
                        domain for number, domain in uses if number == _field(entry, "id")
                    ),
                )
                for entry in cohort
            ]
    elif isinstance(document, list) and document and _is_set(document[0]):
        return [_named_set(entry, name, source) for entry in document]
    return [_named_set(document, name, source)]


def criteria_of(cohort: dict[str, Any]) -> Iterator[tuple[int, str]]:
    """For each criterion, however deep: the id of its concept set, and the domain that it reads."""
    waiting: list[Any] = [cohort]
    while waiting:
        part = waiting.pop()
        if isinstance(part, list):
            waiting += part
        elif isinstance(part, dict):
            waiting += [value for title, value in part.items() if title != "ConceptSets"]
            for title in _CRITERIA.keys() & part.keys():
                if type(number := _field(part[title], "CodesetId")) is int:
                    yield number, _CRITERIA[title]


def is_atlas(document: Any) -> bool:
    """Whether the JSON is meant as concept sets or as one cohort, however faulty."""
    first = document[0] if isinstance(document, list) and document else document
    if first is not document and _field(_expression(first), "ConceptSets") is not None:
        return False
    if _field(document, "cohortDefinitions") is not None:
        return False
    return any(
        _field(first, name) is not None
        for name in ("items", "expression", "ConceptSets", "concept", "CONCEPT_ID")
    )


def _field(document: Any, name: str, default: Any = None) -> Any:
    """ATLAS writes CONCEPT_ID where R packages write conceptId."""
    if not isinstance(document, dict):
        return default
    if name in document:
        return document[name]
    wanted = key(name)
    return next((value for title, value in document.items() if key(title) == wanted), default)


def _is_set(document: Any) -> bool:
    return _field(document, "expression", _field(document, "items")) is not None


def _expression(document: Any) -> Any:
    expression = _field(document, "expression", document)
    # WebAPI hands out a cohort's expression as JSON inside a string.
    return parse_json(expression, "The expression") if isinstance(expression, str) else expression


def _entries(document: Any) -> list[Any]:
    expression = _expression(document)
    entries = _field(expression, "items", expression)
    if not isinstance(entries, list):
        raise InputError('An expression needs a list of "items", as ATLAS exports it.')
    return entries


def _item(entry: Any, number: int) -> Item:
    given = _field(_field(entry, "concept", entry), "CONCEPT_ID")
    concept_id = given if type(given) is int else whole_number(str(given))
    if concept_id is None or not 0 <= concept_id < 2**63:
        raise InputError(f'Item {number} needs a whole number as its concept\'s "CONCEPT_ID".')
    flags = {}
    for title, value in entry.items():
        if flag := FLAGS.get(title) if title in _ITEM_KEYS else _FLAG_KEYS.get(key(title)):
            flags[flag] = value if type(value) is bool else _flag(value, title, number)
    return Item(concept_id, **flags)


def _flag(value: Any, title: str, number: int) -> bool:
    text = "" if value is None else str(value).strip().lower()
    if text not in _FLAG_TEXTS:
        raise InputError(f'Item {number} needs true or false as "{title}".')
    return _FLAG_TEXTS[text]


def _named_set(document: Any, name: str, source: str) -> ImportedSet:
    own_name = _field(document, "name")
    try:
        entries = _entries(document)
        items = items_from_json(entries)
    except InputError as error:
        place = f'{source}, set "{own_name}"' if isinstance(own_name, str) else source
        raise type(error)(f"{place}: {error}") from None
    details = {}
    for item, entry in zip(items, entries, strict=True):
        concept = _field(entry, "concept", entry)
        details[item.concept_id] = {
            column: value
            for column in DETAILS
            if isinstance(value := concept.get(column.upper()), str) and value
        }
    is_named = isinstance(own_name, str) and own_name.strip()
    described = _field(document, "description")
    return ImportedSet(
        own_name.strip() if is_named else name,
        items,
        source,
        details,
        description=as_description(described) if isinstance(described, str) else "",
    )
