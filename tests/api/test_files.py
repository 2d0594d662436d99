from conceptset.formats.files import unzip


def test_every_readable_export_is_imported_again(api, snapshot):
    seed = snapshot.library[0].items[0].concept_id
    [pasted] = api.post("/v1/imports", content=f"{seed}, 987654321").json()
    assert pasted["unknown_ids"] == [987654321]
    for format in {each["format"] for each in api.get("/v1/formats").json()} - {"sql", "capr"}:
        file = api.post("/v1/exports", params={"format": format}, json=pasted | {"name": "a/é"})
        assert "a_%C3%A9." in file.headers["content-disposition"]
        assert 'filename="a__.' in file.headers["content-disposition"]
        [again] = api.post("/v1/imports", content=file.content).json()
        assert pasted["expression"]["items"][0] in again["expression"]["items"]


def test_an_import_opens_no_path_and_no_url(server, tmp_path):
    (path := tmp_path / "ids.txt").write_text("987654321")
    for place in (str(path), f"{server.url}/WebAPI"):
        for content in (place, ""):
            reply = server.client.post("/v1/imports", params={"filename": place}, content=content)
            assert reply.status_code == 422


def test_options_settle_an_import(api):
    table = "ward,a_concept_id,b_concept_id\nEast,987654321,987654322"
    assert "`column`" in api.post("/v1/imports", content=table).text
    options = {"column": "b_concept_id", "code_system": "OMOP", "sets_by": "ward"}
    [found] = api.post("/v1/imports", params=options, content=table).json()
    assert (found["name"], found["unknown_ids"]) == ("East", [987654322])


def test_a_file_past_a_limit_is_refused(api):
    assert api.post("/v1/imports", content=b"[" * 5_000 + b"]" * 5_000).status_code == 413


def test_a_saved_sets_workbook_has_its_notes_and_its_approval(api, snapshot):
    seed = snapshot.library[0].items[0].concept_id
    work = {"answers": [{"concept_id": seed, "accepted": True, "note": "The core"}]}
    expression = {"items": [{"concept": {"CONCEPT_ID": seed}}]}
    new = {"name": "Noted", "description": "In adults", "expression": expression, "work": work}
    path = f"/v1/sets/{api.post('/v1/sets', json=new).json()['set_id']}"
    assert api.put(f"{path}/versions/1/approval").is_success
    file = api.post("/v1/exports?format=xlsx", json=api.get(path).json())
    texts = unzip(file.content, "x")["xl/sharedStrings.xml"]
    assert all(each in texts for each in (b"The core", b"In adults", b"Approved by"))
