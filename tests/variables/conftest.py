from contextlib import closing

import pytest

from conceptset.store.saved.database import open_saved_work


@pytest.fixture
def saved(tmp_path):
    with closing(open_saved_work(tmp_path)) as work:
        yield work


@pytest.fixture
def either_saved(tmp_path, url):
    with closing(open_saved_work(tmp_path, url)) as work:
        yield work
