def test_a_library_set_is_checked_compared_and_listed_as_codes(api, snapshot):
    library = api.get("/v1/library").json()
    assert [each["name"] for each in library] == [each.name for each in snapshot.library]
    assert api.get(f"/v1/library/{len(library)}").status_code == 404
    first = api.get("/v1/library/0").json()
    checked = api.post("/v1/check", json=first).json()
    assert checked["concepts"] == library[0]["concepts"] > 0
    assert checked["records"] == api.get("/v1/library/0/check").json()["records"]

    table = api.post("/v1/codes", params={"format": "csv"}, json=first).content
    [codes] = api.post("/v1/imports", content=table).json()
    compared = api.post("/v1/compare", json={"left": codes, "right": first}).json()
    assert compared["left"]["mapped_codes"] == len(
        api.post("/v1/codes", json=first).json()["codes"]
    )
    assert compared["both"]["total"] > 0


def test_nothing_drifts_within_one_snapshot(api, snapshot):
    report = api.get("/v1/drift").json()
    assert (report["sets"], report["new_snapshot"]) == ([], snapshot.id)
    assert report["checked"] >= len(snapshot.library)
    assert api.get("/v1/drift", params={"since": "../x"}).status_code == 404
