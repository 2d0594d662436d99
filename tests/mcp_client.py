"""The MCP SDK's own client, for code that does not await."""

from contextlib import asynccontextmanager, contextmanager

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


@asynccontextmanager
async def over_http(url, token, **options):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, timeout=120) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), **options) as client,
    ):
        yield client


@contextmanager
def calling(opening):
    """A function from a tool and its arguments to the reply's text."""
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(opening) as client:

        def call(tool, *, fails=False, **arguments):
            result = portal.call(client.call_tool, tool, arguments)
            assert result.is_error == fails, result.content
            return result.content[0].text

        call.tools = portal.call(client.list_tools).tools
        yield call
