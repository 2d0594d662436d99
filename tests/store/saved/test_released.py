"""Saved work that the server of release 0.1.0 wrote for `tests.clinic`, with that server's replies.

The archive has the SQLite file, a dump of the PostgreSQL database, and a backup of each.
"""

import json
import tarfile
from pathlib import Path

import pytest

from conceptset.store.saved import FILE_NAME
from tests.clinic import ID
from tests.postgres import connect
from tests.servers import app_client
from tests.support import invoke

RELEASED = Path(__file__).parents[1] / "released" / "saved-work-0002.tar.xz"


def as_much_as(old, new):
    """The part of a new reply that an old one had."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_much_as(value, new[key]) for key, value in old.items()}
    if isinstance(old, list) and isinstance(new, list):
        return [as_much_as(*pair) for pair in zip(old, new, strict=True)]
    return new


@pytest.mark.parametrize("from_backup", [False, True])
def test_all_of_it_opens_whole_and_work_goes_on(
    clinic_store, tmp_path, url, from_backup, monkeypatch
):
    with tarfile.open(RELEASED) as archive:
        archive.extractall(old := tmp_path / "old", filter="data")
    database = url.get_secret_value() if url else f"sqlite:///{tmp_path / FILE_NAME}"
    monkeypatch.setenv("CONCEPTSET_DATABASE", database)
    # A backup is restored into the other kind of database.
    kind = "postgresql" if bool(url) != from_backup else "sqlite"
    written = json.loads((old / f"{kind}.json").read_text())
    if from_backup:
        assert invoke("saved", "restore", old / f"{kind}.backup", "--store", tmp_path).code == 0
    elif url:
        with connect(database) as connection:
            connection.execute((old / "saved.sql").read_text())
    else:
        (old / FILE_NAME).rename(tmp_path / FILE_NAME)

    with app_client(clinic_store) as api:
        for path, reply in written["replies"].items():
            assert as_much_as(reply, api.get(f"/v1/{path}").json()) == reply, path
        for name, status in (("ann", 201), ("reader", 403), ("leaver", 401)):
            headers = {"Authorization": f"Bearer {written['tokens'][name]}"}
            reply = api.post("/v1/drafts", json={"set_id": 1}, headers=headers)
            assert reply.status_code == (401 if from_backup else status)

        drafts = {name: f"/v1/drafts/{each}" for name, each in written["drafts"].items()}
        views = {name: api.get(f"{draft}/view").json() for name, draft in drafts.items()}
        assert (views["saved"]["concepts"], views["saved"]["saved"]["is_saved"]) == (2, True)
        assert (views["file"]["concepts"], views["empty"]["concepts"]) == (5, 0)
        assert (views["new"]["owner"], views["new"]["said"][0]["note"]) == (
            "bob",
            "Trop bref; “no”",
        )

        step = {"kind": "answer", "concept_id": ID["spinal cyst"], "accepted": True}
        for name, saved_as in (("saved", (1, 3)), ("new", (3, 1))):
            assert api.post(f"{drafts[name]}/steps", json=step).is_success
            saved = api.post(f"{drafts[name]}/steps", json={"kind": "save"}).json()["saved"]
            assert (saved["set_id"], saved["version"]) == saved_as
        assert len(api.get("/v1/sets/1").json()["expression"]["items"]) == 4
