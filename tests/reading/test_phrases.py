import pytest
from conceptset.model.title import parse_title


@pytest.mark.parametrize(
    ("name", "description", "parts", "ruled_out"),
    [
        ("Cyst or ulcer", "", ("Cyst", "ulcer"), ()),
        ("[Study 7] renal_cyst", "", ("renal cyst",), ()),
        ("[Cysts]", "", ("[Cysts]",), ()),
        ("Cyst (not acute, neonatal) and ulcer", "", ("Cyst", "ulcer"), ("acute", "neonatal")),
        ("Cyst not including benign", "", ("Cyst",), ("benign",)),
        ("Cyst", "Excluding neonatal. Includes abscess.", ("Cyst", "abscess"), ("neonatal",)),
        ("Cyst", "Including but not limited to acute", ("Cyst", "acute"), ()),
        ("Cyst with or without edema", "", ("Cyst", "edema"), ()),
        ("Cyst", "Exclusions: acute; whether or not chronic", ("Cyst", "chronic"), ("acute",)),
        ("Non-acute cyst", "", ("Non-acute cyst",), ("acute",)),
        ("Notable nodule", "", ("Notable nodule",), ()),
    ],
)
def test_a_title_is_split_into_what_it_asks_for_and_rules_out(name, description, parts, ruled_out):
    title = parse_title(name, description)
    assert (title.parts, title.ruled_out) == (parts, ruled_out)
