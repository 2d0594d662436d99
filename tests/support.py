"""Helpers that tests of every area share."""

import contextlib
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest
from filelock import FileLock

from conceptset.cli.main import main

NOBODY = 65534
CLI = [sys.executable, "-m", "conceptset"]
SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


def require(condition, reason):
    """Skip where a real part is absent, except in CI, which must have them all."""
    if not condition:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def run_cli(*arguments, env=None):
    """Run the command as a real process."""
    return subprocess.run(
        [*CLI, *map(str, arguments)], env=os.environ | (env or {}), capture_output=True, text=True
    )


class Result(NamedTuple):
    code: int
    out: str
    err: str


def invoke(*arguments):
    """Run the command in this process, which spares the imports."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        mock.patch.dict(os.environ),
        mock.patch("gc.freeze"),  # This process goes on, and its files must be let go.
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as stop,
    ):
        main(list(map(str, arguments)))
    return Result(stop.value.code or 0, *(text.buffer.getvalue().decode() for text in (out, err)))


def built_once(tmp_path_factory, name, build):
    """A folder that `build(folder)` fills once in a run, however many workers ask for it."""
    root = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        root = root.parent
    folder, done = root / name, root / f"{name}.done"
    with FileLock(root / f"{name}.lock"):
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            done.touch()
    return folder


@contextlib.contextmanager
def as_nobody():
    require(os.geteuid() == 0, "only root can act as two accounts")
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)
