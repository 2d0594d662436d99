"""schemathesis sends every route requests that fit its schema, and requests that do not."""

import os
import subprocess
import sys
from pathlib import Path

EXAMPLES = os.environ.get("SCHEMA_EXAMPLES", "3")


def test_no_route_fails_on_generated_requests(server, tmp_path):
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"),
        *("--checks", "not_a_server_error", "--phases", "fuzzing", "--seed", "1"),
        *("--max-examples", EXAMPLES, "--suppress-health-check", "all"),
        *("--generation-with-security-parameters", "false", "--generation-database", "none"),
    ]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-10_000:]
