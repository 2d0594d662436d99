"""The application: its routes, and the middleware that every request passes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware

import conceptset
from conceptset.store.saved.database import open_saved_work
from conceptset.store.snapshots import Store

from . import (
    audit,
    concepts,
    drafts,
    files,
    monitoring,
    pages,
    proposals,
    sets,
    status,
    variables,
    webapi,
)
from .access import Access
from .errors import Problem, add_error_handlers
from .headers import BrowserHeaders
from .identity import Authenticator
from .limits import BodyLimit
from .live import Live
from .settings import ServeSettings

ROUTERS = [
    webapi.router,
    proposals.router,
    concepts.router,
    sets.router,
    drafts.router,
    files.router,
    audit.router,
    variables.router,
    status.router,
    monitoring.router,
]


def create_app(settings: ServeSettings) -> FastAPI:
    """An application that is ready to answer: its snapshot is open, checked and warm."""
    live = Live(Store(settings.store))
    saved = open_saved_work(settings.store, settings.database)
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
        responses={"4XX": {"model": Problem, "description": "The cause, and its remedy."}},
        middleware=[
            Middleware(monitoring.RequestLog),
            Middleware(BrowserHeaders, authenticator.sign_in),
            *([_cors(settings.cors_origins)] if settings.cors_origins else []),
            Middleware(Access, settings, authenticator),
            Middleware(BodyLimit),
        ],
    )
    app.state.live, app.state.saved, app.state.sign_in = live, saved, authenticator.sign_in
    add_error_handlers(app)
    for router in ROUTERS:
        app.include_router(router)
    pages.add_pages(app)
    return app


def _cors(origins: list[str]) -> Middleware:
    return Middleware(
        CORSMiddleware,
        allow_origins=origins,
        allow_methods=["*"],
        allow_headers=["*"],
        allow_credentials=True,  # ATLAS asks for it. We set no cookies.
        expose_headers=["Content-Disposition"],
    )
