"""A library that is a WebAPI, on a mock whose sets and tokens go bad."""

import json
import shlex
from collections import Counter
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl

import pytest

from conceptset.errors import InputError
from conceptset.formats.imported import ImportedSet
from conceptset.formats.read.webapi import fetch_sets
from conceptset.refresh import _add_library
from conceptset.settings import RefreshSettings, WebApiLogin
from conceptset.store.building import Building
from conceptset.store.snapshots import Store
from conceptset.vocabulary.expression import Item
from tests.servers import MockServer

OPEN = WebApiLogin()
PASSWORD = "pass wörd&="
ACCOUNT = WebApiLogin(library_user="nightly", library_password=PASSWORD, library_login="ad")


class WebApi(MockServer):
    def __init__(self):
        super().__init__(Handler, path="/WebAPI")
        self.ids = range(1, 6)
        #: For a path, the status that it always answers, or a list of those that come first.
        self.faults = {}
        self.asked = Counter()
        #: The one valid token, or None to let everybody in; and the path at which it expires.
        self.token = self.expires_at = None
        self.is_version_3 = False


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, path = self.server, self.path.removeprefix("/WebAPI/conceptset").lstrip("/")
        site.asked[path] += 1
        if path == site.expires_at:
            site.token, site.expires_at = "nobody's", None
        if site.token and self.headers["Authorization"] != f"Bearer {site.token}":
            return self.reply(401)
        if fault := site.faults.get(path):
            return self.reply(fault.pop(0) if isinstance(fault, list) else fault)
        if not path:
            listed = [{"id": n, "name": f"Set {n}", "description": f"About {n}"} for n in site.ids]
            return self.reply(200, listed[::-1])
        number, route = path.split("/")
        flags = {"isExcluded": 0, "includeDescendants": 1, "includeMapped": 0}
        if route == "items":
            return self.reply(200, [{"id": 9, "conceptSetId": 8, "conceptId": int(number)} | flags])
        return self.reply(200, {"items": [{"concept": {"CONCEPT_ID": int(number)}} | flags]})

    def do_POST(self):
        site = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        site.asked["login"] += 1
        if (self.path, form) != (
            "/WebAPI/user/login/ad",
            {"login": "nightly", "password": PASSWORD},
        ):
            return self.reply(401)
        site.token = f"token{site.asked['login']}"
        if site.is_version_3:
            return self.reply(200, {"jwt": site.token})
        return self.reply(200, Bearer=site.token)

    def reply(self, status, document=None, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if document is None else json.dumps(document).encode())


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr("conceptset.formats.read.webapi_session.RETRY_SECONDS", (0, 0))
    with WebApi() as running:
        yield running


@pytest.mark.parametrize("fault", [400, 500, [503, 429]])
def test_a_stale_or_briefly_failing_set_is_read_whole(site, fault, caplog):
    site.faults = {"2/expression": fault, "": [502]}
    assert [(s.name, s.description, s.items) for s in fetch_sets(site.url, OPEN)] == [
        (f"Set {n}", f"About {n}", (Item(n, descendants=True),)) for n in site.ids
    ]
    assert not caplog.messages


@pytest.mark.parametrize(
    ("fault", "is_kept"), [(403, False), (404, False), (503, True), (200, True)]
)
def test_one_bad_set_stops_nothing(site, fault, is_kept, caplog):
    last = fetch_sets(site.url, OPEN)
    site.faults = {"2/expression": fault}
    others = [last[0], *last[2:]]
    assert fetch_sets(site.url, OPEN) == others
    assert fetch_sets(site.url, OPEN, last) == (last if is_kept else others)
    assert ["set 2 'Set 2'" in message for message in caplog.messages] == [True, True]


@pytest.mark.parametrize(
    "faults", [{"": 503}, {"": 401}, {"": 200}, {f"{n}/expression": 403 for n in (1, 3, 5)}]
)
def test_a_library_that_cannot_be_read_stays_as_it_was(site, faults, caplog):
    last, others = fetch_sets(site.url, OPEN), [ImportedSet("Mine", (Item(7),), "saved set 1")]
    site.faults = faults
    assert fetch_sets(site.url, OPEN, last + others) == last
    assert "as in the last snapshot" in caplog.text
    with pytest.raises(InputError, match=site.url):
        fetch_sets(site.url, OPEN, others)


def test_a_webapi_that_goes_down_is_not_asked_for_every_set(site):
    site.ids = range(1, 1_000)
    site.faults = {f"{n}/expression": 502 for n in site.ids[3:]}
    with pytest.raises(InputError, match="answered 502"):
        fetch_sets(site.url, OPEN)
    assert len(site.asked) < 100


@pytest.mark.parametrize("is_version_3", [False, True])
def test_a_login_is_repeated_when_its_token_expires(site, is_version_3, caplog):
    site.ids, site.expires_at, site.is_version_3 = range(1, 30), "20/expression", is_version_3
    assert len(fetch_sets(site.url, ACCOUNT)) == 29
    assert (site.asked["login"], caplog.messages) == (2, [])


def test_a_wrong_password_is_tried_once_and_not_shown(site):
    with pytest.raises(InputError, match="library_password") as refusal:
        fetch_sets(site.url, WebApiLogin(library_user="nightly", library_password="hunter"))
    assert site.asked == {"login": 1}
    assert "hunter" not in str(refusal.value)


def test_a_command_gives_the_token(site, tmp_path):
    site.token, file = "fresh", tmp_path / "the token"
    file.write_text("Bearer fresh\n")
    login = WebApiLogin(library_token_command=f"cat {shlex.quote(str(file))}")
    assert len(fetch_sets(site.url, login)) == 5


@pytest.mark.parametrize(
    "command", ["false hunter", "absent-hunter", "echo 'hunter", "echo hunter two", "true", " "]
)
def test_a_failing_command_is_named_without_its_words(site, command):
    with pytest.raises(InputError, match="token") as refusal:
        fetch_sets(site.url, WebApiLogin(library_token_command=command))
    assert "hunter" not in str(refusal.value)
    assert not site.asked


@pytest.mark.parametrize(
    "login", [{"library_user": "me"}, {"library_token": "a", "library_token_command": "b"}]
)
def test_the_settings_name_one_whole_way_in(login):
    with pytest.raises(InputError, match="library_user"):
        RefreshSettings.load(cdm="cdm", **login)


def test_a_refresh_falls_back_on_its_stores_last_library(site, own_store):
    store, settings = Store(own_store), RefreshSettings.load(cdm="cdm", library=site.url)
    settings.store, last = own_store, store.current()

    def tonight():
        new = Building(store)
        new.vocabulary = last.vocabulary
        _add_library(new, settings)
        return new.library, last.manifest.model_copy(update={"stages": new.finish()})

    read, manifest = tonight()
    store.add(manifest)
    site.faults = {"": 503}
    assert tonight()[0] == read
    assert [each.description for each in read] == [f"About {n}" for n in site.ids]
