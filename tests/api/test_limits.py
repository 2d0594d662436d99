import resource
import socket
from pathlib import Path

import pytest
from conceptset.api.bodies import MAX_BYTES_WITH_EMOJI, MAX_NESTING
from conceptset.api.limits import MAX_BODY_BYTES

JSON = {"Content-Type": "application/json"}


def nested(depth):
    return b'{"expression": {"items": [], "x": ' + b"[" * depth + b"]" * depth + b"}}"


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "not JSON"),
        (b'{"seeds": [NaN]}', 400, "not JSON"),
        (b'{"name": "\\ud800"}', 400, "not JSON"),
        (b"\xff\xfe", 400, "not JSON"),
        (nested(MAX_NESTING + 1), 413, "nested"),
        (b"[" * 200_000, 413, "nested"),
        (b"[" + b"[]," * 3_000_000 + b"[]]", 413, "values"),
        (b"[" + b"1," * 2_000_001 + b"1]", 413, "values"),
        (b"{" + b",".join(b'"%d": 1' % n for n in range(20_000)) + b"}", 413, "fields"),
        (b"{" + b",".join(b'"%d": {}' % n for n in range(20_000)) + b"}", 422, "10,000 fields"),
        ('["\U0001f600"]'.encode() + b" " * MAX_BYTES_WITH_EMOJI, 413, "emoji"),
        (b'["\\ud83d\\ude00"]' + b" " * MAX_BYTES_WITH_EMOJI, 413, "emoji"),
        (b'{"seed": [1]}', 422, "seed: there is no such field"),
        (b'{"seeds": [1], "cut": "wide"}', 422, "'narrow'"),
        (b'{"seeds": [-1]}', 422, "seeds.0: "),
        (b'{"seeds": [' + b"1," * 10_000 + b"1]}", 422, "at most 10000"),
        (b"{}", 422, "seed"),
        (b"", 422, "is empty"),
        (b"[1]", 422, "must be a JSON object"),
    ],
    ids=lambda value: str(value[:20] if isinstance(value, bytes) else value),
)
def test_a_bad_body_gets_one_message(api, body, status, cause):
    reply = api.post("/v1/proposals", content=body, headers=JSON)
    assert reply.status_code == status
    assert cause in reply.json()["detail"]


def test_nesting_within_the_limit_reaches_the_route(api):
    reply = api.post("/v1/proposals", content=nested(MAX_NESTING - 2), headers=JSON)
    assert reply.status_code == 422


def test_a_wrong_method_is_named(api):
    reply = api.get("/v1/proposals")
    assert (reply.status_code, reply.headers["allow"]) == (405, "POST")
    assert "does not take GET" in reply.json()["detail"]


def test_json_sent_as_a_form_is_told_so(api):
    reply = api.post("/v1/proposals", data={"seeds": 1})
    assert "Content-Type: application/json" in reply.json()["detail"]


def test_a_declared_size_past_the_limit_is_refused_before_any_of_it_is_sent(api):
    head = f"POST /v1/proposals HTTP/1.1\r\nHost: localhost\r\nContent-Length: {10**12}\r\n\r\n"
    with socket.create_connection((api.base_url.host, api.base_url.port), 10) as connection:
        connection.sendall(head.encode())
        assert b" 413 " in connection.recv(100)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's limits on memory")
def test_a_long_stream_is_refused_within_a_cap_on_memory(server):
    pid, chunk = server.process.pid, b" " * 2**20
    with Path(f"/proc/{pid}/status").open() as status:
        used = next(int(line.split()[1]) for line in status if line.startswith("VmData")) * 1024
    before = resource.prlimit(pid, resource.RLIMIT_DATA)
    resource.prlimit(pid, resource.RLIMIT_DATA, (used + 2 * MAX_BODY_BYTES, before[1]))
    try:
        stream = (chunk for _ in range(4 * MAX_BODY_BYTES // len(chunk)))
        reply = server.client.post("/v1/proposals", content=stream, headers=JSON, timeout=30)
    finally:
        resource.prlimit(pid, resource.RLIMIT_DATA, before)
    assert reply.status_code == 413
