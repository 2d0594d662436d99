"""The one interface to a language model, however it is reached."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from conceptset.errors import AssistantError
from conceptset.formats.write.scripts import one_line

MAX_REPLY = 100_000
MAX_MODEL_NAME = 100

Form = TypeVar("Form", bound=BaseModel)


@dataclass(frozen=True)
class Reply(Generic[Form]):
    model: str
    content: Form
    tokens: int | None = None


@dataclass(frozen=True)
class Prompt(Generic[Form]):
    #: Ours alone. Whatever a user or a vocabulary wrote is in `data`.
    instructions: str
    data: str
    #: What the reply must be.
    form: type[Form]

    @property
    def text(self) -> str:
        """To paste into a chat window."""
        return f"{self.instructions}\n\nThe user's message:\n{self.data}"

    def body(self, model: str, options: dict[str, Any]) -> dict[str, Any]:
        """As /v1/chat/completions takes it."""
        roles = {"system": self.instructions, "user": self.data}
        messages = [{"role": role, "content": content} for role, content in roles.items()]
        return options | {"model": model, "messages": messages}

    def read_text(self, text: str, model: str, tokens: int | None = None) -> Reply[Form]:
        """Models put their thoughts, a sentence or a code fence around the JSON."""
        if len(text) > MAX_REPLY:
            raise AssistantError(f"its reply is over {MAX_REPLY:,} characters")
        text = text.rpartition("</think>")[2]
        try:
            content = self.form.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
        except ValidationError:
            raise AssistantError("its reply is not the JSON that was asked for") from None
        return Reply(one_line(model)[:MAX_MODEL_NAME], content, tokens)

    def read_completion(self, body: object, model: str) -> Reply[Form]:
        """`model` is the name to give if the completion has none."""
        match body:
            case {"choices": [{"finish_reason": "length" | "content_filter"}, *_]}:
                raise AssistantError("its reply was cut off")
            case {"choices": [{"message": {"content": str(text)}}, *_], **rest}:
                named, usage = rest.get("model"), rest.get("usage")
                tokens = usage.get("total_tokens") if isinstance(usage, dict) else None
                return self.read_text(
                    text,
                    named if named and isinstance(named, str) else model,
                    tokens if isinstance(tokens, int) and tokens > 0 else None,
                )
        raise AssistantError("its reply holds no text")


class Assistant(Protocol):
    #: The model's name, until a reply gives its own.
    model: str
    #: How many conversations it may hold at once.
    concurrency: int

    def ask(self, prompts: Sequence[Prompt[Form]]) -> list[Reply[Form]]:
        """A reply to each. Raises AssistantError, or UnansweredError until someone fetches it."""


class UnansweredError(Exception):
    """Ask again once these have their replies."""

    def __init__(self, prompts: Sequence[Prompt[Any]]) -> None:
        super().__init__("The assistant's replies are still to be fetched.")
        self.prompts = prompts


class Pasted:
    """The replies that a person has copied from a chat window so far, in order. Use it once."""

    concurrency = 1

    def __init__(self, replies: Sequence[str], model: str = "") -> None:
        self.model = model or "in a chat window"
        self._replies: Iterator[str] = iter(replies)

    def ask(self, prompts: Sequence[Prompt[Form]]) -> list[Reply[Form]]:
        pairs = zip(prompts, self._replies, strict=False)
        replies = [prompt.read_text(text, self.model) for prompt, text in pairs]
        if len(replies) < len(prompts):
            raise UnansweredError(prompts[len(replies) :])
        return replies


class Watched:
    """Shows all that an assistant is given."""

    def __init__(self, assistant: Assistant, show: Callable[[str], None]) -> None:
        self.model, self.concurrency = assistant.model, assistant.concurrency
        self._assistant, self._show = assistant, show

    def ask(self, prompts: Sequence[Prompt[Form]]) -> list[Reply[Form]]:
        for prompt in prompts:
            self._show(prompt.text)
        return self._assistant.ask(prompts)


def request_id(body: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()[:32]
