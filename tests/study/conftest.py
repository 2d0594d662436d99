import pytest

from tests.study.office import Office


@pytest.fixture
def office(proposers, saved):
    return Office(proposers, saved)
