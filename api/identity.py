"""Finds out whom a bearer token stands for: one of our API tokens, or an OIDC access token."""

from conceptset.store.saved import tokens
from conceptset.store.saved.database import SavedWork

from .callers import Identity, UnknownCallerError
from .oidc import Issuer
from .settings import ServeSettings


class Authenticator:
    def __init__(self, settings: ServeSettings, saved: SavedWork) -> None:
        self._saved = saved
        self._issuer = Issuer(settings.oidc_issuer, settings) if settings.oidc_issuer else None
        self.sign_in = self._issuer.sign_in if self._issuer else None

    def identify(self, secret: str) -> Identity:
        if self._issuer and not secret.startswith(tokens.PREFIX):
            return self._issuer.identify(secret)
        token = tokens.find_token(self._saved, secret)
        if token is None:
            raise UnknownCallerError("This token is unknown or revoked. Ask for a new one.")
        return Identity(token.name, token.may_write)
