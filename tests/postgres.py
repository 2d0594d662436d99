"""A real PostgreSQL: the server that CONCEPTSET_TEST_POSTGRES names, or a throwaway one."""

import io
import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg
import pyarrow as pa
import pyarrow.csv
import pytest
import sqlalchemy

from conceptset.warehouse.cdm import COLUMNS, EVENT_TABLES
from conceptset.warehouse.engines.embedded import FolderEngine
from tests.support import require

PASSWORD = "throwaway-secret"

#: Columns that conceptset does not read, but the SQL of ATLAS and circe does.
_DATES = {"valid_start_date": "date", "valid_end_date": "date"}
_MORE_COLUMNS = {
    "concept_relationship": _DATES,
    "concept_ancestor": {"max_levels_of_separation": "smallint"},
    "relationship": {"is_hierarchical": "text", "reverse_relationship_id": "text"},
}

#: As in the CDM's own DDL.
_INDEXES = {
    "concept": ["concept_id", "concept_code", "vocabulary_id", "domain_id", "concept_class_id"],
    "concept_relationship": ["concept_id_1", "concept_id_2", "relationship_id"],
    "concept_ancestor": ["ancestor_concept_id", "descendant_concept_id"],
    "concept_synonym": ["concept_id"],
} | {
    name: ["person_id", table.concept_column, "visit_occurrence_id"]
    for name, table in EVENT_TABLES.items()
}


def connect(url):
    """A psycopg connection that commits each statement."""
    return psycopg.connect(url.replace("+psycopg", "", 1), autocommit=True)


class Server:
    def __init__(self, url):
        self.url = url

    @contextmanager
    def database(self):
        """The SQLAlchemy URL of a fresh database, which is dropped afterwards."""
        name = f"conceptset_{uuid.uuid4().hex}"
        with connect(self.url) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        url = sqlalchemy.make_url(self.url).set(drivername="postgresql+psycopg", database=name)
        try:
            yield url.render_as_string(hide_password=False)
        finally:
            with connect(self.url) as connection:
                connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


class OwnServer(Server):
    """A server on a free port of this machine, which a test may stop and start."""

    def __init__(self, folder, settings):
        self._folder, self._data = folder, folder / "data"
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        fixed = {"port": port, "listen_addresses": "127.0.0.1", "unix_socket_directories": "''"}
        self._settings = {"fsync": "off", **settings, **fixed}
        super().__init__(f"postgresql://postgres:{PASSWORD}@127.0.0.1:{port}/postgres")
        if not self._data.exists():
            self._initialise()

    def _initialise(self):
        self._folder.mkdir(parents=True, exist_ok=True)
        if self._user:
            shutil.chown(self._folder, self._user)
        secret = self._folder / "password"
        secret.write_text(PASSWORD)
        secret.chmod(0o644)
        login = ["--username=postgres", "--auth=scram-sha-256", f"--pwfile={secret}"]
        self._run("initdb", *login, "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync")

    def _run(self, program, *arguments, check=True):
        command = [_binaries() / program, "--pgdata", self._data, *arguments]
        done = subprocess.run(command, user=self._user, cwd="/", capture_output=True, text=True)
        if check and done.returncode:
            raise RuntimeError(f"{program} failed: {done.stderr}")

    def start(self):
        options = " ".join(f"-c {name}={value}" for name, value in self._settings.items())
        self._run("pg_ctl", "start", "--log", self._folder / "log", "--options", options)

    def stop(self, mode="immediate"):
        self._run("pg_ctl", "stop", "--mode", mode, check=False)


def _binaries():
    on_path = shutil.which("initdb")
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    require(on_path or installed, "PostgreSQL's server is not installed")
    return Path(on_path or installed[-1]).parent


@contextmanager
def server_in(folder, settings=None):
    """Run a server whose data stays in `folder`."""
    _binaries()
    server = OwnServer(Path(folder).resolve(), settings or {})
    server.start()
    try:
        yield server
    finally:
        server.stop("fast")


@contextmanager
def throwaway_server():
    # Not under pytest's own folder, which the postgres user may not enter.
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder, server_in(folder) as server:
        yield server


@contextmanager
def running_server():
    if url := os.environ.get("CONCEPTSET_TEST_POSTGRES"):
        yield Server(url)
    else:
        with throwaway_server() as server:
            yield server


@pytest.fixture(scope="session")
def postgres_server():
    with running_server() as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    with postgres_server.database() as url:
        yield url


def load_cdm(folder, url, schema="public", tables=None, indexed=True):
    """Load the vocabulary and event tables of a folder or zip, index them and analyze them."""
    with closing(FolderEngine(Path(folder), 3600, 2)) as files, connect(url) as connection:
        connection.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
        for table in files.relations(None, tables or list(COLUMNS)):
            files.create_view(table, COLUMNS[table] | _MORE_COLUMNS.get(table, {}))
            _copy(files, table, connection, f"{schema}.{table}")
            for column in _INDEXES.get(table, []) if indexed else []:
                connection.execute(f"CREATE INDEX ON {schema}.{table} ({column})")
            connection.execute(f"VACUUM ANALYZE {schema}.{table}")


def _copy(files, table, connection, target):
    kinds = COLUMNS[table] | _MORE_COLUMNS.get(table, {})
    names = files.columns(table, table)
    types = [f"{name} {'integer' if 'concept_id' in name else kinds[name]}" for name in names]
    connection.execute(f"CREATE TABLE {target} ({', '.join(types)})")
    as_text = pa.schema(dict.fromkeys(names, pa.string()))
    with connection.cursor().copy(f"COPY {target} FROM STDIN (FORMAT csv)") as copy:
        for batch in files.query(f"SELECT * FROM {table}", as_text, table):
            text = io.BytesIO()
            pyarrow.csv.write_csv(batch, text, pyarrow.csv.WriteOptions(include_header=False))
            copy.write(text.getbuffer())
