from types import SimpleNamespace

import pytest
from conceptset.api.dependencies import served_for
from conceptset.api.responses import download
from fastapi import FastAPI, Request

from conceptset.proposal.proposer import Proposer
from conceptset.proposal.query import Proposal, Query
from tests.servers import wait_for


@pytest.fixture(scope="module")
def seed(snapshot):
    return snapshot.library[0].items[0].concept_id


def test_a_proposal_is_the_same_as_in_python(api, snapshot, seed):
    query = Query(id="q", seeds=[seed])
    reply = api.post("/v1/proposals", json=query.model_dump())
    assert Proposal.model_validate_json(reply.content) == Proposer(snapshot).propose(query)


def test_an_unknown_seed_is_named(api):
    reply = api.post("/v1/proposals", json={"seeds": [987654321987]})
    assert reply.is_client_error
    assert "987654321987" in reply.json()["detail"]


def test_a_concept_is_found_by_name_and_is_its_childrens_parent(api, seed):
    detail = api.get(f"/v1/concepts/{seed}").json()
    assert (
        detail["concept"] in api.get("/v1/concepts", params={"q": detail["concept"]["name"]}).json()
    )
    child = api.get(f"/v1/concepts/{detail['children']['concepts'][0]['concept_id']}").json()
    assert detail["concept"] in child["parents"]["concepts"]
    assert api.get("/v1/concepts/987654321987").status_code == 404


def test_status_and_metrics_tell_what_is_served(api, snapshot):
    assert api.get("/v1/status").json()["snapshot"] == snapshot.id
    metrics = api.get("/metrics").text
    assert "conceptset_snapshot_age_seconds " in metrics
    assert 'conceptset_last_refresh_timestamp_seconds{outcome="promoted"}' in metrics


def test_the_log_leaves_out_what_users_type(server):
    server.client.get("/v1/concepts", params={"q": "something private"})
    server.client.get("/v1/status")
    wait_for(lambda: "GET /v1/concepts 200" in server.log.read_text(), 5)
    assert "private" not in server.log.read_text()


def test_a_request_keeps_its_snapshot_across_a_swap():
    app = FastAPI()
    app.state.live = SimpleNamespace(served="old")
    request = Request({"type": "http", "app": app})
    assert served_for(request) == "old"
    app.state.live.served = "new"
    assert served_for(request) == "old"


def test_a_sets_name_gives_a_download_no_path_and_no_header():
    disposition = download(b"", '../é"\r\n.csv', "text/csv").headers["content-disposition"]
    assert disposition == "attachment; filename=\".._____.csv\"; filename*=UTF-8''.._%C3%A9___.csv"


def test_a_set_is_saved_approved_and_never_overwritten(api, seed):
    item = {"concept": {"CONCEPT_ID": seed}, "includeDescendants": True}
    new = {"name": "Mine", "expression": {"items": [item]}, "work": {"seeds": [seed]}}
    created = api.post("/v1/sets", json=new).json()
    address = f"/v1/sets/{created['set_id']}"
    assert api.put(f"{address}/versions/1/approval").json()["approved_by"] == created["saved_by"]

    emptied = {"name": "Mine", "expression": {"items": []}, "base_version": 1}
    assert api.post(f"{address}/versions", json=emptied).json()["size"] == 0
    assert api.post(f"{address}/versions", json=emptied).status_code == 409
    first = api.get(address, params={"version": 1}).json()
    assert first["about"]["size"] > 1
    assert first["expression"]["items"][0]["concept"]["CONCEPT_ID"] == seed
    assert first["work"]["seeds"] == [seed]
    assert [found["version"] for found in api.get(f"{address}/versions").json()] == [2, 1]
