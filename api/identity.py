"""Finds out whom a bearer token stands for: one of our API tokens, or an OIDC access token."""

from dataclasses import dataclass
from json import JSONDecodeError
from urllib.parse import urlsplit

import httpx
import jwt

from conceptset.errors import ConceptsetError, InputError
from conceptset.store.saved import tokens
from conceptset.store.saved.database import SavedWork

from .settings import ServeSettings, is_loopback

ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "EdDSA"]
CLOCK_SKEW_SECONDS = 30
ISSUER_TIMEOUT_SECONDS = 10


@dataclass(frozen=True)
class Identity:
    name: str
    may_write: bool


class UnknownCallerError(Exception):
    """The request has no token that this server accepts."""


class Authenticator:
    def __init__(self, settings: ServeSettings, saved: SavedWork) -> None:
        self._settings = settings
        self._saved = saved
        self._keys = _discover_keys(settings.oidc_issuer) if settings.oidc_issuer else None

    def identify(self, secret: str) -> Identity:
        if self._keys and not secret.startswith(tokens.PREFIX):
            return self._from_oidc(secret, self._keys)
        token = tokens.find_token(self._saved, secret)
        if token is None:
            raise UnknownCallerError("This token is unknown or revoked. Ask for a new one.")
        return Identity(token.name, token.may_write)

    def _from_oidc(self, secret: str, keys: jwt.PyJWKClient) -> Identity:
        try:
            claims = jwt.decode(
                secret,
                keys.get_signing_key_from_jwt(secret),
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


def _discover_keys(issuer: str) -> jwt.PyJWKClient:
    try:
        _require_tls(issuer)
        address = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
        reply = httpx.get(address, timeout=ISSUER_TIMEOUT_SECONDS).raise_for_status()
        keys_address = reply.json()["jwks_uri"]
        _require_tls(keys_address)
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"The OIDC issuer {issuer} does not say where its keys are ({cause}). "
            "Check the setting oidc_issuer."
        ) from None
    return jwt.PyJWKClient(keys_address, timeout=ISSUER_TIMEOUT_SECONDS)


def _require_tls(address: str) -> None:
    parts = urlsplit(address)
    if parts.scheme != "https" and not is_loopback(parts.hostname or ""):
        raise InputError(f"The OIDC address {address} must start with https://.")
