"""ATLAS's JSON: expressions, named sets and cohort definitions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from conceptset.allowance import check_allowed
from conceptset.arrays import ABSENT, Ints, Rows
from conceptset.errors import InputError
from conceptset.formats.files import parse_json
from conceptset.formats.imported import DETAILS, Details, ImportedSet, as_description
from conceptset.formats.tables import key, whole_number
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item

Json = dict[str, Any]

_FLAGS = {"includeDescendants": "descendants", "isExcluded": "excluded", "includeMapped": "mapped"}
_ITEM_KEYS = frozenset({"concept", *_FLAGS})
_FLAG_KEYS = {key(spelling): flag for name, flag in _FLAGS.items() for spelling in (name, flag)}
_FLAG_TEXTS = {"true": True, "1": True, "false": False, "0": False, "": False}
_STANDARD_CAPTIONS = {"S": "Standard", "C": "Classification", "N": "Non-Standard"}
_INVALID_CAPTIONS = {"V": "Valid", "D": "Invalid", "U": "Invalid"}
_DAY_MILLISECONDS = 86_400_000
_OPEN_END = 47_481  # 2099-12-31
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
            uses = sorted(set(_criteria(document)))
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


def _criteria(cohort: Json) -> Iterator[tuple[int, str]]:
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
        if flag := _FLAGS.get(title) if title in _ITEM_KEYS else _FLAG_KEYS.get(key(title)):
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


def _item_json(item: Item, concept: Json) -> Json:
    return {
        "concept": concept,
        "isExcluded": item.excluded,
        "includeDescendants": item.descendants,
        "includeMapped": item.mapped,
    }


def expression_json(
    vocabulary: Vocabulary, items: Sequence[Item], details: Details | None = None
) -> Json:
    """An item that the vocabulary lacks is kept, with its `details` or with empty strings."""
    check_allowed(len(items), "items")
    rows = vocabulary.rows([item.concept_id for item in items])
    known = iter(concepts_json(vocabulary, rows[rows != ABSENT]))
    return {
        "items": [
            _item_json(
                item, _unknown(item.concept_id, details or {}) if row == ABSENT else next(known)
            )
            for item, row in zip(items, rows.tolist(), strict=True)
        ]
    }


def slim_expression(items: Sequence[Item], details: Details) -> Json:
    """With no more than reading it back needs: the ids, the flags that are set, and `details`."""
    return {
        "items": [
            {
                "concept": {"CONCEPT_ID": item.concept_id}
                | {name.upper(): text for name, text in details.get(item.concept_id, {}).items()}
            }
            | {title: True for title, flag in _FLAGS.items() if getattr(item, flag)}
            for item in items
        ]
    }


def concepts_json(vocabulary: Vocabulary, rows: Rows) -> list[Json]:
    """The concepts as WebAPI writes them."""

    def letters(column: str, null: str) -> list[str]:
        return [letter or null for letter in vocabulary.concepts[column].take(rows).to_pylist()]

    def milliseconds(days: Ints) -> list[int]:
        return (days[rows].astype(np.int64) * _DAY_MILLISECONDS).tolist()

    return list(
        map(
            _concept,
            vocabulary.ids[rows].tolist(),
            vocabulary.names(rows),
            letters("standard_concept", "N"),
            letters("invalid_reason", "V"),
            vocabulary.codes(rows),
            vocabulary.domains.of(rows),
            vocabulary.vocabularies.of(rows),
            vocabulary.classes.of(rows),
            milliseconds(vocabulary.valid_from),
            milliseconds(vocabulary.valid_until),
        )
    )


def _unknown(concept_id: int, details: Details) -> Json:
    said = (details.get(concept_id, {}).get(column, "") for column in DETAILS)
    name, code, domain, vocabulary_id, concept_class, standard, invalid = said
    end = _OPEN_END * _DAY_MILLISECONDS
    return _concept(
        concept_id, name, standard, invalid, code, domain, vocabulary_id, concept_class, 0, end
    )


def _concept(
    concept_id: int,
    name: str,
    standard: str,
    invalid: str,
    code: str,
    domain: str,
    vocabulary_id: str,
    concept_class: str,
    start: int,
    end: int,
) -> Json:
    return {
        "CONCEPT_ID": concept_id,
        "CONCEPT_NAME": name,
        "STANDARD_CONCEPT": standard,
        "STANDARD_CONCEPT_CAPTION": _STANDARD_CAPTIONS.get(standard, "Unknown"),
        "INVALID_REASON": invalid,
        "INVALID_REASON_CAPTION": _INVALID_CAPTIONS.get(invalid, "Unknown"),
        "CONCEPT_CODE": code,
        "DOMAIN_ID": domain,
        "VOCABULARY_ID": vocabulary_id,
        "CONCEPT_CLASS_ID": concept_class,
        "VALID_START_DATE": start,
        "VALID_END_DATE": end,
    }
