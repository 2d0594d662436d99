import pytest

from conceptset.errors import InputError
from conceptset.formats.read.atlas import items_from_json
from conceptset.formats.write.atlas import expression_json
from conceptset.vocabulary.expression import Item


def test_an_expression_has_webapis_shape(vocabulary):
    items = (Item(99, excluded=True), Item(10, mapped=True))
    expression = expression_json(vocabulary, items)
    unknown, known = (entry["concept"] for entry in expression["items"])
    assert known == {
        "CONCEPT_ID": 10,
        "CONCEPT_NAME": "Code Q11.9",
        "STANDARD_CONCEPT": "N",
        "STANDARD_CONCEPT_CAPTION": "Non-Standard",
        "INVALID_REASON": "V",
        "INVALID_REASON_CAPTION": "Valid",
        "CONCEPT_CODE": "Q11.9",
        "DOMAIN_ID": "Condition",
        "VOCABULARY_ID": "ICD10CM",
        "CONCEPT_CLASS_ID": "Disorder",
        "VALID_START_DATE": 0,
        "VALID_END_DATE": 4_102_358_400_000,
    }
    assert list(map(type, unknown.values())) == list(map(type, known.values()))
    assert items_from_json(expression) == items


@pytest.mark.parametrize("document", [{}, None, {"items": {}}, {"items": [1]}, [{"concept": 1}]])
def test_anything_else_is_not_an_empty_expression(document):
    with pytest.raises(InputError):
        items_from_json(document)
