import pytest

from tests.review.desk import Desk


@pytest.fixture
def desk(proposers, saved):
    return Desk(proposers, saved)
