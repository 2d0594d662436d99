from contextlib import closing

import pytest

from conceptset.proposal.proposer import Proposer
from conceptset.store.saved.database import open_saved_work
from conceptset.store.snapshots import Store
from tests.review.desk import Desk


@pytest.fixture(scope="session")
def proposers(clinic_store, later_clinic_store):
    return [Proposer(Store(store).current()) for store in (clinic_store, later_clinic_store)]


@pytest.fixture
def desk(proposers, tmp_path):
    with closing(open_saved_work(tmp_path)) as saved:
        yield Desk(proposers, saved)
