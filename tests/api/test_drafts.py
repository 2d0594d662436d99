"""Drafts over HTTP. What their steps do is tested in `tests/review`."""

import random

import orjson
import pytest
from conceptset.api.patches import Patcher

from conceptset.store.saved.database import open_saved_work
from conceptset.store.saved.tokens import create_token
from tests.servers import app_client


def patched(old, patch):
    return [
        row
        for part in patch
        for row in (old[part[0] : sum(part)] if isinstance(part, list) else [part])
    ]


@pytest.mark.parametrize("seed", range(3))
def test_a_patch_turns_the_old_rows_into_the_new(seed):
    draw, patcher, tag, old = random.Random(seed), Patcher(), None, []
    for _ in range(200):
        new = [row for row in old if draw.random() < 0.9]
        for _ in range(draw.randint(0, 4)):
            new.insert(draw.randint(0, len(new)), {"id": draw.randint(0, 30)})
        tag, [patch] = patcher.patch(draw.choice([tag] * 9 + ["forgotten"]), new)
        assert patched(old, orjson.loads(orjson.dumps(patch))) == new
        old = new


@pytest.mark.parametrize("origin", ["work", "given"])
def test_an_answer_on_a_large_set_sends_only_what_changed(api, snapshot, origin):
    vocabulary = snapshot.vocabulary
    top = int(
        vocabulary.ids[vocabulary.descendants.degrees(vocabulary.rows(vocabulary.ids)).argmax()]
    )
    branch = {"items": [{"concept": {"CONCEPT_ID": top}, "includeDescendants": True}]}
    start = {origin: {"expression": branch} if origin == "work" else branch}
    draft = f"/v1/drafts/{api.post('/v1/drafts', json=start).json()['id']}"
    first = api.get(f"{draft}/view").json()
    leaf = next(line for line in first["lines"][::-1] if line["member"] and not line["below"])
    step = {"kind": "answer", "concept_id": leaf["concept_id"], "accepted": False}
    second = api.post(f"{draft}/steps?since={first['tag']}", json=step).json()
    assert second["concepts"] == first["concepts"] - 1
    assert sum(isinstance(part, dict) for part in second["lines"]) < len(first["lines"]) / 3
    assert patched(first["lines"], second["lines"]) == api.get(f"{draft}/view").json()["lines"]


def test_who_may_do_what_to_anothers_draft(own_store, snapshot):
    saved = open_saved_work(own_store)
    ann, bob, reader = (
        {"Authorization": f"Bearer {create_token(saved, name, name != 'reader')}"}
        for name in ("ann", "bob", "reader")
    )
    origin = {"work": {"seeds": [snapshot.library[0].items[0].concept_id]}}
    step = {"kind": "cut", "cut": "broad"}
    with app_client(own_store, require_token=True) as api:
        draft = f"/v1/drafts/{api.post('/v1/drafts', json=origin, headers=ann).json()['id']}"
        assert api.post(f"{draft}/steps", json=step, headers=reader).status_code == 403
        assert api.post(f"{draft}/steps", json=step, headers=bob).json()["owner"] == "ann"
        assert api.delete(draft, headers=bob).status_code == 403
        history = api.get(f"{draft}/steps", headers=reader).json()
        assert [each["author"] for each in history] == ["ann", "bob"]

        # A reader's trial goes through the same steps, and the server keeps nothing of it.
        trial = {"origin": origin, "step": step}
        tried = api.post("/v1/trials", json=trial, headers=reader).json()
        assert tried["lines"] == api.get(f"{draft}/view", headers=ann).json()["lines"]
        saving = trial | {"entries": tried["entries"], "step": {"kind": "save"}}
        assert api.post("/v1/trials", json=saving, headers=reader).status_code == 403
        assert api.get("/v1/drafts", headers=reader).json() == []
        assert api.delete(draft, headers=ann).status_code == 204


def test_a_draft_is_replaced_whole_unless_it_has_changed_since(api, snapshot):
    first, second = ({"work": {"seeds": [it.items[0].concept_id]}} for it in snapshot.library[:2])
    draft = f"/v1/drafts/{api.post('/v1/drafts', json=first).json()['id']}"
    content = api.get(draft).json()["content"] | second
    for _ in range(2):
        assert api.put(draft, json={"content": content, "base_revision": 1}).json()["revision"] == 2
    assert api.put(draft, json={"content": first, "base_revision": 1}).status_code == 409
    assert api.get(draft).json()["content"]["work"]["seeds"] == second["work"]["seeds"]
