"""The application: its routes, and the middleware that every request passes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from fastapi import FastAPI
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

import conceptset
from conceptset.errors import StoreError
from conceptset.store.saved.database import saved_work_at
from conceptset.store.snapshots import Store

from . import (
    assistant,
    audit,
    concepts,
    drafts,
    files,
    monitoring,
    pages,
    proposals,
    sets,
    status,
    studies,
    variables,
    webapi,
)
from .access import Access
from .errors import Problem, add_error_handlers
from .headers import BrowserHeaders
from .identity import Authenticator
from .limits import ByteLimits
from .live import Live
from .settings import ServeSettings
from .turns import Turns

ROUTERS = [
    webapi.router,
    proposals.router,
    assistant.router,
    concepts.router,
    sets.router,
    drafts.router,
    studies.router,
    files.router,
    audit.router,
    variables.router,
    status.router,
    monitoring.router,
]


def create_app(settings: ServeSettings, link_token: str | None = None) -> FastAPI:
    """An application that is ready to answer: its snapshot is open, checked and warm.

    Whoever has `link_token` counts as the server's own account.
    """
    live = Live(Store(settings.store))
    saved = saved_work_at(settings.store, settings.database)
    with suppress(StoreError):  # The rest is served meanwhile, and each use tries again.
        saved.opened()
    authenticator = Authenticator(settings, saved)

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        with live.following():
            yield
        saved.close()

    app = FastAPI(
        title="conceptset",
        summary="Proposes a whole OMOP concept set from a seed concept.",
        version=conceptset.__version__,
        openapi_tags=[{"name": name} for name in ("proposals", "concepts", "saved sets")],
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        # Spans would hold what users type, and looking for a collector slows every request.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        responses={"4XX": {"model": Problem, "description": "The cause, and its remedy."}},
        middleware=[
            Middleware(monitoring.RequestLog),
            Middleware(BrowserHeaders, authenticator.sign_in),
            *([_cors(settings.cors_origins)] if settings.cors_origins else []),
            Middleware(Access, settings, authenticator, link_token),
            Middleware(ByteLimits),
        ],
    )
    app.state.live, app.state.saved, app.state.sign_in = live, saved, authenticator.sign_in
    app.state.turns = Turns()
    app.state.assistant = assistant.site_endpoint(settings.store)
    add_error_handlers(app)
    app.router.routes[:0] = webapi.DIRECT_ROUTES
    for router in ROUTERS:
        app.include_router(router)
    app.add_route("/mcp", _Mcp(settings))  # type: ignore[arg-type]
    pages.add_pages(app)
    return app


class _Mcp:
    """Loaded when first called: the SDK takes 0.4 s to import, and many sites never use it."""

    def __init__(self, settings: ServeSettings) -> None:
        self._settings = settings
        self._answer: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._answer = self._answer or await run_in_threadpool(self._load, scope["app"])
        await self._answer(scope, receive, send)

    def _load(self, app: FastAPI) -> ASGIApp:
        from .mcp import over_http

        return over_http(app, self._settings)


def _cors(origins: list[str]) -> Middleware:
    return Middleware(
        CORSMiddleware,
        allow_origins=origins,
        allow_methods=["*"],
        allow_headers=["*"],
        allow_credentials=True,  # ATLAS asks for it. We set no cookies.
        expose_headers=["Content-Disposition"],
    )
