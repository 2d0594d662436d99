"""What holds for every test of the page."""

import pytest
from playwright.sync_api import expect

from tests.servers import serve

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def database(tmp_path_factory):
    return tmp_path_factory.mktemp("clinic") / "saved.sqlite"


@pytest.fixture(scope="session")
def clinic(later_clinic_store, database):
    with serve(later_clinic_store, env={"CONCEPTSET_DATABASE": f"sqlite:///{database}"}) as server:
        yield server


@pytest.fixture(autouse=True)
def keeps_to_itself(page):
    """No script fails, breaks the content security policy, or calls another host."""
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
    yield
    assert faults == []
