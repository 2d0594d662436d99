"""The page in Chromium, against a running server."""

import io
import json
import re

import numpy as np
import openpyxl
import pytest
from playwright.sync_api import expect

from conceptset.evaluation.report_output import save_report
from conceptset.formats.read.atlas import items_from_json
from conceptset.store.saved.database import open_saved_work
from conceptset.store.saved.tokens import create_token
from conceptset.vocabulary.expression import resolve
from tests.api.issuer import MockIssuer
from tests.api.page.support import MARKUP, answered, assert_accessible, button, settle, shown_size
from tests.servers import serve


@pytest.fixture(scope="module")
def seed(api, snapshot):
    return api.get(f"/v1/concepts/{snapshot.library[0].items[0].concept_id}").json()["concept"]


@pytest.fixture
def draft_address(server, seed):
    content = {"name": "Draft", "work": {"seeds": [seed["concept_id"]]}}
    return f"{server.url}/#/drafts/{server.client.post('/v1/drafts', json=content).json()['id']}"


def move_to_a_member(page):
    for _ in range(20):
        page.get_by_role("tree").press("ArrowDown")
        if page.get_by_role("treeitem", selected=True).get_by_label("In the set").count():
            return
    pytest.fail("no descendant of the seed is in the set")


def start_from(page, url, seed):
    page.goto(url)
    page.get_by_role("combobox").fill(seed["name"])
    page.get_by_role("option").filter(has=page.get_by_text(seed["name"], exact=True)).first.click()
    settle(page)


def test_from_a_disease_to_an_export_of_what_the_page_showed(page, server, snapshot, seed):
    start_from(page, server.url, seed)
    at_first = shown_size(page)
    move_to_a_member(page)
    page.keyboard.press("Shift+R")
    answered(page, 1)
    assert shown_size(page) < at_first
    expect(page.get_by_role("status")).to_contain_text("dropped")
    page.keyboard.press("u")
    answered(page, 0)
    assert shown_size(page) == at_first

    page.keyboard.press("y")
    answered(page, 1)
    page.keyboard.press("n")
    answered(page, 2)
    page.get_by_role("slider").press("ArrowRight")
    settle(page)
    assert_accessible(page)

    button(page, "Download ▾").click()
    with page.expect_download() as download:
        button(page, "ATLAS JSON").click()
    exported = items_from_json(json.loads(download.value.path().read_bytes()))
    members = snapshot.vocabulary.ids[resolve(snapshot.vocabulary, exported)].tolist()
    assert len(members) == shown_size(page)
    button(page, "Download ▾").click()
    with page.expect_download() as download:
        button(page, "Excel workbook").click()
    workbook = openpyxl.load_workbook(io.BytesIO(download.value.path().read_bytes()))
    assert [row[2] for row in workbook["Decisions"].values][1:] == ["Include", "Exclude"]

    # A filter lists rows unfolded, and a tall window holds them all at once.
    page.set_viewport_size({"width": 1366, "height": 28 * 1000})
    shown = set()
    for vowel in "aeiou":
        page.get_by_label("Filter by name or id").fill(vowel)
        rows = page.locator("[role=treeitem]:has(.mark.in, .mark.added)")
        shown |= set(rows.evaluate_all("rows => rows.map(row => Number(row.id.slice(4)))"))
    assert shown == set(members)

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    button(page, "Copy ATLAS JSON").click()
    expect(button(page, "✓ Copied for ATLAS")).to_be_visible()
    copied = items_from_json(json.loads(page.evaluate("navigator.clipboard.readText()")))
    assert set(copied) == set(exported)


