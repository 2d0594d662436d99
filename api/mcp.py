"""The tools of `conceptset.mcp` over MCP: at /mcp, and on standard input and output."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import ToolAnnotations
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

import conceptset
from conceptset.allowance import allowing
from conceptset.errors import ConceptsetError
from conceptset.mcp.tools import INSTRUCTIONS, Tools
from conceptset.store.saved.database import saved_work_at
from conceptset.store.snapshots import Store

from .accounts import own_name
from .dependencies import served_for
from .limits import ALLOWANCE
from .live import Live
from .settings import ServeSettings

#: Gives the tools for one call, for as long as it may run.
Lender = Callable[[Context], AbstractAsyncContextManager[Tools]]


def over_http(app: FastAPI, settings: ServeSettings) -> ASGIApp:
    @asynccontextmanager
    async def lend(context: Context) -> AsyncIterator[Tools]:
        request: Request = context.request_context.request  # type: ignore[assignment]
        async with app.state.turns.callers.turn(request.user):
            with allowing(ALLOWANCE):
                yield Tools(
                    served_for(request).proposer,
                    app.state.saved,
                    request.user.name,
                    may_write=request.user.may_write,
                    shares_counts=settings.mcp_counts,
                    page_url=str(settings.page_url or request.base_url),
                )

    server = _server(lend)
    # `Access` has already checked the host and the origin.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        # Without sessions, nothing outlives a request, and any worker can answer.
        server.streamable_http_app(
            json_response=True, stateless_http=True, transport_security=unchecked
        )
        async with (manager := server.session_manager).run():
            await manager.handle_request(scope, receive, send)

    return answer


def serve_stdio(settings: ServeSettings) -> None:
    live = Live(Store(settings.store))
    saved = saved_work_at(settings.store, settings.database)

    @asynccontextmanager
    async def lend(_context: Context) -> AsyncIterator[Tools]:
        yield Tools(
            live.served.proposer,
            saved,
            own_name(),
            may_write=True,
            shares_counts=settings.mcp_counts,
            page_url=str(settings.page_url or f"http://127.0.0.1:{settings.port}"),
        )

    with live.following(), closing(saved):
        _server(lend).run("stdio")


def _server(lend: Lender) -> MCPServer:
    server = MCPServer(
        "conceptset",
        instructions=INSTRUCTIONS,
        version=conceptset.__version__,
        log_level=None,
        subscriptions=False,
    )
    for name in (*Tools.READING, *Tools.WRITING):
        hints = ToolAnnotations(
            read_only_hint=name in Tools.READING, destructive_hint=False, open_world_hint=False
        )
        method = getattr(Tools, name)
        described = " ".join(method.__doc__.split())
        server.add_tool(
            _tool(method, lend), name, None, described, annotations=hints, structured_output=False
        )
    return server


def _tool(method: Callable[..., str], lend: Lender) -> Callable[..., Awaitable[str]]:
    """A function with the method's parameters, but with the call's context in the place of self."""

    async def tool(self: Context, **arguments: Any) -> str:
        try:
            async with lend(self) as tools:
                return await run_in_threadpool(method, tools, **arguments)
        except ConceptsetError as error:
            raise ToolError(str(error)) from None
        except HTTPException as error:
            raise ToolError(error.detail) from None

    tool.__name__, tool.__annotations__ = (
        method.__name__,
        method.__annotations__ | {"self": Context},
    )
    tool.__signature__ = inspect.signature(method)  # type: ignore[attr-defined]
    return tool
