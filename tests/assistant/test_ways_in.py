"""The endpoint and the request files, from the command line, Python and HTTP."""

import json
import logging
import re
import threading

import pytest

from conceptset.assistant.endpoint import Endpoint
from conceptset.assistant.settings import AssistantSettings
from conceptset.client import Client
from conceptset.errors import InputError
from conceptset.proposal.query import Query
from tests.assistant.model import NAME, Script, answer_files, completion, model_server
from tests.certificates import SiteAuthority
from tests.clinic import ID
from tests.servers import app_client
from tests.support import invoke

FIELDS = {"name": "Nasal cyst", "seeds": [ID["nasal cyst"]]}
QUERY, DROPPED = Query(**FIELDS), ID["acute nasal cyst"]


def endpoint(**settings):
    return Endpoint(AssistantSettings.load(**settings))


def test_replies_are_cached_and_only_uncached_calls_count(advisor, model):
    site = endpoint(assistant_calls_per_hour=2, assistant_options={"temperature": 0})
    advice = advisor.advise(QUERY, site.for_user("ann"))
    assert (advice.calls, advice.tokens) == (2, 200)
    path, headers, body = model.calls[0]
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {model.key}")
    assert (body["model"], body["temperature"]) == (NAME, 0)

    again = endpoint(assistant_calls_per_hour=2, assistant_options={"temperature": 0})
    assert advisor.advise(QUERY, again.for_user("ann")) == advice
    other = Query(name="Renal cyst")
    assert "your 2 calls" in advisor.advise(other, again.for_user("ann")).notes[0]
    assert len(model.calls) == 2
    assert advisor.advise(other, again.for_user("bob")).verdicts


def test_azure_gets_its_own_path_and_header(advisor, model):
    url = model.url.removesuffix("/v1")
    assert advisor.advise(QUERY, endpoint(assistant_url=url, assistant_api_version="2024-10-21"))
    path, headers, _ = model.calls[0]
    assert path == f"/openai/deployments/{NAME}/chat/completions?api-version=2024-10-21"
    assert headers["api-key"] == model.key


def test_the_sites_own_authority_is_trusted(advisor, model, tmp_path, monkeypatch):
    authority = SiteAuthority(tmp_path, monkeypatch)
    with model_server(authority.tls) as server:
        site = endpoint(assistant_url=server.url)
        assert "does not trust its certificate" in advisor.advise(QUERY, site).notes[0]
        authority.install()
        assert advisor.advise(QUERY, site).verdicts


def test_another_services_key_is_never_sent(advisor, model, monkeypatch):
    monkeypatch.delenv("CONCEPTSET_ASSISTANT_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-another-service")
    advisor.advise(QUERY, endpoint())
    assert "another" not in str(model.calls[0][1])


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((429, {"error": {"message": "slow down, sk-very-secret-key"}}), "status 429"),
        ((401, {"error": {"message": "wrong key sk-very-secret-key"}}), "status 401"),
        ((307, {}, ("Location", "/elsewhere")), "status 307"),
        ((200, b"<html>"), "other than JSON"),
        ((200, {"choices": []}), "no text"),
        ((200, completion('{"parts": []}', "length")), "cut off"),
        ((200, completion("sk-very-secret-key")), "not the JSON"),
    ],
)
def test_a_failure_leaves_a_note_without_the_key_and_is_not_cached(
    advisor, model, caplog, answer, cause
):
    caplog.set_level(logging.DEBUG)
    working, model.answer = model.answer, lambda _body: answer
    advice = advisor.advise(QUERY, endpoint())
    assert cause in advice.notes[0]
    assert not advice.verdicts
    assert model.key not in advice.model_dump_json() + caplog.text
    assert {path for path, *_ in model.calls} == {"/v1/chat/completions"}
    model.answer = working
    assert advisor.advise(QUERY, endpoint()).verdicts


def test_a_late_reply_a_busy_model_and_an_outage_leave_a_note(advisor, model):
    site, done, meanwhile = endpoint(assistant_concurrency=1), threading.Event(), []

    def ask_meanwhile(_body):
        meanwhile.append(advisor.advise(QUERY, site.for_user("bob")))
        return 400, {}

    model.answer = ask_meanwhile
    advisor.advise(QUERY, site)
    assert "busy" in meanwhile[0].notes[0]
    model.answer = lambda _body: (done.wait(60), (400, {}))[1]
    assert "took over 0.2 s" in advisor.advise(QUERY, endpoint(assistant_timeout=0.2)).notes[0]
    done.set()
    model.answer = lambda _body: (200, b"{", ("Transfer-Encoding", "chunked"))
    assert "cannot be reached" in advisor.advise(QUERY, endpoint()).notes[0]


def test_a_batch_runs_concurrently_and_keeps_its_order(clinic_store, model):
    together = threading.Barrier(2, timeout=60)
    model.answer = lambda body: (together.wait(), (200, Script().complete(body)))[1]
    queries = [FIELDS | {"id": number, "description": f"Study {number}"} for number in (1, 2)]
    site = Client(clinic_store)
    proposals = site.propose_all(queries, assist=True)
    assert [(each.id, DROPPED in each.members) for each in proposals] == [(1, False), (2, False)]
    again = site.propose(ID["nasal cyst"], name="Nasal cyst", advice=proposals[0].advice)
    assert again.members == proposals[0].members


