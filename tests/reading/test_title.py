import pytest

from conceptset.reading.title import parse_title


@pytest.mark.parametrize(
    ("name", "pieces", "ruled_out"),
    [
        ("Cyst or ulcer", ("Cyst", "ulcer"), ()),
        ("[Study 7] renal_cyst", ("renal cyst",), ()),
        ("[Cysts]", ("[Cysts]",), ()),
        ("Cyst (not acute, neonatal) and ulcer", ("Cyst", "ulcer"), ("acute", "neonatal")),
        ("Cyst not including benign", ("Cyst",), ("benign",)),
        ("Cyst excluding neonatal. Includes abscess", ("Cyst", "abscess"), ("neonatal",)),
        ("Cyst including but not limited to acute", ("Cyst", "acute"), ()),
        ("Cyst with or without edema", ("Cyst", "edema"), ()),
        ("Cyst, exclusions: acute; whether or not chronic", ("Cyst", "chronic"), ("acute",)),
        ("Non-acute cyst", ("Non-acute cyst",), ("acute",)),
        ("Notable nodule", ("Notable nodule",), ()),
    ],
)
def test_a_title_is_split_into_what_it_asks_for_and_rules_out(name, pieces, ruled_out):
    title = parse_title(name)
    assert (title.pieces, tuple(each.text for each in title.statements)) == (pieces, ruled_out)


def test_an_exception_follows_what_it_is_an_exception_to():
    statements = parse_title("Cyst, not of skin except scalp").statements
    assert [(each.text, each.role) for each in statements] == [
        ("of skin", "ruled out"),
        ("scalp", "exception"),
    ]
