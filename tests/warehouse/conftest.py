import pytest

from conceptset.warehouse import connection
from tests.postgres import connect, load_cdm
from tests.warehouse.sites import SMALL_SITE


@pytest.fixture
def admin(postgres_url, tmp_path, monkeypatch):
    """A connection to the database of `postgres_url`, with the small site loaded."""
    monkeypatch.setattr(connection, "RETRY_PAUSES", (0, 0))
    load_cdm(SMALL_SITE.to_parquet(tmp_path / "cdm"), postgres_url, indexed=False)
    with connect(postgres_url) as administrator:
        yield administrator