def test_it_is_off_until_the_site_sets_it_up(clinic_store):
    with pytest.raises(InputError, match="assistant_url"):
        Client(clinic_store).propose(name="Nasal cyst", assist=True)


def test_the_command_shows_all_that_it_sends(clinic_store, model):
    asked = ["recommend", "--store", clinic_store, ID["nasal cyst"], "--assist", "--show-sent"]
    result = invoke(*asked)
    assert f"the language model {NAME} takes in" in result.out
    sent = [message["content"] for *_, body in model.calls for message in body["messages"]]
    assert len(sent) == 4
    assert all(text in result.err for text in sent)


def test_request_files(clinic_store, tmp_path):
    queries = [FIELDS | {"id": 1}, FIELDS | {"id": 2}, {"id": 3, "name": "Renal ulcer"}]
    batch, folder = tmp_path / "queries.jsonl", tmp_path / "files"
    batch.write_text("\n".join(map(json.dumps, queries)))
    asked = ["recommend", "--store", clinic_store, "--batch", batch, "--assistant-files", folder]
    assert invoke(*asked)[:2] == (10, "")
    written = (folder / "requests.jsonl").read_text()
    assert invoke(*asked).code == 10
    assert (folder / "requests.jsonl").read_text() == written
    kept, refused = map(json.loads, written.splitlines())
    assert (kept["method"], kept["url"]) == ("POST", "/v1/chat/completions")

    (folder / "requests.jsonl").write_text(json.dumps(kept))
    answer_files(folder, Script())
    failures = [
        {"custom_id": each["custom_id"], "response": None, "error": {}} for each in (kept, refused)
    ]
    with (folder / "responses.jsonl").open("a") as file:
        print(*map(json.dumps, failures), '{"custom_id": "cut o', sep="\r\n", file=file)
    assert invoke(*asked)[:2] == (10, "")
    [second] = answer_files(folder, Script())
    assert second["custom_id"] != kept["custom_id"]

    batch.write_text(batch.read_text() + '\n{"id": 4, "seeds": [987654]}\nnonsense')
    result = invoke(*asked)
    one, two, three, four, five = map(json.loads, result.out.splitlines())
    assert (result.code, four["line"], five["line"]) == (2, 4, 5)
    assert DROPPED not in one["members"]
    assert (one["members"], one["advice"]["model"]) == (two["members"], NAME)
    assert three["members"]
    assert "its response is an error" in three["notes"][-1]
    assert not (folder / "requests.jsonl").read_text()


def test_over_http(clinic_store, model, tmp_path):
    with app_client(clinic_store, database=f"sqlite:///{tmp_path / 'saved'}") as client:
        assert client.get("/v1/assistant").json() == {"model": NAME}
        assert DROPPED in client.post("/v1/proposals", json=FIELDS).json()["members"]
        for naming in ({"assist": model.url}, {"assist": True, "assistant_url": model.url}):
            assert client.post("/v1/proposals", json=FIELDS | naming).status_code == 422
        assert not model.calls
        assisted = client.post("/v1/proposals", json=FIELDS | {"assist": True}).json()
        assert DROPPED not in assisted["members"]
        again = client.post("/v1/proposals", json=FIELDS | {"advice": assisted["advice"]})
        assert again.json() == assisted

        asked = {"query": FIELDS, "replies": [], "model": "mine"}
        while text := (found := client.post("/v1/advice", json=asked).json())["request"]:
            asked["replies"].append(Script().reply(text.partition("The user's message:\n")[2]))
        assert found["advice"] == assisted["advice"] | {"model": "mine", "tokens": None}
        assert (len(found["sent"]), len(model.calls)) == (2, 2)


def test_nothing_from_patients_is_sent(snapshot, small_store):
    """Only the user's words, and lines of a number, a mark, a name and a branch's size."""
    vocabulary, script = snapshot.vocabulary, Script({"parts": []})
    row = (snapshot.counts.records * vocabulary.is_standard).argmax()
    Client(small_store).propose(int(vocabulary.ids[row]), assist=script)
    told, *lines = script.seen[1].split("\n")
    assert json.loads(told) == {"seeds": vocabulary.names([row])}
    names = vocabulary.concepts["concept_name"].to_pylist()
    for number, line in enumerate(lines, 1):
        found = re.fullmatch(rf"{number} +[-+~] (?:\.\. )?(.+?)( \[\d+[^\]]*\])?", line)
        assert any(name.endswith(found[1]) for name in names)
    assert lines


def test_evaluate_compares_the_sites_model_with_ours(clinic_store, model, tmp_path, brief_training):
    def recall_the_name(body):
        told = json.loads(body["messages"][-1]["content"].split("\n")[0])
        return 200, Script({"parts": [{"concepts": [told["name"]]}]}, (), ()).complete(body)

    model.answer = recall_the_name
    options = ["--assist", "--assisted-sets", 3, "--out", tmp_path]
    result = invoke("evaluate", "--store", clinic_store, *options)
    report = json.loads((tmp_path / "report.json").read_text())["assistant"]
    assert (report["sets"], report["failed"], report["median_tokens"]) == (3, 0, 200)
    # It takes the newborns that this site's sets leave out: 4 of 6 concepts are right.
    assert report["tasks"]["grow"]["assisted"]["mean"] == pytest.approx(0.8)
    assert f"{NAME} was asked about 3 library sets" in result.out