def test_versions_are_compared_and_approved_and_text_stays_text(page, draft_address):
    page.goto(draft_address)
    settle(page)
    page.get_by_label("Name of the set").fill(MARKUP)
    button(page, "Save").click()
    expect(button(page, "✓ Saved")).to_be_visible()
    page.reload()
    expect(button(page, "✓ Saved")).to_be_visible()
    move_to_a_member(page)
    page.get_by_label("Note").fill(MARKUP)
    button(page, "Reject branch").click()
    answered(page, 1)
    button(page, "Graph").click()
    expect(page.get_by_label("Expansion graph")).to_contain_text("left out")
    assert_accessible(page)
    button(page, "Save").click()

    page.get_by_role("link", name="Version 2").click()
    button(page, "Compare with 2").click()
    expect(page.get_by_role("heading", name=re.compile("Only in version 1: [1-9]"))).to_be_visible()
    button(page, "Approve version 2").click()
    expect(page.get_by_text("Version 2 was approved")).to_be_visible()
    expect(page.get_by_text(MARKUP, exact=True)).to_have_count(2)
    assert_accessible(page)

    page.get_by_role("link", name="Library").click()
    expect(page.get_by_role("row").filter(has_text=MARKUP)).to_contain_text("approved")
    assert page.locator("main img, main b").count() == 0
    assert_accessible(page)


def test_a_token_signs_in_and_a_restart_loses_no_answer(page, own_store, seed):
    saved = open_saved_work(own_store)
    writer, reader = create_token(saved, "writer", True), create_token(saved, "reader", False)
    closed = {"CONCEPTSET_REQUIRE_TOKEN": "true"}

    def sign_in(page, token):
        page.goto(first.url)
        page.get_by_label("Access token").fill(token)
        button(page, "Sign in").click()
        expect(page.get_by_role("combobox")).to_be_visible()

    with serve(own_store, env=closed) as first:
        sign_in(page, writer)
        start_from(page, first.url, seed)
        page.keyboard.press("y")
        answered(page, 1)
    assert first.process.returncode == 0
    page.keyboard.press("n")
    expect(page.locator("#draft-state")).to_contain_text("retrying")
    address = page.url
    page.once("dialog", lambda dialog: dialog.accept())
    page.goto("about:blank")

    with serve(own_store, "--port", first.client.base_url.port, env=closed):
        page.goto(address)
        answered(page, 2)
        expect(page.locator("#draft-state")).to_have_text("Draft kept", use_inner_text=True)
        colleague = page.context.new_page()
        sign_in(colleague, reader)
        colleague.goto(address)
        answered(colleague, 2)
        expect(button(colleague, "Save")).to_have_count(0)
        button(colleague, "Work on a copy").click()
        expect(colleague.locator("#draft-state")).to_contain_text("kept in this tab")
        settle(colleague)
        colleague.keyboard.press("y")
        answered(colleague, 3)

        # A second set replaces nothing, and signing out leaves nothing for the next person.
        start_from(colleague, first.url, seed)
        colleague.get_by_role("link", name="Build").click()
        expect(colleague.get_by_text("only in this tab")).to_have_count(2)
        colleague.once("dialog", lambda dialog: dialog.accept())
        button(colleague, "Sign out").click()
        expect(colleague.get_by_role("heading", name="Sign in")).to_be_visible()
        assert colleague.evaluate("sessionStorage.length") == 0


