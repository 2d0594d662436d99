import pytest

from tests.study.package.support import with_counts


@pytest.fixture(scope="session")
def home(clinic_store, tmp_path_factory):
    persons = {"nasal cyst": 110, "acute nasal cyst": 33, "renal ulcer": 22}
    return with_counts(clinic_store, tmp_path_factory.mktemp("home"), persons)
