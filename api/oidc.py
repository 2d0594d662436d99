"""The site's OIDC issuer: where the page signs in, and whom an access token stands for."""

from dataclasses import dataclass
from json import JSONDecodeError
from typing import Any
from urllib.parse import urlsplit

import httpx
import jwt

from conceptset.errors import ConceptsetError, InputError

from .callers import Identity, UnknownCallerError
from .settings import ServeSettings, is_loopback

ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "EdDSA"]
CLOCK_SKEW_SECONDS = 30
ISSUER_TIMEOUT_SECONDS = 10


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
        self._settings = settings
        found = _discover(address)
        self._keys = jwt.PyJWKClient(found["jwks_uri"], timeout=ISSUER_TIMEOUT_SECONDS)
        self.sign_in: SignIn | None = None
        if "authorization_endpoint" in found and "token_endpoint" in found:
            self.sign_in = SignIn(
                address,
                found["authorization_endpoint"],
                found["token_endpoint"],
                settings.oidc_client_id or settings.oidc_audience or "",
                f"openid profile {settings.oidc_write_scope}",
            )

    def identify(self, secret: str) -> Identity:
        try:
            claims = jwt.decode(
                secret,
                self._keys.get_signing_key_from_jwt(secret),
                ALGORITHMS,
                audience=self._settings.oidc_audience,
                issuer=self._settings.oidc_issuer,
                leeway=CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "sub"]},
            )
        except (jwt.PyJWKClientConnectionError, JSONDecodeError):
            raise ConceptsetError("The OIDC issuer cannot be reached. Try again later.") from None
        except jwt.PyJWTError as error:
            raise UnknownCallerError(f"This token is refused: {error}. Sign in again.") from None
        scopes = claims.get("scope") or claims.get("scp") or []
        granted = scopes.split() if isinstance(scopes, str) else scopes
        name = claims.get("preferred_username") or claims.get("email") or claims["sub"]
        return Identity(str(name), self._settings.oidc_write_scope in granted)


def _discover(issuer: str) -> dict[str, Any]:
    try:
        _require_tls(issuer)
        address = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
        found = httpx.get(address, timeout=ISSUER_TIMEOUT_SECONDS).raise_for_status().json()
        _require_tls(found["jwks_uri"])
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"The OIDC issuer {issuer} does not say where its keys are ({cause}). "
            "Check the setting oidc_issuer."
        ) from None
    return found


def _require_tls(address: str) -> None:
    parts = urlsplit(address)
    if parts.scheme != "https" and not is_loopback(parts.hostname or ""):
        raise InputError(f"The OIDC address {address} must start with https://.")
