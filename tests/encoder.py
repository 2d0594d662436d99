"""The real sentence encoder, for the tests that need one."""

import pytest

from conceptset.search.encoder import EncoderUnavailableError, find_encoder
from tests.support import require


@pytest.fixture(scope="session")
def encoder():
    try:
        return find_encoder()
    except EncoderUnavailableError as error:
        require(False, str(error))
