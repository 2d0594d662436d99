from contextlib import closing

import pytest

from conceptset.store.saved.database import open_saved_work
from tests.study.office import Office


@pytest.fixture
def office(proposers, tmp_path):
    with closing(open_saved_work(tmp_path)) as saved:
        yield Office(proposers, saved)
