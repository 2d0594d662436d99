"""The interfaces of one store, and what a call through each of them takes."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

from conceptset import Client
from tests.assistant.model import NAME, model_server
from tests.servers import MockServer, Server, serve
from tests.support import CLI

INTERFACES = {"python": "Python", "command": "Command", "http": "HTTP", "page": "Chromium"}
#: The first call only warms up.
CALLS = 4

Call = Callable[[], object]


class Feature(NamedTuple):
    name: str
    python: Call | None = None
    command: Call | None = None
    http: Call | None = None
    page: Call | None = None
    #: Whether a second call would find its work done.
    is_step: bool = False
    #: Whether `command` calls a process that is running already.
    is_served: bool = False


class Spent(NamedTuple):
    clock: int
    CPU: int


@dataclass(frozen=True)
class Bench:
    store: str
    folder: Path
    site: Client
    server: Server
    model: MockServer

    @property
    def http(self):
        return self.server.client

    def command(self, *arguments):
        command = [*CLI, *map(str, arguments), "--store", self.store]
        environment = os.environ | _own_cache(self.folder, "command")
        return partial(subprocess.run, command, env=environment, check=True, capture_output=True)

    def post(self, path, body):
        headers = {"Content-Type": "application/json"}
        return partial(self.http.post, path, content=json.dumps(body), headers=headers)

    def file(self, name, data):
        (path := self.folder / name).write_bytes(data)
        return path


@contextmanager
def open_bench(store):
    with tempfile.TemporaryDirectory() as name, model_server() as model:
        folder = Path(name)
        os.environ |= _own_cache(folder, "python") | {
            "CONCEPTSET_DATABASE": f"sqlite:///{folder}/saved.sqlite",
            "CONCEPTSET_REQUESTS_PER_MINUTE": "1000000",
            "CONCEPTSET_ASSISTANT_URL": model.url,
            "CONCEPTSET_ASSISTANT_MODEL": NAME,
        }
        with serve(store, env=_own_cache(folder, "http")) as server:
            server.client.event_hooks = {"response": [lambda reply: reply.raise_for_status()]}
            server.client.timeout = None
            yield Bench(store, folder, Client(store), server, model)


def _own_cache(folder, interface):
    """No interface may find the assistant's reply to another."""
    return {"CONCEPTSET_ASSISTANT_CACHE": str(folder / f"{interface}.sqlite")}


def in_turn(call_for, inputs):
    """A call that takes the next input each time, so that no cache has seen it."""
    calls = iter(list(map(call_for, inputs)))
    return lambda: next(calls)()


def measure(feature):
    def spent(way, call):
        if feature.is_step:
            return _spent(call)
        if way == "command" and not feature.is_served:
            return Spent(*map(min, _spent(call), _spent(call)))
        calls = [_spent(call) for _ in range(CALLS)][1:]
        return Spent(*map(statistics.median, zip(*calls, strict=True)))

    return {way: spent(way, call) for way in INTERFACES if (call := getattr(feature, way))}


def _spent(call):
    others = _cpu_of_others()
    own, start = time.process_time(), time.perf_counter()
    call()
    clock, cpu = time.perf_counter() - start, time.process_time() - own
    return Spent(round(1_000 * clock), round(1_000 * (cpu + _cpu_of_others() - others)))


def _cpu_of_others():
    """Of the processes that this one started, running or ended. It is counted in hundredths."""
    seconds = os.times().children_user + os.times().children_system
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds
