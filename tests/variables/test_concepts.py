import pytest

from conceptset.variables.concepts import concepts_for


@pytest.mark.parametrize(
    ("name", "description", "first"),
    [
        ("Type 2 diabetes", "", ["Type 2 diabetes mellitus"]),
        ("CHF", "", ["Heart failure"]),
        ("Murmur", "A sound of the heart", ["Heart murmur"]),
        ("Thumb", "", []),
    ],
)
def test_a_class_is_read_as_a_name_but_never_guessed(athena, name, description, first):
    found = concepts_for(athena.snapshot, name, description)
    assert [each.concept_name for each in found[:1]] == first