def test_a_person_signs_in_at_the_issuer_and_stays_signed_in(page, own_store):
    settings = {
        "REQUIRE_TOKEN": "true",
        "OIDC_AUDIENCE": "conceptset",
        "OIDC_CLIENT_ID": "the-page",
    }
    with MockIssuer() as issuer:
        settings["OIDC_ISSUER"] = issuer.url
        env = {f"CONCEPTSET_{name}": value for name, value in settings.items()}
        with serve(own_store, env=env) as server:
            issuer.admits = False
            page.goto(f"{server.url}/#/status")
            button(page, "Sign in with your organisation").click()
            expect(page.get_by_role("alert")).to_contain_text("access_denied")
            assert_accessible(page)

            issuer.admits = True
            page.goto(f"{server.url}/#/status")
            button(page, "Sign in with your organisation").click()
            expect(page.get_by_role("heading", name="Status")).to_be_visible()
            expect(page).to_have_url(f"{server.url}/#/status")
            expect(page.get_by_role("banner")).to_contain_text("editor")
            expect(page.get_by_role("banner")).not_to_contain_text("read only")

            page.evaluate("() => { const now = Date.now; Date.now = () => now() + 600_000 }")
            page.get_by_role("link", name="Library").click()
            expect(page.get_by_text("Nothing is saved yet")).to_be_visible()
            expect(page.get_by_role("table")).to_be_visible()
            assert issuer.renewals == 1

            button(page, "Sign out").click()
            expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_draft_with_answers_is_discarded_only_after_asking(page, server, seed):
    answers = [{"concept_id": seed["concept_id"], "accepted": True}]
    content = {"name": "Abandoned", "work": {"seeds": [seed["concept_id"]], "answers": answers}}
    address = f"/v1/drafts/{server.client.post('/v1/drafts', json=content).json()['id']}"
    page.goto(server.url)
    expect(page.get_by_role("listitem").first).to_contain_text("unsaved changes")
    page.once("dialog", lambda dialog: dialog.dismiss())
    button(page, "Discard Abandoned").click()
    assert server.client.get(address).is_success
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Discard Abandoned").click()
    expect(page.get_by_role("link", name="Abandoned")).to_have_count(0)
    assert server.client.get(address).status_code == 404


def test_many_notes_leave_room_for_the_proposal(page, server, snapshot):
    vocabulary = snapshot.vocabulary
    codes = np.flatnonzero(~vocabulary.is_standard & (np.diff(vocabulary.maps_to.starts) > 0))

    def add_notes(route):
        route.fulfill(json=route.fetch().json() | {"notes": [f"Note {n}." for n in range(40)]})

    page.route("**/view", add_notes)
    page.goto(server.url)
    page.get_by_label("Or paste codes").fill(" ".join(map(str, vocabulary.ids[codes[:2]])))
    button(page, "Start from this").click()
    expect(page.get_by_label("Name of the set")).to_have_value(re.compile(" and 1 more$"))
    expect(page.get_by_role("treeitem").nth(8)).to_be_in_viewport()
    page.get_by_text("39 more notes").click()
    expect(page.get_by_text("Note 0.")).to_be_visible()


def test_only_the_rows_in_view_of_twenty_thousand_are_drawn(page, draft_address):
    def lengthen(route):
        outline = route.fetch().json()
        outline["lines"] += [outline["lines"][-1] | {"concept_id": n} for n in range(20_000)]
        route.fulfill(json=outline)

    page.route("**/view", lengthen)
    page.goto(draft_address)
    page.get_by_role("tree").press("End")
    expect(page.locator("#row-19999")).to_be_in_viewport()
    assert page.get_by_role("treeitem").count() < 100


def test_status_and_the_api_documentation_work_offline(page, server, snapshot):
    page.goto(f"{server.url}/#/status")
    expect(page.get_by_text(snapshot.id)).to_be_visible()
    assert_accessible(page)

    page.goto(f"{server.url}/docs")
    page.get_by_text("/v1/proposals", exact=True).click()
    expect(button(page, "Try it out")).to_be_visible()


def test_status_shows_the_evaluation_report(page, own_store, snapshot):
    evaluation = {
        "snapshot": snapshot.id,
        "created_at": "2026-01-01T00:00:00+00:00",
        "vocabulary_version": snapshot.vocabulary.version,
        "seed": 0,
        "missing_evidence": [],
        "proposals": {"skipped": MARKUP},
    }
    (own_store / "evaluation").mkdir(exist_ok=True)
    save_report(evaluation, own_store / "evaluation")
    with serve(own_store) as server:
        page.goto(f"{server.url}/#/status")
        expect(page.get_by_text(f"Not run. {MARKUP}")).to_be_visible()
        expect(page.get_by_text("on this snapshot")).to_be_visible()
        assert_accessible(page)
