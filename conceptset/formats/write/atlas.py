"""Expressions and concepts as ATLAS and WebAPI write them."""

from collections.abc import Sequence

import numpy as np

from conceptset.allowance import check_allowed
from conceptset.arrays import ABSENT, Ints, Rows
from conceptset.fields import Json
from conceptset.formats.imported import DETAILS, FLAGS, Details
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item

_STANDARD_CAPTIONS = {"S": "Standard", "C": "Classification", "N": "Non-Standard"}
_INVALID_CAPTIONS = {"V": "Valid", "D": "Invalid", "U": "Invalid"}
_DAY_MILLISECONDS = 86_400_000
_OPEN_END = 47_481  # 2099-12-31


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
