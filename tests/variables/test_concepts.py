from types import SimpleNamespace

import numpy as np
import pytest

from conceptset.variables.concepts import concepts_for
from tests.vocabularies import invent

NAMES = {
    1: "Injury by a fall from grip loss",
    2: "Grip strength finding",
    3: "Obsessive disorder",
    4: "Hypoacusis",
    5: "Grip strength disorder",
}


@pytest.mark.parametrize(
    ("name", "description", "expected"),
    [
        ("Grip", "Strength of the hand", [2]),
        ("Obsession", "", [3]),
        ("Hard of hearing", "", [4]),
        ("Fall", "", []),
    ],
)
def test_a_concept_may_say_no_more_than_its_class(tmp_path, name, description, expected):
    snapshot = SimpleNamespace(
        vocabulary=invent(tmp_path, concepts=NAMES, synonyms={4: ["Hard of hearing"]}),
        counts=SimpleNamespace(descendant_records=None),
        search=SimpleNamespace(ranked=lambda *_, **__: np.arange(len(NAMES))),
    )
    assert [found.concept_id for found in concepts_for(snapshot, name, description)] == expected
