from conceptset.formats.library import read_library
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
