"""A running server and a Chromium page."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

import httpx
import pytest

from tests.support import CLI, require

#: The first is the same engine without the desktop browser around it, and so quicker.
CHROMIUMS = ["chromium-headless-shell", "chromium", "chromium-browser"]
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


class Server(NamedTuple):
    url: str
    client: httpx.Client
    process: subprocess.Popen
    log: Path


class MockServer(ThreadingHTTPServer):
    """Stands in for another service, on a free port, until its `with` block ends."""

    def __init__(self, handler, tls=None, path=""):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}{path}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def wait_for(condition, seconds=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.05)
    return value


@contextmanager
def serve(store, *arguments, env=None):
    """`conceptset serve` as a real process, on a free port unless the arguments name one."""
    command = [*CLI, "serve", "--store", str(store), "--port", "0", *map(str, arguments)]
    with tempfile.NamedTemporaryFile(suffix=".log") as output:
        log = Path(output.name)
        process = subprocess.Popen(command, stderr=output, env=os.environ | (env or {}))

        def ready_at():
            assert process.poll() is None, log.read_text()
            found = re.search(r"Serving snapshot \S+ at http://[\w.]+:(\d+)", log.read_text())
            return found and _answers(url := f"http://127.0.0.1:{found[1]}") and url

        try:
            url = wait_for(ready_at, 300)
            linked = re.search(r"\?token=([\w-]+)", log.read_text())
            headers = _bearing(linked and linked[1])
            with httpx.Client(
                base_url=url, headers=headers, timeout=120, trust_env=False
            ) as client:
                yield Server(url, client, process, log)
        finally:
            process.terminate()
            process.wait(60)


def _answers(url):
    try:
        return httpx.get(f"{url}/health", timeout=60, trust_env=False).is_success
    except httpx.TransportError:
        return False


@contextmanager
def app_client(store, **settings):
    """The application in this process, which spares a server's start."""
    from conceptset.api.accounts import can_tell_accounts
    from conceptset.api.app import create_app
    from conceptset.api.settings import ServeSettings
    from starlette.testclient import TestClient

    link_token = None if can_tell_accounts() else "cset_link"
    app = create_app(ServeSettings.load(store=store, **settings), link_token)
    # The requests name a real connection, whose account the application can ask for.
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as connection,
        TestClient(
            app,
            base_url=f"http://127.0.0.1:{listener.getsockname()[1]}",
            client=connection.getsockname(),
            headers=_bearing(link_token),
        ) as client,
    ):
        yield client


def _bearing(link_token):
    return {"Authorization": f"Bearer {link_token}"} if link_token else {}


@pytest.fixture(scope="session")
def server_database(tmp_path_factory):
    """The file of `server`'s saved work, which its tests share. It lies outside the store."""
    return tmp_path_factory.mktemp("server") / "saved.sqlite"


@pytest.fixture(scope="session")
def server(small_store, server_database):
    with serve(small_store, env={"CONCEPTSET_DATABASE": f"sqlite:///{server_database}"}) as running:
        yield running


@pytest.fixture(scope="session")
def api(server):
    return server.client


@contextmanager
def open_chromium():
    from playwright.sync_api import sync_playwright

    chromium = next(filter(None, map(shutil.which, CHROMIUMS)), None)
    require(chromium, "Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


@contextmanager
def open_page(browser):
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        yield context.new_page()


@pytest.fixture(scope="module")
def browser():
    """For a module only: Playwright keeps an event loop running, which other tests trip over."""
    with open_chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    with open_page(browser) as opened:
        yield opened
