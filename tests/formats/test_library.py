import json
import socket

import pytest

from conceptset.errors import InputError
from conceptset.formats.read.library import load_library, read_library, save_library
from conceptset.settings import WebApiLogin
from conceptset.vocabulary.expression import Item


def named(name, *ids):
    items = [{"concept": {"CONCEPT_ID": each, "CONCEPT_NAME": f"Old {each}"}} for each in ids]
    return {"name": name, "expression": {"items": items}}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


def test_a_path_from_the_settings_file_may_start_at_home(vocabulary, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(write(tmp_path, {"sets/a.json": [named("Fever", 1)]})))
    assert [each.name for each in read_library("~/sets", vocabulary)] == ["Fever"]


def test_a_phenotype_library_counts_each_set_once(vocabulary, tmp_path):
    checkout = {
        "inst/cohorts/2.json": {"ConceptSets": [named("Again", 99, 1), named("Cough", 3)]},
        "inst/cohorts/1.json": {
            "ConceptSets": [named("Moon", 1, 99) | {"id": 0, "description": "Hot"}, named("Empty")],
            "PrimaryCriteria": {"CriteriaList": [{"DrugEra": {"CodesetId": 0}}]},
        },
        "inst/cohorts/3.json": {"ConceptSets": []},
        "inst/ConceptSetsInCohortDefinition.csv": "conceptId\n2\n",
    }
    library = read_library(write(tmp_path, checkout), vocabulary)
    assert [(each.name, each.source) for each in library] == [
        ("Moon", "inst/cohorts/1.json"),
        ("Cough", "inst/cohorts/2.json"),
    ]
    assert library[0].items == (Item(1), Item(99))
    assert library[0].details[1] == {"concept_name": "Old 1"}
    assert (library[0].description, library[0].criteria) == ("Hot", ("Drug",))
    save_library(library, tmp_path / "saved")
    assert load_library(tmp_path / "saved") == library


def test_other_files_are_skipped_but_a_damaged_set_is_not(vocabulary, tmp_path, caplog):
    write(tmp_path, {"a/moon.csv": "concept_id\n1", "notes.txt": "Hello", ".git/x.json": "{"})
    assert [each.name for each in read_library(tmp_path, vocabulary)] == ["moon"]
    assert "notes.txt" in caplog.text
    with pytest.raises(InputError, match=r"cut\.json, character 12"):
        read_library(write(tmp_path, {"cut.json": '{"items": ['}), vocabulary)


def test_a_wrong_path_is_not_an_empty_library(vocabulary, tmp_path):
    with pytest.raises(InputError, match="holds no concept set"):
        read_library(tmp_path, vocabulary)
    with pytest.raises(InputError, match="does not exist"):
        read_library(tmp_path / "typo", vocabulary)


def test_the_real_library(shared_data, vocabulary):
    folder = shared_data / "conditions" / "library"
    assert len(read_library(folder, vocabulary)) == len(list(folder.iterdir()))


def test_our_own_webapi_as_the_library(server, vocabulary):
    server.client.post("/v1/sets", json=named("Over HTTP", 1, 987654321)).raise_for_status()
    library = {each.name: each.items for each in read_library(f"{server.url}/WebAPI", vocabulary)}
    assert library["Over HTTP"] == (Item(1), Item(987654321))
    with pytest.raises(InputError, match="answered 404"):
        read_library(f"{server.url}/elsewhere", vocabulary)
    with pytest.raises(InputError, match="refused access"):
        read_library(f"{server.url}/WebAPI/", vocabulary, WebApiLogin(library_token="wrong"))


def test_an_unreachable_webapi_is_named_without_its_password(vocabulary, monkeypatch):
    monkeypatch.setattr("conceptset.formats.read.webapi_session.RETRY_SECONDS", ())
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}/WebAPI"
        with pytest.raises(InputError, match=f"^http://{address}/conceptset cannot be reached"):
            read_library(f"http://me:secret@{address}", vocabulary)
