import pytest

from conceptset.assistant.advisor import Advisor
from conceptset.proposal.proposer import Proposer
from conceptset.store.snapshots import Store
from tests.assistant.model import NAME, model_server

KEY = "sk-very-secret-key"


@pytest.fixture(scope="module")
def advisor(clinic_store):
    return Advisor(Proposer(Store(clinic_store).current()))


@pytest.fixture
def model(monkeypatch, tmp_path):
    """A running model that the settings name."""
    with model_server() as server:
        server.key = KEY
        settings = {"URL": server.url, "MODEL": NAME, "KEY": KEY, "CACHE": tmp_path / "cache"}
        for name, value in settings.items():
            monkeypatch.setenv(f"CONCEPTSET_ASSISTANT_{name}", str(value))
        yield server
