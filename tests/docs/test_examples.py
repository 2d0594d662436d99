"""Every fenced block of the manual is run, or given to what reads it."""

import io
import json
import re
import shutil
import subprocess
import sys

import httpx
import pytest
from conceptset.api.settings import ServeSettings
from dotenv import dotenv_values

from conceptset import Client
from conceptset.catalogue.entries import read_entries
from conceptset.refresh import refresh
from conceptset.settings import CONFIG_VARIABLE, RefreshSettings
from tests.docs.pages import PAGES
from tests.nginx import nginx
from tests.postgres import connect
from tests.support import require

#: Each has a test below, but for `text`, which is output or a diagram.
LANGUAGES = {"sh", "python", "r", "sql", "toml", "dotenv", "json", "jsonl", "text"}


def pages_with(language):
    pages = {name: page for name, page in PAGES.items() if page.samples(language)}
    return pytest.mark.parametrize("page", pages.values(), ids=pages)


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_no_block_escapes_these_tests(page):
    assert not [block.content for block in page.blocks if block.info not in LANGUAGES]
    commands = re.compile(r"^(\$ |(conceptset|curl|make|pip|python) [a-z-])", re.MULTILINE)
    assert not list(filter(commands.search, page.samples("text")))


def install_as_the_runbook_says(machine):
    """The steps that operations.md gives in words."""
    settings = machine.folder / "docs/examples/conceptset.toml"
    settings.write_text(machine.localise(settings.read_text()))
    home, secrets = (machine.folder / to for to in ("var/lib/conceptset", "etc/conceptset/secrets"))
    shutil.copytree(machine.folder / "concept-sets", home / "library")
    secrets.mkdir(parents=True)
    (secrets / "conceptset_cdm_password").write_text("...")


def shrink_the_demo(machine):
    """To the reader's own few codes: an evaluation of all of it takes most of a minute."""
    store = machine.folder / "conceptset-demo/store"
    shutil.rmtree(store)
    site = {"cdm": str(machine.folder / "export"), "library": str(machine.folder / "concept-sets")}
    refresh(RefreshSettings.load(store=store, encoder="none", **site))


def ask_through_nginx(machine, _output):
    """The steps that atlas.md gives in words."""
    folder = machine.folder / "etc/nginx"
    recipe = folder / "conceptset.conf"
    recipe.write_text(recipe.read_text().replace("127.0.0.1:8000", machine.server_address))
    [include] = [code for code in PAGES["atlas.md"].inline_code if code.startswith("include ")]
    seeds = Client(machine.folder / "conceptset-demo/store").propose("ICD10CM:J45.9").members
    with nginx(folder, include) as proxy:
        url = f"{proxy}/WebAPI/vocabulary/SITE/lookup/recommended"
        assert httpx.post(url, json=seeds, trust_env=False).raise_for_status().json()


def follow_the_tutorials_story(machine, output):
    [table] = PAGES["tutorial.md"].samples("text")
    cells = re.findall(r"\d{10}|[A-Z][a-z.]+(?:,? [a-z]+)*", table)
    assert not [cell for cell in cells if cell.split(",")[0] not in " ".join(output.split())]
    assert re.search(r"Only on the left: 1 concept\b.*\n.*\n.*G04\.2", output)
    members = Client(machine.folder / "conceptset-demo/store").members(
        machine.folder / "meningitis.xlsx"
    )
    assert {"G00.1", "G03.9", "G04.2"} <= set(members.code)
    assert re.search(r'warning: The negative control "Viral meningitis" .* the outcome', output)
    assert 'The exclusion "Bacterial pneumonia" covers' in output
    assert "Read against the protocol" in (machine.folder / "package/appendix.html").read_text()


BEFORE = {"operations.md": install_as_the_runbook_says, "pair-study.md": shrink_the_demo}
AFTER = {"atlas.md": ask_through_nginx, "tutorial.md": follow_the_tutorials_story}


@pages_with("sh")
def test_commands(page, machine):
    if page.name in BEFORE:
        BEFORE[page.name](machine)
    output = machine.run("bash", page.name, page.script("sh"))
    if page.name in AFTER:
        AFTER[page.name](machine, output)


@pages_with("python")
def test_python(page, machine):
    machine.run(sys.executable, page.name, page.script("python"))


@pages_with("r")
def test_r(page, machine):
    load = ["Rscript", "-e", "library(httr); library(jsonlite)"]
    loads = shutil.which("Rscript") and not subprocess.run(load, capture_output=True).returncode
    require(loads, "R with httr and jsonlite is not installed")
    machine.run("Rscript", page.name, page.script("r"))


@pages_with("sql")
def test_sql(page, warehouse):
    with connect(warehouse) as connection:
        connection.execute(page.script("sql"))


@pages_with("toml")
def test_settings_files(page, tmp_path, monkeypatch):
    monkeypatch.setenv(CONFIG_VARIABLE, str(tmp_path / "conceptset.toml"))
    for sample in page.samples("toml"):
        (tmp_path / "conceptset.toml").write_text(sample)
        assert ServeSettings.load().model_fields_set | RefreshSettings.load(
            cdm="x"
        ).model_fields_set > {"cdm"}


@pages_with("dotenv")
def test_environment_files(page, monkeypatch):
    for sample in page.samples("dotenv"):
        variables = dotenv_values(stream=io.StringIO(sample))
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        read = RefreshSettings.load().model_fields_set
        assert variables.keys() <= {f"CONCEPTSET_{name.upper()}" for name in read}


@pages_with("jsonl")
def test_catalogue_entries(page, tmp_path):
    for sample in page.samples("jsonl"):
        (path := tmp_path / "own.jsonl").write_text(sample)
        assert len(read_entries(path)) == len(sample.splitlines())


def reach_webapi(settings, machine):
    """tests/api/webapi/test_atlas.py starts Atlas3 with these settings."""
    url = machine.localise(settings["api"]["url"])
    assert machine.server.client.get(f"{url}/source/sources").raise_for_status().json()


def start_mcp(settings, machine):
    """With no input, the server starts and then ends."""
    [server] = settings["mcpServers"].values()
    (machine.folder / "var/lib/conceptset").mkdir(parents=True)
    (machine.folder / "conceptset-demo/store").rename(machine.folder / "var/lib/conceptset/store")
    machine.run("bash", "mcp.sh", " ".join([server["command"], *server["args"]]))


@pages_with("json")
def test_other_programs_settings(page, machine):
    use = {"atlas.md": reach_webapi, "mcp.md": start_mcp}[page.name]
    for sample in page.samples("json"):
        use(json.loads(sample), machine)


@pytest.mark.parametrize(
    "line", ["curl https://example.org/x", "cp a /usr/b", "echo >~/.profile", "x --to=/root/y"]
)
def test_an_example_cannot_leave_its_folder_and_servers(line, machine):
    with pytest.raises(AssertionError, match="may not reach"):
        machine.localise(line)


@pytest.mark.parametrize(
    "line",
    [
        "false | cat",
        "false && true",
        "echo $(false)",
        "make nothing",
        "conceptset serve --nothing",
        "curl localhost:8000/v9",
    ],
)
def test_a_failing_line_fails_its_page(line, machine):
    with pytest.raises(AssertionError, match="failed"):
        machine.run("bash", "page.md", f"{line}\necho done")
