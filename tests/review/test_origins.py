"""The first screen takes whatever is typed or pasted."""

import json

import pytest

from conceptset.errors import InputError
from conceptset.review.origins import offers_in_text
from tests.clinic import ID, branch, expression


def members_of(desk, text):
    [offer] = offers_in_text(desk.snapshot.vocabulary, text)
    return desk.members(desk.begin(**offer.origin))


@pytest.mark.parametrize(
    "text",
    ["Nasal cyst, excluding acute", "nasal cyst excluding acute", "Nasal cyst\nExcluding acute."],
)
def test_a_name_with_an_exclusion_gives_that_set(desk, text):
    assert members_of(desk, text) == members_of(desk, "nasal cyst") - {"acute nasal cyst"}


@pytest.mark.parametrize(
    "text",
    [
        "K42.9, K43.9",
        "k42.9 k43.9",
        f"{ID['nasal ulcer, unspecified']}; {ID['nasal cyst']}",
    ],
)
def test_codes_and_ids_are_seeds(desk, text):
    assert members_of(desk, text) >= {"nasal ulcer", "nasal cyst", "acute nasal cyst"}


def test_a_pasted_expression_is_taken_as_it_is(desk):
    text = json.dumps(expression("nasal cyst+", "-acute nasal cyst"))
    assert members_of(desk, text) == branch("nasal cyst") - {"acute nasal cyst"}


def test_an_unmapped_code_opens_as_itself(desk):
    assert members_of(desk, "Z99.9") == {"unmapped complaint"}


@pytest.mark.parametrize("text", ["qqqq xxxx", "{", " "])
def test_what_means_nothing_is_refused_without_naming_a_command(desk, text):
    with pytest.raises(InputError) as raised:
        members_of(desk, text)
    assert "conceptset " not in str(raised.value) and "--" not in str(raised.value)
