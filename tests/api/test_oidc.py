"""Tokens as Entra ID, Okta and Keycloak shape them."""

import ssl
import subprocess
import sys

import certifi
import pytest
from conceptset.api.callers import Identity, UnknownCallerError
from conceptset.api.oidc import Issuer
from conceptset.api.settings import ServeSettings

from conceptset.errors import InputError
from tests.api.issuer import running_issuer

WRITE = "conceptset:write"


def trusting(address, **settings):
    settings = ServeSettings.load(oidc_issuer=address, oidc_audience="conceptset", **settings)
    return Issuer(address, settings)


@pytest.fixture(scope="module")
def issuer():
    with running_issuer() as running:
        yield running


@pytest.mark.parametrize(
    ("claims", "name", "may_write"),
    [
        ({"scp": "access", "roles": [WRITE], "preferred_username": "a@b.org"}, "a@b.org", True),
        ({"scp": "access", "roles": ["reader"], "upn": "a@b.org"}, "a@b.org", False),
        ({"scp": ["openid", WRITE], "sub": "a@b.org"}, "a@b.org", True),
        ({"scope": "openid", "scp": WRITE, "unique_name": "a"}, "a", True),
        ({"scope": "profile", "roles": WRITE, "aud": ["account", "conceptset"]}, "someone", True),
        ({"roles": f"not {WRITE}", "email": "a@b.org"}, "a@b.org", False),
        ({"scope": 7, "scp": {WRITE: False}, "roles": [[WRITE]], "name": WRITE}, "someone", False),
    ],
)
def test_who_a_token_is_and_whether_it_may_write(issuer, claims, name, may_write):
    assert trusting(issuer.url).identify(issuer.sign(**claims)) == Identity(name, may_write)


@pytest.mark.parametrize(
    ("scopes", "asked"),
    [
        (None, f"openid profile {WRITE}"),
        ("offline_access api://app/access", "openid offline_access api://app/access"),
        (["profile", "openid"], "openid profile"),
    ],
)
def test_the_scopes_that_the_page_asks_for(issuer, scopes, asked):
    assert trusting(issuer.url, oidc_scopes=scopes).sign_in.scope == asked


def test_a_refusal_names_what_is_set_wrongly(issuer):
    trusted = trusting(issuer.url)
    for claims, remedy in (
        ({"aud": "account"}, "Audience mapper"),
        ({"aud": None}, "Audience mapper"),
        ({"iss": "https://sts.example/tenant/"}, "version 2"),
        ({"iss": issuer.url[:-1]}, "oidc_issuer"),
    ):
        with pytest.raises(UnknownCallerError, match=remedy):
            trusted.identify(issuer.sign(**claims))


def test_the_issuer_must_go_by_the_name_in_the_settings(issuer, monkeypatch):
    assert trusting(f"{issuer.url}/").identify(issuer.sign()).name == "someone"
    monkeypatch.setitem(issuer.metadata, "issuer", f"{issuer.url}/{{tenantid}}/v2.0")
    with pytest.raises(InputError, match="calls itself"):
        trusting(issuer.url)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the store is not a folder")
def test_an_authority_in_the_systems_folder_is_trusted(tmp_path, monkeypatch):
    key, certificate, folder = tmp_path / "key", tmp_path / "site.pem", tmp_path / "authorities"
    make = "openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=site -addext"
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*make.split(), "subjectAltName=IP:127.0.0.1", *files], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    folder.mkdir()
    # OpenSSL reads both places, where httpx by itself would read only the file.
    monkeypatch.setenv("SSL_CERT_FILE", certifi.where())
    monkeypatch.setenv("SSL_CERT_DIR", str(folder))
    with running_issuer(tls) as issuer:
        with pytest.raises(InputError, match="CERTIFICATE_VERIFY_FAILED"):
            trusting(issuer.url)
        certificate.rename(folder / certificate.name)
        subprocess.run(["openssl", "rehash", folder], check=True)
        assert trusting(issuer.url).identify(issuer.sign()).name == "someone"
