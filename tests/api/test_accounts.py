"""Connections to our own servers, made under several accounts."""

import os
import pwd
import re
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes import CDLL
from http.client import HTTPResponse

import httpx
import pytest
from conceptset.api.accounts import can_tell_accounts, is_own_account

from tests.servers import serve
from tests.support import NOBODY

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells the account")
as_root = pytest.mark.skipif(os.getuid() != 0, reason="only root can take another account")

US = pwd.getpwuid(os.getuid()).pw_name
WEB_SERVER, NAMELESS_PERSON = 33, 54321


def connect_as(uid, address):
    """A socket belongs to its maker's file-system uid, which one thread can change alone."""

    def connect():
        CDLL(None).setfsuid(uid)
        return socket.create_connection(address)

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(connect).result()


@pytest.fixture(params=["127.0.0.1", "::1"])
def listener(request):
    family = socket.AF_INET6 if ":" in request.param else socket.AF_INET
    try:
        listening = socket.create_server((request.param, 0), family=family)
    except OSError:
        pytest.skip("no IPv6")
    with listening:
        yield listening.getsockname()[:2]


def test_our_own_connection_is_ours_until_it_is_closed(listener):
    with socket.create_connection(listener) as client:
        address = client.getsockname()[:2]
        assert is_own_account(address, listener)
    assert not is_own_account(address, listener)


def test_a_connection_that_the_kernel_does_not_hold_is_not_ours(listener):
    assert not is_own_account((listener[0], 0), listener)


def test_a_check_that_fails_lets_nobody_in(listener, monkeypatch):
    with socket.create_connection(listener) as client:
        monkeypatch.setattr(socket, "AF_NETLINK", 255)
        assert not is_own_account(client.getsockname()[:2], listener)
        assert not can_tell_accounts()


@as_root
def test_the_servers_own_account_may_be_a_services(listener, monkeypatch):
    monkeypatch.setattr("os.geteuid", lambda: WEB_SERVER)
    with connect_as(WEB_SERVER, listener) as client:
        assert is_own_account(client.getsockname()[:2], listener)
    with connect_as(0, listener) as roots:
        assert not is_own_account(roots.getsockname()[:2], listener)


@as_root
@pytest.mark.parametrize(
    ("uid", "status", "text"),
    [
        (0, 200, '"name":"root"'),
        (NAMELESS_PERSON, 401, "own account"),
        (WEB_SERVER, 401, "own account"),
        (NOBODY, 401, "own account"),
    ],
)
def test_without_a_token_only_the_servers_own_account_gets_in(api, uid, status, text):
    with connect_as(uid, (api.base_url.host, api.base_url.port)) as client:
        client.sendall(b"GET /v1/status HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
        (reply := HTTPResponse(client)).begin()
        assert reply.status == status
        assert text in reply.read().decode()


def test_where_accounts_cannot_be_told_the_printed_link_opens_the_page(own_store, tmp_path, page):
    (tmp_path / "sitecustomize.py").write_text("import socket; del socket.AF_NETLINK")
    with serve(own_store, env={"PYTHONPATH": str(tmp_path)}) as server:
        assert httpx.get(f"{server.url}/v1/status", trust_env=False).status_code == 401
        guess = {"Authorization": "Bearer cset_guess"}
        assert server.client.get("/v1/status", headers=guess).status_code == 401
        assert server.client.get("/v1/status").json()["caller"] == {"name": US, "may_write": True}

        page.goto(re.search(r"Serving snapshot \S+ at (\S+)", server.log.read_text())[1])
        page.get_by_role("button", name="Sign out").wait_for()
        assert "token" not in page.url
