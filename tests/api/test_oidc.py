"""Tokens as Entra ID, Okta and Keycloak shape them."""

import pytest
from conceptset.api.callers import Identity, UnknownCallerError
from conceptset.api.oidc import Issuer
from conceptset.api.settings import ServeSettings

from conceptset.errors import InputError
from tests.api.issuer import MockIssuer
from tests.certificates import SiteAuthority

WRITE = "conceptset:write"


def trusting(address, **settings):
    settings = ServeSettings.load(oidc_issuer=address, oidc_audience="conceptset", **settings)
    return Issuer(address, settings)


@pytest.fixture(scope="module")
def issuer():
    with MockIssuer() as running:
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


def test_an_authority_in_the_systems_folder_is_trusted(tmp_path, monkeypatch):
    authority = SiteAuthority(tmp_path, monkeypatch)
    with MockIssuer(authority.tls) as issuer:
        with pytest.raises(InputError, match="CERTIFICATE_VERIFY_FAILED"):
            trusting(issuer.url)
        authority.install()
        assert trusting(issuer.url).identify(issuer.sign()).name == "someone"
