"""The class of every route: it waits for its turn, and reads its JSON within the limits."""

from collections.abc import Callable, Coroutine, Iterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from functools import cached_property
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
            async with AsyncExitStack() as held:
                for turn in self._turns(request, len(body)):
                    await held.enter_async_context(turn)
                is_json = "json" in request.headers.get("content-type", "").lower()
                if body and is_json and self.body_field:
                    is_brief = len(body) <= BRIEF_BYTES
                    request.document = (
                        parse(body) if is_brief else await run_in_threadpool(self._checked, body)
                    )
                with allowing(ALLOWANCE):
                    return await answer(request)

        return answer_in_turn

    def _turns(self, request: Request, size: int) -> Iterator[AbstractAsyncContextManager[None]]:
        turns: Turns = request.app.state.turns
        if self._uses_saved_work:
            yield turns.saved_work.turn(request.method in ("GET", "HEAD"))
        elif "has_token" in request.scope and not iscoroutinefunction(self.endpoint):
            yield turns.callers.turn(request.user)
        if size > SMALL_BYTES:
            yield turns.large.turn(self._uses_saved_work)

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
    """For an async endpoint of the request, the body and the path's texts, in that order.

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
        with allowing(ALLOWANCE):
            response = await self.endpoint(Request(scope), body, **scope["path_params"])
        return await response(scope, receive, send)
