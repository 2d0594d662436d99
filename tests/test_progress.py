import json
import logging
import os
import pty
import subprocess
import sys

from conceptset import progress


def test_json_lines_carry_extra_fields():
    record = logging.makeLogRecord({"msg": "%s done", "args": ("counts",), "seconds": 2.5})
    record.levelname = "INFO"
    line = json.loads(progress.JsonFormatter().format(record))
    assert (line["message"], line["level"], line["seconds"]) == ("counts done", "info", 2.5)


def test_off_a_terminal_progress_is_log_lines(caplog, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    with caplog.at_level(logging.INFO, "conceptset"):
        assert list(progress.track("abc", "Counting")) == ["a", "b", "c"]
    assert caplog.messages == ["Counting: 33%", "Counting: 67%"]


def test_on_a_terminal_progress_is_a_bar():
    screen, terminal = pty.openpty()
    script = "from conceptset.progress import track; list(track(range(3), 'Counting'))"
    env = os.environ | {"TERM": "xterm", "PYTHONIOENCODING": "utf-8"}
    subprocess.run([sys.executable, "-c", script], stderr=terminal, env=env, check=True)
    shown = os.read(screen, 4096).decode(errors="ignore")
    os.close(screen)
    os.close(terminal)
    assert "Counting" in shown
    assert "━" in shown
