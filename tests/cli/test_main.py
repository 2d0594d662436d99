import json
import re
import subprocess
import sys

import typer

from conceptset.cli.main import app
from tests.support import invoke

HEAVY = {"numpy", "pyarrow", "duckdb", "sqlalchemy", "lightgbm", "fastapi", "numba", "pandas"}


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "conceptset", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_imports_no_heavy_library():
    imported = imported_by("--help")
    assert "typer" in imported
    assert not imported & HEAVY


def test_a_proposal_imports_no_library_that_it_can_do_without(small_store, snapshot):
    seed = snapshot.vocabulary.ids[snapshot.counts.records.argmax()]
    arguments = ["recommend", "--store", str(small_store), str(seed)]
    assert invoke(*arguments).code == 0  # This compiles the kernels, which does take scipy.
    imported = imported_by(*arguments)
    assert "numba" in imported
    assert not imported & {"pandas.core", "scipy.linalg", "scipy.sparse", "scipy.special"}


def test_help_lists_each_command_once_and_the_everyday_ones_first():
    listed = re.findall(r"^  ([a-z]+)  ", invoke("--help").out, re.MULTILINE)
    assert sorted(listed) == sorted(typer.main.get_command(app).commands)
    assert listed.index("serve") < listed.index("check") < listed.index("refresh")


def test_an_error_is_one_line_and_an_exit_code(tmp_path):
    result = invoke("snapshots", "list", "--store", tmp_path)
    assert (result.code, result.out, result.err.count("\n")) == (4, "", 1)
    assert invoke("refresh", "--store", tmp_path).code == 2


def test_with_json_logs_the_error_is_json_too(tmp_path):
    (tmp_path / "c.toml").write_text(f'store = "{tmp_path}/mine"\nlog_format = "json"')
    line = json.loads(invoke("--config", tmp_path / "c.toml", "snapshots", "list").err)
    assert (line["level"], line["exit_code"]) == ("error", 4)
    assert f"{tmp_path}/mine" in line["message"]
