"""A scripted language model, in this process or behind an OpenAI-compatible address."""

import json
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

from tests.servers import MockServer

NAME = "mock-1"
CYSTS = {"name": "Nasal cyst", "parts": [{"concepts": ["Nasal cyst", "Unheard-of polyp"]}]}


class Script:
    """Recalls `reading`, and then takes and drops the lines that end in the given names."""

    model, concurrency = NAME, 1

    def __init__(
        self, reading=CYSTS, taken=("Dermal cyst",), dropped=("Acute nasal cyst",), more=()
    ):
        self.reading, self.verdicts, self.more = reading, {"in": taken, "out": dropped}, list(more)
        self.seen = []

    def reply(self, data):
        self.seen.append(data)
        _, *outline = data.split("\n")
        if not outline:
            return json.dumps(self.reading)
        numbers = {line.split(" [")[0].split(maxsplit=2)[2]: line.split()[0] for line in outline}
        changes = [
            {side: numbers[name], "why": f"{side} for a reason"}
            for side, names in self.verdicts.items()
            for name in names
            if name in numbers
        ]
        return json.dumps({"changes": changes + self.more})

    def ask(self, prompts):
        return [prompt.read_text(self.reply(prompt.data), NAME) for prompt in prompts]

    def complete(self, body):
        return completion(self.reply(body["messages"][-1]["content"]))


def completion(text, finish_reason="stop"):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return {"model": NAME, "choices": [choice], "usage": {"total_tokens": 100}}


def answer_files(folder, script):
    """What a site does between two runs. Returns the requests."""
    requests = list(map(json.loads, (folder / "requests.jsonl").read_text().splitlines()))
    with (folder / "responses.jsonl").open("a") as file:
        for each in requests:
            response = {"status_code": 200, "body": script.complete(each["body"])}
            line = {"custom_id": each["custom_id"], "response": response, "error": None}
            print(json.dumps(line), file=file)
    return requests


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append((self.path, self.headers, body))
        status, document, *headers = self.server.answer(body)
        data = document if isinstance(document, bytes) else json.dumps(document).encode()
        with suppress(OSError):  # The client may have given up.
            self.send_response(status)
            for header in [("Content-Length", len(data)), ("Retry-After-Ms", 1), *headers]:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


def model_server(tls=None):
    """Set its `answer` to a function from a request's body to a status and a document."""
    server = MockServer(Handler, tls, "/v1")
    server.calls = []
    server.answer = lambda body: (200, Script().complete(body))
    return server
