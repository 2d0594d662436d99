"""The real Atlas3 in Chromium, and the proxy recipe in nginx, against a running server."""

import json
import re
import socket
from importlib.metadata import distribution
from pathlib import Path

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect
from pydantic import SecretStr

from conceptset.proposal.proposer import Proposer
from conceptset.store.saved.database import open_saved_work
from conceptset.store.saved.tokens import create_token
from tests.docs.pages import PAGES
from tests.nginx import nginx
from tests.servers import serve, wait_for

RECIPE = Path(__file__).parents[3] / "docker" / "nginx" / "conceptset.conf"
RECOMMENDED = "/WebAPI/vocabulary/SITE_CDM/lookup/recommended"
ELSEWHERE_ONLY = 7
ATLAS_SETTINGS = json.loads(PAGES["atlas.md"].samples("json")[0]) | {"api": {"url": "./WebAPI"}}


@pytest.fixture(scope="module")
def service(small_store, tmp_path_factory):
    """A running server, and a token that may write to it."""
    database = f"sqlite:///{tmp_path_factory.mktemp('atlas') / 'saved.sqlite'}"
    token = create_token(open_saved_work(small_store, SecretStr(database)), "atlas", may_write=True)
    with serve(small_store, env={"CONCEPTSET_DATABASE": database}) as server:
        yield server, f"Bearer {token}"


@pytest.fixture(scope="module")
def seed(snapshot):
    """A small branch with source codes, and its recommendations, the first of which has records."""
    vocabulary, proposer = snapshot.vocabulary, Proposer(snapshot)
    sizes = np.diff(vocabulary.descendants.starts)
    for row in np.flatnonzero(
        (sizes > 1) & (sizes < 8) & (np.diff(vocabulary.mapped_from.starts) > 1)
    ):
        companions = proposer.recommend(np.array([row]))
        if companions and snapshot.counts.descendant_records[companions[0][0]]:
            return row, companions
    raise AssertionError("no concept of the tiny site has recorded recommendations")


def test_atlas3_searches_opens_a_set_takes_a_recommendation_and_saves(
    service, snapshot, seed, page, tmp_path
):
    (server, token), vocabulary = service, snapshot.vocabulary
    row, ((companion, _), *_) = seed
    seed_id, companion_id = vocabulary.ids[[row, companion]].tolist()
    created = server.client.post(
        "/WebAPI/conceptset", json={"name": "Draft", "description": "Adults"}
    ).json()
    saved = f"/WebAPI/conceptset/{created['id']}"
    server.client.put(
        f"{saved}/items",
        json=[{"conceptId": seed_id, "includeDescendants": 1}, {"conceptId": ELSEWHERE_ONLY}],
    )

    def shown(concept_id):
        return page.get_by_role("row", name=re.compile(rf"\b{concept_id}\b"))

    def open_tab(name):
        page.get_by_role("tab", name=name).last.click()

    site = f"""
        root {distribution("duckcdm").locate_file("duckcdm/webapi/static/atlas")};
        location /config-local.json {{ return 200 '{json.dumps(ATLAS_SETTINGS)}'; }}
        location /WebAPI/ {{ proxy_pass {server.url}; proxy_set_header Authorization "{token}"; }}
    """
    with nginx(tmp_path, site) as url:
        page.route(lambda address: not address.startswith(url), lambda route: route.abort())
        page.goto(f"{url}/#/concepts")
        page.get_by_role("button", name="Accept").click()

        open_tab("Search")
        page.get_by_placeholder("Type your search here").fill(vocabulary.names([row])[0])
        page.keyboard.press("Enter")
        shown(seed_id).wait_for()

        open_tab("Concept Sets")
        page.get_by_role("cell", name="Draft").click()
        below = vocabulary.descendants.of(row)
        open_tab(f"Included {vocabulary.is_valid[below].sum()}")
        shown(vocabulary.ids[below[below != row][0]]).wait_for()

        open_tab("Source Codes")
        sources = vocabulary.mapped_from.of(row)
        shown(vocabulary.ids[sources[sources != row][0]]).wait_for()

        open_tab("Recommend")
        records = f"{snapshot.counts.descendant_records[companion]:,}"
        cell = shown(companion_id).get_by_role("cell", name=records, exact=True)
        expect(cell.first).to_be_visible(timeout=30_000)
        shown(companion_id).get_by_role("checkbox").check()
        page.get_by_role("button", name="Add To Concept Set").click()
        with page.expect_response(f"**{saved}/items"):
            page.get_by_role("button", name="Save").click()

    items = server.client.get(f"{saved}/items").json()
    assert [item["conceptId"] for item in items] == [seed_id, ELSEWHERE_ONLY, companion_id]
    assert server.client.get(saved).json()["description"] == "Adults"


def recipe(folder, address, authorization):
    text = RECIPE.read_text().replace("http://127.0.0.1:8000", address)
    (folder / "conceptset.conf").write_text(text)
    header = f'proxy_set_header Authorization "{authorization}";'
    (folder / "conceptset-token.conf").write_text(header)
    return nginx(folder, 'location /WebAPI/ { return 200 "the site"; } include conceptset.conf;')


def test_the_recipe_sends_us_only_recommendations(service, snapshot, seed, tmp_path):
    ids, (row, companions) = snapshot.vocabulary.ids, seed
    login = {"Authorization": "Bearer the-sites-own"}
    with (
        recipe(tmp_path, service[0].url, service[1]) as url,
        httpx.Client(base_url=url, headers=login, trust_env=False) as atlas,
    ):
        found = atlas.post(RECOMMENDED, json=[int(ids[row])]).json()
        assert atlas.post(RECOMMENDED, json=list(range(10**8, 10**8 + 200_000))).json() == []
        assert atlas.post(RECOMMENDED.replace("recommended", "mapped"), json=[]).text == "the site"
        assert atlas.get(RECOMMENDED).status_code == 403
    assert [(concept["CONCEPT_ID"], *concept["RELATIONSHIPS"]) for concept in found] == [
        (ids[other], label) for other, label in companions
    ]


def test_a_proxy_without_a_token_is_refused_and_signs_nobody_out(service, tmp_path):
    with recipe(tmp_path, service[0].url, "") as url:
        assert httpx.post(url + RECOMMENDED, json=[], trust_env=False).status_code == 501
    assert wait_for(lambda: " 401" in service[0].log.read_text())


def test_a_stopped_server_is_shown_as_not_available(tmp_path):
    atlas = {"Origin": "https://atlas.example"}
    with socket.socket() as stopped:
        stopped.bind(("127.0.0.1", 0))
        with recipe(tmp_path, f"http://127.0.0.1:{stopped.getsockname()[1]}", "") as url:
            reply = httpx.post(url + RECOMMENDED, json=[], headers=atlas, trust_env=False)
    assert reply.status_code == 501
    assert "conceptset" in reply.json()["message"]
    assert reply.headers["access-control-allow-origin"] == atlas["Origin"]
