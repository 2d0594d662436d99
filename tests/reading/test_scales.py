import pytest

from conceptset.reading.scales import several_levels, tag_whole
from conceptset.reading.title import parse_title


@pytest.mark.parametrize(
    ("text", "levels"),
    [
        ("stage 3 or worse", "3 4 5"),
        ("Stages 3b-5", "3b 4 5"),
        ("stage III or stage IV", "3 4"),
        ("grade 1, 2 and 4", "1 2 4"),
        ("classes II to IV", "2 3 4"),
        ("stage \u22654", "4 5"),
        ("grade 3+", "3 4 5"),
        ("stage 2 or lower", "2 1"),
        ("stage 5, i.e. failure", ""),
        ("stage 4 and type 2 diabetes", ""),
        ("stage 3, 40 years and over", ""),
        ("end stage liver or kidney disease", ""),
    ],
)
def test_levels_are_spelled_out(text, levels):
    assert [it for each in several_levels(text) for it in each.levels] == levels.split()


def test_each_level_keeps_the_words_around_it():
    title = parse_title("Stage 2-3 ulcer, not grade 1 or 2")
    assert title.pieces == ("stage 2 ulcer", "stage 3 ulcer")
    assert [each.text for each in title.statements] == ["grade 1", "grade 2"]


@pytest.mark.parametrize(
    ("description", "role"),
    [
        ("Grade 2 or higher.", "restriction"),
        ("Patients with grade 2 or higher", "restriction"),
        ("Exclude:\ngrade 2 or higher", "ruled out"),
    ],
)
def test_levels_alone_restrict_the_set_unless_a_heading_says_otherwise(description, role):
    said = [(each.text, each.role) for each in tag_whole(description) if each.role != "mentioned"]
    assert said == [("grade 2 or higher", role)]
