"""Slow, silent and crowding clients, on a server in this process whose limits are made small."""

import socket
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from types import SimpleNamespace

import httpx
import pytest
import uvicorn
from conceptset.api import connections, limits, turns
from conceptset.api.app import create_app
from conceptset.api.bodies import FirstError
from conceptset.api.routing import Route
from conceptset.api.settings import ServeSettings
from fastapi import APIRouter, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute, iter_route_contexts
from pydantic import BaseModel, field_validator

from conceptset.store.saved.tokens import create_token
from tests.servers import wait_for

MIB = 2**20
UPLOAD = b"POST /v1/imports HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
GET = b"GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n"


@pytest.fixture(scope="module")
def running(small_store, tmp_path_factory):
    file = tmp_path_factory.mktemp("load") / "saved.sqlite"
    app = create_app(ServeSettings.load(store=small_store, database=f"sqlite:///{file}"))
    extra, go_on = APIRouter(route_class=Route), threading.Event()
    extra.get("/slow")(lambda: go_on.wait(60))
    extra.get("/large")(lambda: Response(bytes(range(256)) * (20 * MIB // 256)))
    app.include_router(extra)
    config = uvicorn.Config(
        app, http=connections.Connection, log_config=None, timeout_keep_alive=99
    )
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as thread:
        address = listener.getsockname()
        thread.submit(server.run, [listener.dup()])
        try:
            wait_for(lambda: server.started)
            with httpx.Client(
                base_url=f"http://127.0.0.1:{address[1]}",
                timeout=20,
                trust_env=False,
                limits=httpx.Limits(max_keepalive_connections=0),
            ) as client:
                yield SimpleNamespace(
                    app=app,
                    address=address,
                    client=client,
                    file=file,
                    go_on=go_on,
                    state=server.server_state,
                )
        finally:
            server.should_exit = True


@pytest.fixture
def connect(running):
    with ExitStack() as opened:

        def connect(sent):
            connection = opened.enter_context(socket.create_connection(running.address, 20))
            connection.sendall(sent)
            return connection

        yield connect
    wait_for(lambda: not running.state.connections and not running.state.tasks)


def until_closed(connection):
    received = b""
    with suppress(ConnectionResetError):
        while more := connection.recv(MIB):
            received += more
    return received


@pytest.mark.parametrize(
    ("sent", "answer"),
    [
        (b"", b""),
        (b"GET /health HTTP/1.1\r\nHos", b""),
        (UPLOAD % 100 + b"12", b"HTTP/1.1 408"),
        (UPLOAD % 10**12 + b"12", b"HTTP/1.1 413"),
    ],
)
def test_a_client_that_stops_is_closed(connect, monkeypatch, sent, answer):
    monkeypatch.setattr(limits, "PATIENCE_SECONDS", 0.1)
    connection = connect(sent)
    assert connection.recv(12) == answer
    with suppress(OSError):
        connection.sendall(b"3")
    until_closed(connection)


def test_a_reply_that_is_not_taken_is_dropped_but_a_slow_route_is_not(
    running, connect, monkeypatch
):
    monkeypatch.setattr(limits, "PATIENCE_SECONDS", 0.1)
    running.go_on.clear()
    waiting, stalled = connect(GET % b"/slow"), connect(GET % b"/large")
    assert stalled.recv(12) == b"HTTP/1.1 200"
    wait_for(lambda: len(running.state.connections) == 1)
    assert len(until_closed(stalled)) < 20 * MIB
    running.go_on.set()
    assert waiting.recv(12) == b"HTTP/1.1 200"


def test_endless_headers_are_refused(connect):
    connection = connect(b"GET /health HTTP/1.1\r\nX: " + b"x" * 70_000)
    assert b"headers are over" in until_closed(connection)


def test_silent_connections_make_room_for_a_caller(running, connect, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 10)
    running.go_on.clear()
    served = connect(GET % b"/slow")
    wait_for(lambda: running.state.tasks)
    silent = [connect(b"") for _ in range(30)]
    assert running.client.get("/health").is_success
    assert len(running.state.connections) <= 10 and until_closed(silent[0]) == b""
    running.go_on.set()
    assert served.recv(12) == b"HTTP/1.1 200"


def test_large_messages_wait_for_room_and_small_ones_pass(running, connect, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES_IN_FLIGHT", 21 * MIB)
    client = running.client
    stalled = connect(GET % b"/large")
    assert stalled.recv(12) == b"HTTP/1.1 200"
    for refused in (client.get("/large"), client.post("/v1/imports", content=bytes(2 * MIB))):
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "5")
    assert client.post("/WebAPI/vocabulary/lookup/identifiers", json=[1] * 200_000).is_success

    stalled.close()
    wait_for(lambda: not running.state.tasks)
    assert client.get("/large").content == bytes(range(256)) * (20 * MIB // 256)


def test_a_dropped_upload_is_no_fault_of_the_server(running, connect):
    def counted():
        lines = running.client.get("/metrics").text.splitlines()
        return {line for line in lines if 'count{method="POST",route="other"' in line}

    before = counted()
    with connect(UPLOAD.replace(b"Host", b"Expect: 100-continue\r\nHost") % 100) as upload:
        assert b" 100 " in upload.recv(100)
    [new] = wait_for(lambda: counted() - before)
    assert 'status="499"' in new


def test_saves_that_wait_for_the_database_keep_nobody_else_waiting(running):
    client, new = running.client, {"name": "Mine", "expression": {"items": []}}
    bearer = {"Authorization": f"Bearer {create_token(running.app.state.saved, 'reader', False)}"}
    with ThreadPoolExecutor(45) as pool:
        with closing(sqlite3.connect(running.file)) as other:
            other.execute("BEGIN EXCLUSIVE")
            saves = [pool.submit(client.post, "/v1/sets", json=new) for _ in range(45)]
            wait_for(lambda: len(running.state.tasks) == 45)
            assert client.get("/v1/concepts?q=a", headers=bearer).is_success
            assert client.get("/v1/sets", headers=bearer).json() == []
        assert {save.result().status_code for save in saves} == {201}


def test_one_tokens_slow_requests_take_only_its_share(running):
    client, saved = running.client, running.app.state.saved
    busy, quiet = ({"Authorization": f"Bearer {create_token(saved, n, False)}"} for n in "bq")
    running.go_on.clear()
    with ThreadPoolExecutor(too_many := turns.MAX_OF_A_CALLER + 1) as pool:
        try:
            asked = [pool.submit(client.get, "/slow", headers=busy) for _ in range(too_many)]
            [refused] = wait_for(lambda: [each.result() for each in asked if each.done()])
            assert refused.status_code == 429
            assert client.get("/v1/concepts?q=a", headers=quiet).is_success
        finally:
            running.go_on.set()
    assert sum(each.result().is_success for each in asked) == turns.MAX_OF_A_CALLER


@pytest.mark.parametrize(
    ("unit", "path", "file"),
    [
        ("items", "/v1/check", None),
        ("concepts in a set", "/v1/codes", None),
        ("listed concepts", "/v1/exports?format=fhir", None),
        ("links between concepts", "/v1/proposals", None),
        ("rows in a workbook", "/v1/exports?format=xlsx", None),
        ("items", "/v1/imports", "codelist"),
        ("rows", "/v1/imports", "codelist"),
        ("bytes of text", "/v1/imports", "codelist"),
        ("values", "/v1/imports", "atlas"),
        ("bytes unpacked", "/v1/imports", "atlas-zip"),
        ("cells", "/v1/imports", "xlsx"),
    ],
)
def test_a_step_past_the_allowance_is_refused(running, snapshot, monkeypatch, unit, path, file):
    client = running.client
    items = [{"CONCEPT_ID": each.concept_id} for each in snapshot.library[0].items]
    body = {"json": {"expression": {"items": items}}}
    if file:
        body = {"content": client.post(f"/v1/exports?format={file}", **body).content}
    assert unit in limits.ALLOWANCE and client.post(path, **body).is_success
    monkeypatch.setitem(limits.ALLOWANCE, unit, 1)
    refused = client.post(path, **body)
    assert refused.status_code == 413 and f"over 1 {unit}" in refused.json()["detail"]


def test_every_route_keeps_the_limits(running):
    routes = [each.original_route for each in iter_route_contexts(running.app.routes)]
    others = {
        each.path for each in routes if isinstance(each, APIRoute) and not isinstance(each, Route)
    }
    assert others == {"/", "/docs"}, "give the router route_class=Route"


def test_validation_stops_at_the_first_error_however_deep():
    seen = []

    class Inner(BaseModel):
        number: int

        @field_validator("number", mode="before")
        @classmethod
        def note(cls, value):
            seen.append(value)
            return value

    class Outer(BaseModel):
        first: list[Inner]
        second: dict[str, list[Inner]] | None

    inners = [{"number": value} for value in (1, "a", "b")]
    with pytest.raises(RequestValidationError) as raised:
        FirstError(list[Outer]).check([{"first": inners, "second": {"x": inners, "y": inners}}] * 3)
    assert raised.value.errors()[0]["loc"] == ("body", 0, "first", 1, "number")
    assert seen == [1, "a", 1, "a"]
