"""A vocabulary small enough to know every answer."""

import pytest

from conceptset.refresh import refresh
from conceptset.settings import RefreshSettings
from tests.servers import app_client
from tests.support import built_once
from tests.vocabularies import concept, invent_tables, write_cdm

TABLES = invent_tables(
    {
        1: "Kidney disease",
        2: 'acute "kidney" disease \\ é\t',
        3: concept("Old kidney disease", standard=None, invalid="D"),
        4: "Toxic injury",
        5: concept("Kidney panel", domain="Measurement", concept_class="Lab Test"),
        6: concept("Kidney size", domain="Measurement", concept_class="Observable Entity"),
        10: concept("Kidney disease NOS", vocabulary="ICD10CM", code="N28/9", standard=None),
        11: concept(None, vocabulary="CPT4", code="0001T", standard=None),
        12: concept("Past illness <b>", vocabulary="ICD10CM", code="Z87", standard=None),
    },
    is_a=[(2, 1), (3, 1), (4, 2)],
    maps=[(10, 1), (11, 4), (12, 6)],
    relationships=[(12, "Maps to value", 1)],
    local_codes=[("KD", "Local", None, 1)],
)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    def build(folder):
        cdm = write_cdm(TABLES, folder / "cdm")
        refresh(RefreshSettings.load(store=folder / "store", cdm=str(cdm), encoder="none"))

    return built_once(tmp_path_factory, "webapi", build)


@pytest.fixture(scope="module")
def client(site):
    with app_client(site / "store") as client:
        yield client
