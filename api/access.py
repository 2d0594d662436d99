"""Decides who is calling, before any route runs."""

import secrets
from functools import lru_cache
from urllib.parse import urlsplit

from anyio import CapacityLimiter, to_thread
from fastapi.security.utils import get_authorization_scheme_param
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from conceptset.errors import ConceptsetError

from .accounts import is_own_account, own_name
from .callers import Identity, UnknownCallerError
from .errors import explain
from .identity import Authenticator
from .limits import RateLimit
from .responses import refusal
from .settings import ServeSettings, is_loopback

#: These hold no data: a browser needs them before it can ask for a token.
PUBLIC_PATHS = ("/", "/health", "/docs", "/openapi.json", "/v1/sign-in")
PUBLIC_FOLDERS = ("/page/", "/docs/")
PROXY_HEADERS = (b"forwarded", b"x-forwarded-", b"x-real-ip", b"via")

NEEDS_TOKEN = (
    "This request needs a token, as does any that is not known to come straight from the server's "
    "own account. Send `Authorization: Bearer TOKEN`; `conceptset tokens create` makes one."
)
#: Names the part of a request's state that lasts as long as its connection.
CONNECTION = "connection"
#: Tokens are looked up in threads of their own, which no other work can take.
TOKEN_THREADS = 8


class Access:
    """Middleware that puts the caller's Identity in `scope["user"]`, or refuses the request."""

    def __init__(
        self,
        app: ASGIApp,
        settings: ServeSettings,
        authenticator: Authenticator,
        link_token: str | None,
    ) -> None:
        self._app = app
        self._link_token = link_token
        self._threads = CapacityLimiter(TOKEN_THREADS)
        self._authenticator = authenticator
        self._origins = settings.cors_origins
        self._rate = RateLimit(settings.requests_per_minute)
        self._trusts_local_callers = settings.trusts_local_callers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = await self._admit(scope) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send)

    async def _admit(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        is_public = scope["method"] in ("GET", "HEAD") and (
            scope["path"] in PUBLIC_PATHS or scope["path"].startswith(PUBLIC_FOLDERS)
        )
        # With no login, ATLAS 2 sends "null".
        has_token = headers.get("authorization", "null") != "null" and not is_public
        if self._trusts_local_callers and not has_token and _is_own_direct_call(scope):
            scope["user"] = Identity(own_name(), may_write=True)
            return self._refuse_other_sites(headers)
        if is_public:
            return None
        scheme, secret = get_authorization_scheme_param(headers.get("authorization"))
        if self._link_token and secrets.compare_digest(secret.encode(), self._link_token.encode()):
            scope["user"] = Identity(own_name(), may_write=True)
            return None
        try:
            if scheme.lower() != "bearer":
                raise UnknownCallerError(NEEDS_TOKEN)
            identify = self._authenticator.identify
            scope["user"] = await to_thread.run_sync(
                identify, secret.strip(), limiter=self._threads
            )
            scope["has_token"] = True
        except UnknownCallerError as error:
            unknown = refusal(401, str(error), {"WWW-Authenticate": "Bearer"})
            return self._rate.count(scope["client"] and scope["client"][0]) or unknown
        except ConceptsetError as error:
            return explain(error)
        return self._rate.count(scope["user"])

    def _refuse_other_sites(self, headers: Headers) -> Response | None:
        """A page from elsewhere can make a browser call loopback, but cannot forge these two."""
        host, origin = headers.get("host", ""), headers.get("origin")
        if not _names_loopback(host):
            return refusal(403, "Call this server as localhost or 127.0.0.1, or send a token.")
        if origin is not None and origin != f"http://{host}" and origin not in self._origins:
            return refusal(
                403,
                "Pages from other origins may not call this server. Name yours in cors_origins.",
            )
        return None


def _is_own_direct_call(scope: Scope) -> bool:
    # Left to its defaults, nginx adds no header, but may give itself away by HTTP/1.0.
    is_forwarded = scope["http_version"] == "1.0" or any(
        name.startswith(PROXY_HEADERS) for name, _ in scope["headers"]
    )
    if is_forwarded or not scope["client"]:
        return False
    known = scope.get("state", {}).get(CONNECTION, {})
    known["is_own"] = known.get("is_own") or is_own_account(scope["client"], scope["server"])
    return known["is_own"]


@lru_cache(maxsize=16)
def _names_loopback(host: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False
