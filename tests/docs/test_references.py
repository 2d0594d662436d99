"""What the pages name in passing exists: commands, options, routes, settings, files and links."""

import re
import tomllib
from typing import Literal, get_args, get_origin, get_type_hints
from urllib.parse import urlsplit

import pytest
import typer.main
from conceptset.api.settings import ServeSettings

from conceptset.assistant.settings import AssistantSettings
from conceptset.cli.main import app
from conceptset.settings import CONFIG_VARIABLE, SECRETS_VARIABLE, RefreshSettings
from tests.docs.pages import CHECKOUT, PAGES, Page
from tests.servers import app_client

each_page = pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)

ROOT = typer.main.get_command(app)
OPTION = re.compile(r"(?<![\w-])--[a-z][\w-]*")
SETTINGS = {
    *RefreshSettings.model_fields,
    *ServeSettings.model_fields,
    *AssistantSettings.model_fields,
}


def commands_under(command, path=()):
    yield path, command
    for name, below in getattr(command, "commands", {}).items():
        yield from commands_under(below, (*path, name))


def options_of(*commands):
    parameters = [parameter for command in commands for parameter in command.params]
    return {"--help", *(name for one in parameters for name in one.opts + one.secondary_opts)}


COMMANDS = dict(commands_under(ROOT))


@each_page
def test_commands_and_their_options_exist(page):
    wrong = []
    for code in page.inline_code:
        words = code.removeprefix("conceptset ").split()
        path = max((known for known in COMMANDS if list(known) == words[: len(known)]), key=len)
        if code.startswith("--"):
            known = options_of(*COMMANDS.values())
        elif path or code.startswith("conceptset "):
            known = options_of(ROOT, COMMANDS[path])
        else:
            continue
        rest = " ".join(words[len(path) :])
        unknown_command = hasattr(COMMANDS[path], "commands") and re.match("[a-z]", rest)
        if unknown_command or set(OPTION.findall(code)) - known:
            wrong.append(code)
    assert not wrong


def choices_of(option):
    """For each command that has the option, its choices, or none if it takes any value."""
    for command in COMMANDS.values():
        for parameter in command.params:
            if option in parameter.opts:
                hint = get_type_hints(command.callback)[parameter.name]
                literals = [one for one in (hint, *get_args(hint)) if get_origin(one) is Literal]
                yield [choice for literal in literals for choice in get_args(literal)]


@each_page
def test_an_option_with_choices_is_given_one(page):
    for option, value in re.findall(r"(--[a-z-]+) ([a-z][\w-]*)", "\n".join(page.inline_code)):
        takes_it = [not choices or value in choices for choices in choices_of(option)]
        assert not takes_it or any(takes_it), f"{option} {value}"


def test_every_command_and_setting_is_in_the_manual():
    manual = "".join(page.text for page in PAGES.values())
    names = [" ".join(("conceptset", *path)) for path in COMMANDS]
    assert not [name for name in (*names, *(f"`{one}`" for one in SETTINGS)) if name not in manual]


@pytest.fixture(scope="module")
def routes(clinic_store, tmp_path_factory):
    """Each method and path of the OpenAPI spec, with {} for a parameter."""
    database = f"sqlite:///{tmp_path_factory.mktemp('routes') / 'saved.sqlite'}"
    with app_client(clinic_store, database=database) as client:
        paths = client.get("/openapi.json").json()["paths"]
        if client.post("/mcp").status_code != 404:  # It has a protocol of its own.
            paths["/mcp"] = ["post"]
    return [(verb.upper(), unnamed(path)) for path, verbs in paths.items() for verb in verbs]


def unnamed(path):
    return re.sub(r"\{.*?\}", "{}", path).rstrip("/")


@each_page
def test_routes_exist(page, routes):
    """A page may leave out the start of a path, or put `V` or `…` for it."""
    wrong = []
    after_a_verb = re.findall(r"\b(GET|POST|PUT|DELETE) `(.+?)`", page.text)
    for code in (*page.inline_code, *map(" ".join, after_a_verb)):
        found = re.fullmatch(r"(?:(GET|POST|PUT|DELETE) )?[V…]?(/[^?]*?)(/…)?(?:\?.*)?", code)
        if not found or re.match(r"/(etc|opt|var|docs|openapi\.json)\b|/$", found[2]):
            continue
        wanted = unnamed(found[2])
        start = "^" if wanted.startswith(("/v1", "/WebAPI")) else ""
        pattern = (
            start + re.escape(wanted).replace(r"\{\}", "[^/]+") + ("$" if found[1] else r"(/|$)")
        )
        if not any(
            found[1] in (None, verb) and re.search(pattern, path.replace("vocabulary/{}", key))
            for verb, path in routes
            for key in ("vocabulary/{}", "vocabulary/CONCEPTSET")
        ):
            wrong.append(code)
    assert not wrong


@each_page
def test_environment_variables_exist(page):
    known = {f"CONCEPTSET_{name.upper()}" for name in SETTINGS}
    known |= {CONFIG_VARIABLE, SECRETS_VARIABLE, "CONCEPTSET_TEST_POSTGRES"}
    known |= {parameter.envvar for command in COMMANDS.values() for parameter in command.params}
    assert not set(re.findall(r"CONCEPTSET_[A-Z_]+", page.text)) - known


@each_page
def test_tables_of_settings_list_only_settings(page):
    tables = "".join(re.findall(r"^\| Setting \|.*\n((?:\|.*\n)+)", page.text, re.MULTILINE))
    first_cells = "".join(re.findall(r"^\|[^|]*", tables, re.MULTILINE))
    assert not set(re.findall(r"`([a-z_]+)`", first_cells)) - SETTINGS


@each_page
def test_systemd_units_exist(page):
    """The tests may not start units, so `systemctl` is not run."""
    for names in re.findall(r"systemctl \w+(?: --now)? ([\w. -]+)", page.text):
        for name in names.split():
            assert (
                CHECKOUT / "docs/examples" / (name if "." in name else f"{name}.service")
            ).exists()


@each_page
def test_files_modules_targets_and_extras_exist(page):
    code = "\n".join([*page.inline_code, *page.samples("sh")])
    files = re.findall(r"(?<![\w/.-])(?:\.ci|api|conceptset|docker|docs|sql|tests)/[\w./-]*", code)
    for module in re.findall(r"-m (tests\S+)", code):
        path = module.replace(".", "/")
        files.append(f"{path}/__main__.py" if (CHECKOUT / path).is_dir() else f"{path}.py")
    written_by_the_reader = {"docker/site.env"}
    assert not {name for name in files if not (CHECKOUT / name).exists()} - written_by_the_reader

    targets = re.findall(r"^(\w+):", (CHECKOUT / "Makefile").read_text(), re.MULTILINE)
    assert not set(re.findall(r"\bmake (\w+)", code)) - set(targets)

    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    extras = ",".join(re.findall(r"(?:\.|conceptset)\[([\w,]+)\]", code)).split(",")
    assert not set(extras) - {"", *project["optional-dependencies"]}


@each_page
def test_links_lead_to_a_file_and_its_heading(page):
    wrong = []
    for link in map(urlsplit, page.links):
        target = page.path.parent / (link.path or page.name)
        if not link.scheme and not (
            target.exists() and (not link.fragment or link.fragment in Page(target).anchors)
        ):
            wrong.append(link.geturl())
    assert not wrong


def test_the_readme_links_every_page():
    linked = {urlsplit(link).path.removeprefix("docs/") for link in PAGES["README.md"].links}
    unlinked = PAGES.keys() - linked - {"README.md"}
    assert not unlinked
