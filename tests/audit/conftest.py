import pytest

from conceptset.store.snapshots import Store
from tests.audit.sites import add_snapshot, icd, retired
from tests.vocabularies import concept


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    concepts = {
        1: "Moon fever",
        2: "Waxing moon fever",
        3: "Waning moon fever",
        4: "Late waxing moon fever",
        5: concept("Moon level", domain="Measurement"),
        6: retired("Lunar fever"),
        7: concept("Moon ague", standard=None),
        10: icd("Q10"),
        11: icd("Q11"),
        12: icd("Q12"),
        13: icd("Q13"),
    }
    return add_snapshot(
        Store(tmp_path_factory.mktemp("audit")),
        concepts,
        {1: 1_000, 2: 200, 4: 30, 10: 900, 11: 200, 13: 40},
        is_a=[(2, 1), (3, 1), (4, 2)],
        maps=[(7, 3), (10, 1), (11, 2), (12, 2), (12, 5)],
        relationships=[(6, "Concept replaced by", 1)],
        local_codes=[("MF", "Ward", "Moon f.", 1)],
    )
