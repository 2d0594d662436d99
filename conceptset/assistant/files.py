"""A language model reached through files in OpenAI's batch form, for a site with no route out."""

import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from conceptset.assistant.chat import Form, Prompt, Reply, UnansweredError, request_id
from conceptset.assistant.settings import AssistantSettings
from conceptset.errors import AssistantError, InputError
from conceptset.formats.files import decode, parse_json
from conceptset.formats.imported import some
from conceptset.store.files import write_atomically

UNNAMED_MODEL = "assistant"

log = logging.getLogger(__name__)


class RequestFiles:
    """As a context, it leaves in `requests` just what is still unanswered."""

    concurrency = 1

    def __init__(self, folder: Path | str, settings: AssistantSettings | None = None) -> None:
        settings, folder = settings or AssistantSettings.load(), Path(folder).expanduser()
        self.model = settings.assistant_model or UNNAMED_MODEL
        self._options = settings.assistant_options
        self.requests, self.responses = folder / "requests.jsonl", folder / "responses.jsonl"
        folder.mkdir(parents=True, exist_ok=True)
        self._answers = _read_responses(self.responses) if self.responses.exists() else {}

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, _kind: object, error: BaseException | None, _trace: TracebackType | None
    ) -> None:
        prompts = error.prompts if isinstance(error, UnansweredError) else []
        bodies = {request_id(body): body for body in map(self._body, prompts)}
        lines = (
            json.dumps(
                {"custom_id": key, "method": "POST", "url": "/v1/chat/completions", "body": body}
            )
            for key, body in bodies.items()
        )
        write_atomically(self.requests, "".join(f"{line}\n" for line in lines))

    def ask(self, prompts: Sequence[Prompt[Form]]) -> list[Reply[Form]]:
        found = [(each, self._answers.get(request_id(self._body(each)))) for each in prompts]
        replies = [self._read(prompt, responses) for prompt, responses in found if responses]
        if lacking := [prompt for prompt, responses in found if not responses]:
            raise UnansweredError(lacking)
        return replies

    def _body(self, prompt: Prompt[Any]) -> dict[str, Any]:
        return prompt.body(self.model, self._options)

    def _read(self, prompt: Prompt[Form], responses: list[object]) -> Reply[Form]:
        """The last response that can be used."""
        try:
            match responses[-1]:
                case {"status_code": 200, "body": body}:
                    return prompt.read_completion(body, self.model)
                case {"status_code": int(status)} if status != 200:
                    raise AssistantError(f"it answered with HTTP status {status}")
            raise AssistantError("its response is an error")
        except AssistantError:
            if len(responses) == 1:
                raise
        return self._read(prompt, responses[:-1])


def _read_responses(path: Path) -> dict[str, list[object]]:
    answers, unread = defaultdict(list), []
    for number, line in enumerate(decode(path.read_bytes(), path.name).split("\n"), 1):
        try:
            document = parse_json(line.lstrip("\ufeff"), path.name)
        except InputError:
            document = None
        if isinstance(document, dict) and isinstance(document.get("custom_id"), str):
            answers[document["custom_id"]].append(document.get("response"))
        elif line.strip():
            unread.append(number)
    if unread:
        log.warning("These lines of %s are no responses, and were skipped: %s.", path, some(unread))
    return answers
