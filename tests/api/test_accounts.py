"""Connections to our own servers, made under several accounts."""

import os
import pwd
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes import CDLL
from http.client import HTTPResponse

import pytest
from conceptset.api.accounts import person_calling

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells the account")
as_root = pytest.mark.skipif(os.getuid() != 0, reason="only root can take another account")

US = pwd.getpwuid(os.getuid()).pw_name
WEB_SERVER, NOBODY, NAMELESS_PERSON = 33, 65534, 54321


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
        assert person_calling(address, listener) == US
    assert person_calling(address, listener) is None


def test_a_connection_that_the_kernel_does_not_hold_counts_as_ours(listener):
    assert person_calling((listener[0], 0), listener) == US


@as_root
def test_the_servers_own_account_may_be_a_services(listener, monkeypatch):
    monkeypatch.setattr("os.getuid", lambda: WEB_SERVER)
    with connect_as(WEB_SERVER, listener) as client:
        assert person_calling(client.getsockname()[:2], listener)


@as_root
@pytest.mark.parametrize(
    ("uid", "status", "text"),
    [
        (0, 200, '"name":"root"'),
        (NAMELESS_PERSON, 200, f'"name":"user {NAMELESS_PERSON}"'),
        (WEB_SERVER, 401, "a service's account"),
        (NOBODY, 401, "a service's account"),
    ],
)
def test_the_same_request_is_a_persons_or_a_proxys_by_its_account(api, uid, status, text):
    with connect_as(uid, (api.base_url.host, api.base_url.port)) as client:
        client.sendall(b"GET /v1/status HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
        (reply := HTTPResponse(client)).begin()
        assert reply.status == status
        assert text in reply.read().decode()
