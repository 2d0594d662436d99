"""Expressions and concepts as ATLAS and WebAPI write them."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from conceptset.allowance import check_allowed
from conceptset.arrays import ABSENT, Rows
from conceptset.fields import Json
from conceptset.formats.imported import DETAILS, FLAGS, Details
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item

_STANDARD_CAPTIONS = {"S": "Standard", "C": "Classification", "N": "Non-Standard"}
_INVALID_CAPTIONS = {"V": "Valid", "D": "Invalid", "U": "Invalid"}
_DAY_MILLISECONDS = 86_400_000
_OPEN_END = 47_481  # 2099-12-31
_MAX_BUILT = 20_000

_built: WeakKeyDictionary[Vocabulary, dict[int, Json]] = WeakKeyDictionary()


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
            | {title: True for title, flag in FLAGS.items() if getattr(item, flag)}
            for item in items
        ]
    }


def concepts_json(vocabulary: Vocabulary, rows: Rows) -> list[Json]:
    """The concepts as WebAPI writes them."""
    own = vocabulary.ids[rows].tolist(), vocabulary.names(rows), vocabulary.codes(rows)
    return [
        {**alike, "CONCEPT_ID": concept_id, "CONCEPT_NAME": name, "CONCEPT_CODE": code}
        for concept_id, name, code, alike in zip(*own, _alike(vocabulary, rows), strict=True)
    ]


def _alike(vocabulary: Vocabulary, rows: Rows) -> list[Json]:
    """All but the id, the name and the code. Many concepts share that, so it is built once."""
    built = _built.setdefault(vocabulary, {})
    if len(built) > _MAX_BUILT:
        built.clear()
    return [
        built.get(row) or built.setdefault(row, _anonymous(vocabulary, row))
        for row in vocabulary.first_alike[rows].tolist()
    ]


def _anonymous(vocabulary: Vocabulary, row: int) -> Json:
    standard = vocabulary.concepts["standard_concept"][row].as_py() or "N"
    invalid = vocabulary.concepts["invalid_reason"][row].as_py() or "V"
    domain, vocabulary_id, concept_class = (
        labels.names[labels.codes[row]]
        for labels in (vocabulary.domains, vocabulary.vocabularies, vocabulary.classes)
    )
    start = vocabulary.valid_from.item(row) * _DAY_MILLISECONDS
    end = vocabulary.valid_until.item(row) * _DAY_MILLISECONDS
    return _concept(0, "", standard, invalid, "", domain, vocabulary_id, concept_class, start, end)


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
