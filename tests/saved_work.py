"""Saved work. A test that takes `either_saved` or `url` runs on SQLite and on PostgreSQL."""

from contextlib import closing

import pytest
from pydantic import SecretStr

from conceptset.store.saved.database import open_saved_work


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request):
    return SecretStr(request.getfixturevalue("postgres_url")) if request.param != "sqlite" else None


@pytest.fixture
def saved(tmp_path):
    with closing(open_saved_work(tmp_path)) as opened:
        yield opened


@pytest.fixture
def either_saved(tmp_path, url):
    with closing(open_saved_work(tmp_path, url)) as opened:
        yield opened
