from contextlib import closing
from dataclasses import replace

import pytest

from conceptset.formats.read.library import read_library
from conceptset.store.saved import sets
from conceptset.store.saved.database import open_file
from conceptset.vocabulary.expression import Item

SETS = "/WebAPI/conceptset"


def save_as_atlas3_does(api, set_id, name, items):
    api.put(f"{SETS}/{set_id}", json={"id": set_id, "name": name}).raise_for_status()
    assert api.put(f"{SETS}/{set_id}/items", json=items).json() is True


def test_each_change_is_a_version_and_nothing_is_lost(server, api, snapshot):
    known = int(snapshot.vocabulary.ids[0])
    set_id = api.post(SETS, json={"name": "Kidney", "description": "Adults"}).json()["id"]
    first = [{"conceptId": known, "isExcluded": 0, "includeDescendants": 1, "includeMapped": 0}]
    for items in (first, first, [*first, {"conceptId": 7, "isExcluded": 1}]):
        save_as_atlas3_does(api, set_id, "Kidney", items)

    route = f"{SETS}/{set_id}"
    assert api.get(route).json()["description"] == "Adults"
    assert [version["version"] for version in api.get(f"{route}/version/").json()] == [3, 2, 1]
    assert first[0].items() <= api.get(f"{route}/version/2").json()["items"][0].items()
    assert [item["conceptId"] for item in api.get(f"{route}/items").json()] == [known, 7]
    library = read_library(f"{server.url}/WebAPI", snapshot.vocabulary)
    assert (Item(known, True), Item(7, excluded=True)) in [found.items for found in library]

    api.put(route, json={"name": "Renal"})
    assert [item["conceptId"] for item in api.get(f"{route}/items").json()] == [known, 7]

    copy = api.put(f"{route}/version/2/createAsset").json()["id"]
    old = api.get(f"{route}/version/2/expression").json()
    assert api.get(f"{SETS}/{copy}/expression/CONCEPTSET").json() == old

    assert api.delete(route).status_code == 204
    assert {copy, set_id} & {listed["id"] for listed in api.get(SETS).json()} == {copy}
    assert api.get(f"{route}/version/2/expression").json() == old


def test_refuses_an_unknown_set_and_a_blank_name(api):
    assert api.put(f"{SETS}/999999/items", json=[]).status_code == 404
    assert api.post(SETS, json={"name": " "}).status_code == 422


@pytest.fixture
def saved(server, server_database):
    with closing(open_file(server_database)) as database:
        yield database


def test_atlas2_saves_copies_and_opens_a_version(api):
    def namesakes(set_id, name):
        return api.get(f"{SETS}/{set_id}/exists", params={"name": name}).json()

    def save_new(name):
        assert namesakes(0, name) == 0
        set_id = api.post(f"{SETS}/", json={"id": 0, "name": name, "description": None}).json()[
            "id"
        ]
        api.put(f"{SETS}/{set_id}/items", json=[{"conceptId": 7}]).raise_for_status()
        assert api.put(f"{SETS}/{set_id}/annotation", json={"newAnnotation": []}).is_success
        assert api.get(f"{SETS}/{set_id}/annotation").json() == []
        return set_id

    name = "Liver & bile, 100%"
    first = save_new(name)
    assert (namesakes(first, name), namesakes(0, f"{name} ")) == (0, 1)
    for expected in (f"COPY OF {name}", f"COPY OF {name} (1)"):
        assert api.get(f"{SETS}/{first}/copy-name").json() == {"copyName": expected}
        copied = {"sourceConceptSetId": first, "targetConceptSetId": save_new(expected)}
        assert api.post(f"{SETS}/copy-annotations", json=copied).is_success
    assert api.put(f"{SETS}/{first}/version/1/createAsset").json()["name"] == f"COPY OF {name} (2)"
    for version, size in ((1, 0), (2, 1)):
        old = api.get(f"{SETS}/{first}/version/{version}/expression/CONCEPTSET").json()
        assert len(old["items"]) == size


def test_a_save_from_atlas_keeps_what_was_saved_on_the_page(api, saved, snapshot):
    known, other = snapshot.vocabulary.ids[:2].tolist()
    description = "Adults only.\n" * 1_000
    answers = [{"concept_id": other, "accepted": False, "note": "Asked the renal team"}]
    work = {"description": description, "answers": answers}
    content = sets.content_of(snapshot, "Reviewed", [Item(known), Item(7)], description, work)
    content = replace(content, members=[known, 7], vocabulary_version="an earlier one")
    set_id = sets.create_set(saved, content, "author").set_id
    approved, route = sets.approve(saved, set_id, 1, "reviewer"), f"{SETS}/{set_id}"

    opened = api.get(f"{route}/expression").json()["items"]
    items = [{"conceptId": item["concept"]["CONCEPT_ID"]} for item in reversed(opened)]
    for unchanged in (None, "", description, description.replace("\n", " ")):
        api.put(route, json={"name": "Reviewed", "description": unchanged}).raise_for_status()
        api.put(f"{route}/items", json=items).raise_for_status()
    assert sets.load_set(saved, set_id) == approved

    api.put(route, json={"name": "Renamed", "description": "Any age"})
    renamed = sets.load_set(saved, set_id)
    assert (renamed.members, renamed.vocabulary_version) == ([known, 7], "an earlier one")

    api.put(f"{route}/items", json=[*items, {"conceptId": other}])
    latest = sets.load_set(saved, set_id)
    assert latest.items == (Item(7), Item(known), Item(other))
    assert (latest.description, latest.work) == ("Any age", work | {"description": "Any age"})
    assert latest.approved_by is None
    assert approved in sets.approved_sets(saved)
