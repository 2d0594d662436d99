import socket
import time
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from conceptset.errors import InputError
from conceptset.store.saved.database import open_saved_work
from conceptset.store.saved.tokens import create_token, revoke_token
from tests.api.issuer import MockIssuer
from tests.servers import app_client
from tests.support import invoke

NEW_SET = {"name": "Mine", "expression": {"items": []}}
ELSEWHERE = "https://elsewhere.example"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
        ({"Host": "elsewhere.example"}, 403),
        ({"Host": "localhost.elsewhere.example"}, 403),
        ({"Host": "[::1"}, 403),
        ({"Origin": ELSEWHERE}, 403),
        ({"Origin": "http://127.0.0.1:9"}, 403),
        ({"Origin": "null"}, 403),
        ({"X-Forwarded-For": "127.0.0.1"}, 401),
        ({"Forwarded": "for=127.0.0.1"}, 401),
        ({"X-Real-IP": "127.0.0.1"}, 401),
        ({"Via": "1.1 proxy"}, 401),
        (bearer("cset_unknown"), 401),
    ],
)
@pytest.mark.parametrize("path", ["/v1/sets", "/WebAPI/source/sources", "/metrics"])
def test_loopback_is_open_only_to_direct_callers_on_this_machine(api, path, headers, status):
    reply = api.get(path, headers=headers)
    assert reply.status_code == status
    assert "access-control-allow-origin" not in reply.headers


@pytest.mark.parametrize("path", ["/", "/v1/sets", "/nowhere"])
def test_a_browser_may_run_only_our_own_scripts(api, path):
    policy = set(api.get(path).headers["content-security-policy"].split("; "))
    assert {"default-src 'none'", "script-src 'self'", "connect-src 'self'"} <= policy


def test_a_proxy_that_adds_no_header_is_known_by_its_protocol(api):
    with socket.create_connection((api.base_url.host, api.base_url.port)) as connection:
        connection.sendall(b"GET /v1/sets HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n")
        assert b" 401 " in connection.recv(100)


def test_tokens_read_or_write_until_revoked(own_store, snapshot):
    saved = open_saved_work(own_store)
    reader, writer = create_token(saved, "reader", False), create_token(saved, "writer", True)
    query = {"seeds": [snapshot.library[0].items[0].concept_id]}
    with app_client(own_store, require_token=True) as client:
        assert client.post("/v1/proposals", json=query).status_code == 401
        assert client.post("/health").status_code == 401
        assert client.get("/health").is_success and client.get("/").is_success

        client.headers.update(bearer(reader) | {"Host": "named.example", "Via": "1.1 proxy"})
        assert client.post("/v1/proposals", json=query).is_success
        key = client.get("/WebAPI/source/sources").json()[0]["sourceKey"]
        assert client.post(f"/WebAPI/vocabulary/{key}/lookup/identifiers", json=[1]).is_success
        for path in ("/v1/sets", "/v1/drafts", "/WebAPI/conceptset", "/v1/variables/projects"):
            assert client.post(path, json=NEW_SET).status_code == 403

        assert client.delete("/v1/drafts/0").status_code == 403

        client.headers.update(bearer(writer))
        assert client.post("/v1/sets", json=NEW_SET).json()["saved_by"] == "writer"
        revoke_token(saved, "writer")
        assert client.get("/v1/sets").status_code == 401
    assert not any(writer.encode() in file.read_bytes() for file in own_store.glob("saved.sqlite*"))


def test_cors_opens_for_the_named_origin_only(own_store):
    asks = {"Access-Control-Request-Method": "POST"}
    with app_client(own_store, cors_origins="https://Atlas.example:443/atlas/#/home") as client:
        named = {"Origin": "https://atlas.example"}
        assert client.options("/v1/proposals", headers=named | asks).is_success
        reply = client.get("/v1/sets", headers=named)
        assert reply.is_success
        assert reply.headers["access-control-allow-origin"] == "https://atlas.example"
        assert client.options("/v1/sets", headers={"Origin": ELSEWHERE} | asks).is_client_error
        assert client.get("/v1/sets", headers={"Origin": ELSEWHERE}).status_code == 403


