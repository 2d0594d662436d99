"""The machine on which a page's examples run: one folder, and servers that the test starts."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

import pytest
import sqlalchemy

from tests.docs.pages import CHECKOUT
from tests.docs.reader import prepare
from tests.postgres import connect, load_cdm, throwaway_server
from tests.servers import serve
from tests.support import built_once, require

#: What the pages write, and what is run in its place. {0} is the `Machine`.
SUBSTITUTIONS = {
    r"(127\.0\.0\.1|localhost):8000": "{0.server_address}",
    r"//reader@[\w.]+/omop": "//reader@{0.warehouse_address}/omop",
    r"//loader@[\w.]+/omop": "//loader:...@{0.warehouse_address}/omop",
    r"\bserver:store/": "{0.folder}/elsewhere/",
    r"/opt/conceptset/bin/": "",
    r"(?<![\w.])/(etc|opt|var)/": r"{0.folder}/\1/",
    r" -o conceptset\b": "",
    r"(?m:^conceptset review)": r"printf 'y\\ny\\nw\\n' | conceptset review",
    r" && ": "; ",  # Bash lets a command fail to the left of &&.
    r"saved-\d{4}-\d\d-\d\d": "saved-$(date +%F)",
}

#: With those of our own environment, all that an example can start.
PROGRAMS = ["cat", "cp", "curl", "date", "grep", "head", "install", "make", "mkdir", "rsync"]

#: The pages write a password as three dots.
PASSWORD = "..."


@pytest.fixture(scope="session")
def belongings(tmp_path_factory):
    require(sys.platform == "linux", "the examples are run with Linux's bash and tools")
    return built_once(tmp_path_factory, "reader", prepare)


@pytest.fixture(scope="module")
def warehouse(belongings):
    """The superuser's URL of the database `omop`. Its roles need a server of their own."""
    with throwaway_server() as server:
        url = server.url.removesuffix("postgres") + "omop"
        with connect(server.url) as admin:
            admin.execute(f"CREATE USER reader PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data")
            admin.execute(f"CREATE USER loader PASSWORD '{PASSWORD}'")
            admin.execute("CREATE DATABASE omop")
        for schema in ("cdm", "vocab"):
            load_cdm(belongings / "export", url, schema)
        with connect(url) as admin:
            admin.execute("CREATE SCHEMA vocabulary AUTHORIZATION loader")
        yield url


class Machine:
    def __init__(self, folder, request, servers):
        self.folder, self._request, self._servers = folder, request, servers

    @cached_property
    def server(self):
        return self._servers.enter_context(serve(self.folder / "conceptset-demo" / "store"))

    @property
    def server_address(self):
        return self.server.url.removeprefix("http://")

    @property
    def warehouse_address(self):
        url = sqlalchemy.make_url(self._request.getfixturevalue("warehouse"))
        return f"{url.host}:{url.port}"

    def localise(self, text):
        """With the substitutions made. Any other host or absolute path is refused."""
        rest = re.sub("|".join([*SUBSTITUTIONS, "/dev/null", "#.*"]), "_", text)
        outside = re.findall(r"""\w://(?!_)[^\s'"]+|(?<=[\s='">])[/~]\w*/\S*""", rest)
        assert not outside, "an example may not reach these: add them to SUBSTITUTIONS"
        for pattern, replacement in SUBSTITUTIONS.items():
            if re.search(pattern, text):
                text = re.sub(pattern, replacement.format(self), text)
        return text

    def run(self, interpreter, name, script):
        """What the script printed. It must succeed. stand_ins.sh says what bash does not run."""
        for program in (interpreter, *(one for one in PROGRAMS if re.search(rf"\b{one} ", script))):
            require(shutil.which(program), f"{program} is not installed")
        (self.folder / name).write_text(self.localise(script))
        environment = os.environ | {
            "PATH": f"{self.folder / 'bin'}:{Path(sys.executable).parent}",
            "BASH_ENV": str(Path(__file__).with_name("stand_ins.sh")),
            "CHECKOUT": str(CHECKOUT),
            "SERVER_ADDRESS": self.server_address if "curl " in script else "",
            "CONCEPTSET_PORT": "0",
            "CONCEPTSET_ENCODER": "none",
            "HF_HUB_OFFLINE": "1",
            "PIP_NO_INDEX": "1",
            "no_proxy": "*",
            "COLUMNS": "200",
        }
        if not re.search(r"conceptset[ .]refresh", script):  # As the README has its reader do.
            environment["CONCEPTSET_STORE"] = "conceptset-demo/store"
        if interpreter == "Rscript":  # R starts by a shell script of its own.
            environment |= {"PATH": os.environ["PATH"], "BASH_ENV": ""}
        done = subprocess.run(
            [shutil.which(interpreter), name],
            cwd=self.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
        if done.returncode:
            raise AssertionError(done.stdout[-1000:] + done.stderr[-3000:])
        return done.stdout


@pytest.fixture
def machine(belongings, tmp_path, request):
    def copy(source, target):
        (os.link if "snapshots" in Path(source).parts else shutil.copy)(source, target)

    shutil.copytree(belongings, tmp_path, copy_function=copy, dirs_exist_ok=True)
    for name in ("docs/examples", "docker"):
        shutil.copytree(CHECKOUT / name, tmp_path / name)
    for name in ("bin", "etc/nginx", ".venv/bin"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / ".venv/bin/activate").touch()
    for program in filter(None, map(shutil.which, PROGRAMS)):
        (tmp_path / "bin" / Path(program).name).symlink_to(program)
    with ExitStack() as servers:
        yield Machine(tmp_path, request, servers)
