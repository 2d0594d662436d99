from contextlib import closing

import pytest

from conceptset.store.saved.database import open_saved_work
from tests.review.desk import Desk


@pytest.fixture
def desk(proposers, tmp_path):
    with closing(open_saved_work(tmp_path)) as saved:
        yield Desk(proposers, saved)