@pytest.mark.parametrize("origin", ["*", "https://*.example", "atlas.example", "null"])
def test_an_origin_names_one_site(own_store, origin):
    with pytest.raises(InputError, match="in full"), app_client(own_store, cors_origins=origin):
        pass


def test_the_rate_limit_binds_each_token_but_no_local_caller(own_store, monkeypatch):
    saved = open_saved_work(own_store)
    busy, quiet = (bearer(create_token(saved, name, False)) for name in ("busy", "quiet"))
    with app_client(own_store, requests_per_minute=2) as client:
        replies = [client.get("/v1/sets", headers=busy) for _ in range(3)]
        assert [reply.status_code for reply in replies] == [200, 200, 429]
        assert int(replies[-1].headers["retry-after"]) > 0
        assert client.get("/v1/sets", headers=quiet).is_success
        assert all(client.get("/v1/sets").is_success for _ in range(3))
        unknown = [client.get("/v1/sets", headers=bearer(f"cset_{n}")) for n in range(3)]
        assert [reply.status_code for reply in unknown] == [401, 401, 429]

        next_minute = SimpleNamespace(monotonic=lambda: time.monotonic() + 61)
        monkeypatch.setattr("conceptset.api.limits.time", next_minute)
        assert client.get("/v1/sets", headers=busy).is_success


def test_another_address_is_refused_until_someone_can_authenticate(own_store):
    token = invoke("tokens", "create", "once", "--store", own_store)
    assert token.out.startswith("cset_")
    assert invoke("tokens", "revoke", "once", "--store", own_store).code == 0
    assert "revoked" in invoke("tokens", "list", "--store", own_store).out

    refused = invoke("serve", "--store", own_store, "--host", "0.0.0.0")
    assert refused.code == 2
    assert "tokens create" in refused.err


def test_on_another_address_a_loopback_host_header_earns_nothing(own_store):
    with app_client(own_store, host="0.0.0.0") as client:
        assert client.get("/v1/sets").status_code == 401


@pytest.fixture
def issuer():
    with MockIssuer() as running:
        yield running


def test_oidc_tokens_are_checked_in_full(own_store, issuer):
    def sign(**changes):
        return bearer(issuer.sign(**changes))

    with app_client(own_store, oidc_issuer=issuer.url, oidc_audience="conceptset") as client:
        assert client.get("/v1/sets", headers=sign()).is_success
        assert client.post("/v1/sets", json=NEW_SET, headers=sign()).status_code == 403
        longer = sign(scope="conceptset:write-nothing")
        assert client.post("/v1/sets", json=NEW_SET, headers=longer).status_code == 403
        writer = sign(scope="openid conceptset:write", preferred_username="editor")
        assert client.post("/v1/sets", json=NEW_SET, headers=writer).json()["saved_by"] == "editor"

        for faulty in (
            sign(exp=time.time() - 300),
            sign(exp=None),
            sign(aud="another"),
            sign(iss=ELSEWHERE),
            sign(key=ec.generate_private_key(ec.SECP256R1())),
            sign(key="shared" * 8, algorithm="HS256"),
            sign(key=None, algorithm="none"),
            bearer("not.a.token"),
        ):
            assert client.get("/v1/sets", headers=faulty).status_code == 401


def test_keys_are_taken_only_over_https(own_store, issuer):
    address, issuer.url = issuer.url, "http://issuer.example"
    with (
        pytest.raises(InputError, match="https://"),
        app_client(own_store, oidc_issuer=address, oidc_audience="conceptset"),
    ):
        pass


def test_oidc_needs_an_audience(own_store, issuer):
    with (
        pytest.raises(InputError, match="oidc_audience"),
        app_client(own_store, oidc_issuer=issuer.url),
    ):
        pass
