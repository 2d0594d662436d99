from base64 import b64encode
from dataclasses import replace

from tests.studies import as_csv, invent_study

PROJECTS = "/v1/variables/projects"
NEW = invent_study("b", seed=1)


def upload(data):
    return {"filename": "study.csv", "content": b64encode(data).decode()}


def test_a_project_from_upload_to_export(api):
    new = {"name": "Hands", "dictionary": upload(as_csv([replace(e, label="") for e in NEW]))}
    started = api.post(PROJECTS, json=new | {"labelled": upload(as_csv(invent_study("a")))}).json()
    project, asked = f"{PROJECTS}/{started['id']}", started["question"]["variable_id"]
    assert api.post(PROJECTS, json=new).status_code == 409

    state = api.post(f"{project}/answers", json={"variable_id": asked, "class": "=Tea"}).json()
    assert state["question"]["variable_id"] != asked
    assert {"class": "=Tea", "answered": 1, "predicted": 0} in state["progress"]
    assert {"id": started["id"], "name": "Hands", "variables": 32, "answered": 1} in api.get(
        PROJECTS
    ).json()
    assert f"{asked},'=Tea,1.0,yes" in api.get(f"{project}/export").text

    (step,) = state["undoable"]
    assert step["name"] == f"answering “=Tea” for {started['question']['name']}"
    undone = api.delete(f"{project}/answers/last").json()
    assert undone == started | {"revision": 2, "redoable": [step]}
    assert api.delete(f"{project}/answers/last").status_code == 404
    page = api.get(f"{project}/mapping", params={"offset": 30}).json()
    assert [row["class"] for row in page["rows"]] == [example.label for example in NEW[30:]]
    rename = {"kind": "rename", "old": "Grip", "new": "Strength", "key": "once"}
    assert [api.post(f"{project}/steps", json=rename).json()["revision"] for _ in "12"] == [3, 3]
    listed = api.get(f"{project}/rows", params={"class": "Strength", "q": "handgrip"}).json()
    assert listed["rows"] == [n for n, e in enumerate(NEW) if "handgrip" in e.variable.description]
    assert api.get(f"{project}/new-classes").json() == []
    assert api.get(f"{project}/concepts", params={"class": "?"}).json() == []

    unknown = {"variable_id": "nobody", "class": None}
    assert api.post(f"{project}/answers", json=unknown).status_code == 404
    assert api.delete(project).status_code == 204
    assert api.get(project).status_code == 404


def test_a_bad_dictionary_makes_no_project(api):
    refused = api.post(PROJECTS, json={"name": "Bad", "dictionary": upload(b"a,b\n1,2\n")})
    assert refused.status_code == 422 and "study.csv" in refused.json()["detail"]
    assert "Bad" not in [project["name"] for project in api.get(PROJECTS).json()]
