"""The site's OIDC issuer: where the page signs in, and whom an access token stands for."""

from collections.abc import Iterator
from dataclasses import dataclass
from json import JSONDecodeError
from typing import Any
from urllib.parse import urlsplit

import httpx
import jwt

from conceptset.errors import ConceptsetError, InputError
from conceptset.tls import system_trust

from .callers import Identity, UnknownCallerError
from .settings import ServeSettings, is_loopback

ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "EdDSA"]
CLOCK_SKEW_SECONDS = 30
ISSUER_TIMEOUT_SECONDS = 10
#: Entra ID's version 1 tokens have only upn or unique_name. Okta's sub is the login.
NAME_CLAIMS = ("preferred_username", "email", "upn", "unique_name", "sub")


@dataclass(frozen=True)
class SignIn:
    """What the page needs to get a token from the issuer."""

    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    client_id: str
    scope: str


class Issuer:
    def __init__(self, address: str, settings: ServeSettings) -> None:
        found = _discover(address)
        self._name: str = found["issuer"]
        self._audience = settings.oidc_audience or ""
        self._write_grant = settings.oidc_write_scope
        self._keys = jwt.PyJWKClient(
            found["jwks_uri"], timeout=ISSUER_TIMEOUT_SECONDS, ssl_context=system_trust()
        )
        self.sign_in: SignIn | None = None
        if "authorization_endpoint" in found and "token_endpoint" in found:
            scopes = settings.oidc_scopes or ["profile", self._write_grant]
            self.sign_in = SignIn(
                self._name,
                found["authorization_endpoint"],
                found["token_endpoint"],
                settings.oidc_client_id or self._audience,
                " ".join(dict.fromkeys(["openid", *scopes])),
            )

    def identify(self, secret: str) -> Identity:
        try:
            claims = jwt.decode(
                secret,
                self._keys.get_signing_key_from_jwt(secret),
                ALGORITHMS,
                audience=self._audience,
                issuer=self._name,
                leeway=CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "sub"]},
            )
        except (jwt.PyJWKClientConnectionError, JSONDecodeError):
            raise ConceptsetError("The OIDC issuer cannot be reached. Try again later.") from None
        except jwt.PyJWTError as error:
            raise UnknownCallerError(self._explain(error)) from None
        name = next(filter(None, map(claims.get, NAME_CLAIMS)), "")
        return Identity(str(name), self._write_grant in _grants(claims))

    def _explain(self, error: jwt.PyJWTError) -> str:
        """Signing in again does not mend what is set wrongly at the issuer."""
        if isinstance(error, jwt.InvalidAudienceError) or getattr(error, "claim", "") == "aud":
            return (
                f"This token's aud lacks {self._audience}. Whoever runs the server should check "
                "oidc_audience and oidc_scopes, and on Keycloak the Audience mapper."
            )
        if isinstance(error, jwt.InvalidIssuerError):
            return (
                f"This token's iss is not {self._name}. Whoever runs the server should check "
                "oidc_issuer, and on Entra ID that access tokens are of version 2."
            )
        return f"This token is refused: {error}. Sign in again."


def _grants(claims: dict[str, Any]) -> Iterator[object]:
    for claim in ("scope", "scp", "roles"):
        held = claims.get(claim)
        if isinstance(held, list):
            yield from held
        elif isinstance(held, str):
            # A role's name may have spaces in it.
            yield from [held] if claim == "roles" else held.split()


def _discover(issuer: str) -> dict[str, Any]:
    try:
        _require_tls(issuer)
        address = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
        reply = httpx.get(address, timeout=ISSUER_TIMEOUT_SECONDS, verify=system_trust())
        found = {"issuer": issuer} | reply.raise_for_status().json()
        _require_tls(found["jwks_uri"])
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"The OIDC issuer {issuer} does not say where its keys are ({cause}). "
            "Check the setting oidc_issuer."
        ) from None
    if str(found["issuer"]).rstrip("/") != issuer.rstrip("/"):
        raise InputError(
            f"The OIDC issuer at {issuer} calls itself {found['issuer']}, so every token would be "
            "refused. Set oidc_issuer to the name in its tokens."
        )
    return found


def _require_tls(address: str) -> None:
    parts = urlsplit(address)
    if parts.scheme != "https" and not is_loopback(parts.hostname or ""):
        raise InputError(f"The OIDC address {address} must start with https://.")
