"""A language model behind an OpenAI-compatible address, Azure's too."""

import asyncio
import json
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from typing import Any

from conceptset.assistant.chat import Form, Prompt, Reply, request_id
from conceptset.assistant.ledger import Ledger
from conceptset.assistant.settings import AssistantSettings
from conceptset.errors import AssistantError, InputError
from conceptset.tls import system_trust

NOT_SET_UP = (
    "This site has no assistant. Whoever runs it can name one, in the settings assistant_url "
    "and assistant_model."
)
MAX_RESPONSE_BYTES = 2**20
#: A shorter one is a local server's stand-in, such as "none", which a reply may well contain.
SHORTEST_KEY = 8


class Endpoint:
    """Threads may share it."""

    def __init__(self, settings: AssistantSettings) -> None:
        if not (settings.assistant_url and settings.assistant_model):
            raise InputError(NOT_SET_UP)
        self.model, self.concurrency = settings.assistant_model, settings.assistant_concurrency
        self._settings, self._url = settings, str(settings.assistant_url.get_secret_value())
        self._key = settings.assistant_key.get_secret_value() if settings.assistant_key else None
        self._ledger = Ledger(settings.assistant_cache or settings.store / "assistant.sqlite")
        self._places = threading.Semaphore(self.concurrency)
        self._user: str | None = None

    def for_user(self, name: str) -> "Endpoint":
        """For a server's caller, whose calls are counted, and who holds no thread while waiting."""
        other = copy(self)
        other._user = name
        return other

    def ask(self, prompts: Sequence[Prompt[Form]]) -> list[Reply[Form]]:
        return [self._ask(prompt) for prompt in prompts]

    def _ask(self, prompt: Prompt[Form]) -> Reply[Form]:
        body = prompt.body(self.model, self._settings.assistant_options)
        key = request_id(body | {"url": self._url})
        if kept := self._ledger.recall(key):
            return prompt.read_completion(json.loads(kept), self.model)
        if not self._places.acquire(blocking=self._user is None):
            raise AssistantError("it is busy with other requests")
        try:
            if self._user is not None:
                self._ledger.count_call(self._user, self._settings.assistant_calls_per_hour)
            # In a thread of its own, because a notebook's already runs an event loop.
            with ThreadPoolExecutor(1) as thread:
                text = thread.submit(asyncio.run, self._post(body)).result()
        finally:
            self._places.release()
        if self._key and len(self._key) >= SHORTEST_KEY:
            text = text.replace(self._key, "[key]")
        try:
            completion = json.loads(text)
        except (ValueError, RecursionError):
            raise AssistantError("its address answered with something other than JSON") from None
        reply = prompt.read_completion(completion, self.model)
        self._ledger.keep(key, json.dumps(completion))
        return reply

    async def _post(self, body: dict[str, Any]) -> str:
        """No error's text is passed on: it may quote the key or the address."""
        import openai  # It is slow to import.

        settings, received = self._settings, bytearray()
        shared: dict[str, Any] = {
            # Without a key of ours, the client would send one from its own variables.
            "api_key": self._key or "none",
            "timeout": settings.assistant_timeout,
            "http_client": openai.DefaultAsyncHttpxClient(
                follow_redirects=False, verify=system_trust()
            ),
        }
        client = (
            openai.AsyncAzureOpenAI(azure_endpoint=self._url, api_version=version, **shared)
            if (version := settings.assistant_api_version)
            else openai.AsyncOpenAI(base_url=self._url, **shared)
        )
        create = client.chat.completions.with_streaming_response.create
        try:
            # The client's own timeout is for each read, and starts again with each of its retries.
            async with (
                asyncio.timeout(settings.assistant_timeout),
                client,
                create(model=self.model, messages=body["messages"], extra_body=body) as response,
            ):
                async for chunk in response.iter_bytes():
                    received += chunk
                    if len(received) > MAX_RESPONSE_BYTES:
                        break
        except (TimeoutError, openai.APITimeoutError):
            raise AssistantError(f"it took over {settings.assistant_timeout:g} s") from None
        except openai.APIStatusError as error:
            raise AssistantError(f"it answered with HTTP status {error.status_code}") from None
        except Exception as error:  # While the body is read, the HTTP library's come through.
            if "CERTIFICATE_VERIFY_FAILED" in str(error.__cause__):
                raise AssistantError("this machine does not trust its certificate") from None
            raise AssistantError("it cannot be reached") from None
        return received.decode(errors="replace")
