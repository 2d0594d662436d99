"""The class of every route: it waits for its turn, and reads its JSON within the limits."""

from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cached_property, partial
from inspect import iscoroutinefunction
from typing import Annotated, Any

from fastapi import Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from conceptset.allowance import allowing

from .bodies import FirstError, parse
from .dependencies import saved_work
from .limits import ALLOWANCE, SMALL_BYTES
from .turns import Turns

#: Up to here, parsing takes less time than a trip to a thread, and errors cannot be many.
BRIEF_BYTES = 2**14


class _ParsedRequest(Request):
    document: Any

    async def json(self) -> Any:
        return self.document


class Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        answer = super().get_route_handler()

        async def answer_in_turn(arrived: Request) -> Response:
            request = _ParsedRequest(arrived.scope, arrived.receive)
            body = b"" if request.method in ("GET", "HEAD") else await request.body()
            async with self._in_turn(request, len(body)):
                is_json = "json" in request.headers.get("content-type", "").lower()
                if body and is_json and self.body_field:
                    is_brief = len(body) <= BRIEF_BYTES
                    request.document = (
                        parse(body) if is_brief else await run_in_threadpool(self._checked, body)
                    )
                with allowing(ALLOWANCE):
                    return await answer(request)

        return answer_in_turn

    @asynccontextmanager
    async def _in_turn(self, request: Request, size: int = 0) -> AsyncIterator[None]:
        turns: Turns = request.app.state.turns
        async with AsyncExitStack() as held:
            wait_for = held.enter_async_context
            if self._uses_saved_work:
                await wait_for(turns.saved_work.turn(request.method in ("GET", "HEAD")))
            elif "has_token" in request.scope and not self._is_async:
                await wait_for(turns.callers.turn(request.user))
            if size > SMALL_BYTES:
                await wait_for(turns.large.turn(self._uses_saved_work))
            yield

    @cached_property
    def _is_async(self) -> bool:
        return iscoroutinefunction(self.endpoint)

    def _checked(self, body: bytes) -> Any:
        document = parse(body)
        self._first_error.check(document)
        return document

    @cached_property
    def _first_error(self) -> FirstError:
        assert self.body_field
        declared = self.body_field.field_info
        return FirstError(Annotated[declared.annotation, declared])

    @cached_property
    def _uses_saved_work(self) -> bool:
        def uses(dependant: Dependant) -> bool:
            return dependant.call is saved_work or any(map(uses, dependant.dependencies))

        return uses(self.dependant)


class DirectRoute(Route):
    """For an endpoint of the request, the body and the path's texts, in that order.

    A brief body goes straight to it. FastAPI's way there takes longer than a lookup does.
    """

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(reversed(scope["headers"]))
        is_json = headers.get(b"content-type", b"").partition(b";")[0] == b"application/json"
        is_brief = 0 < int(headers.get(b"content-length", 0)) <= BRIEF_BYTES
        if not (scope["method"] == "POST" and is_json and is_brief):
            return await super().handle(scope, receive, send)
        assert self.body_field
        document = parse((await receive())["body"])  # `ByteLimits` has taken it in whole.
        body, errors = self.body_field.validate(document, loc=("body",))
        if errors:
            raise RequestValidationError(errors)
        request = Request(scope)
        answer = partial(self.endpoint, request, body, **scope["path_params"])
        with allowing(ALLOWANCE):
            if self._is_async:
                response = await answer()
            else:
                async with self._in_turn(request):
                    response = await run_in_threadpool(answer)
        return await response(scope, receive, send)
