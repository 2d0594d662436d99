"""The builder and the library in a hurried person's hands, on the later `tests.clinic`."""

import json
import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from conceptset.formats.read.atlas import items_from_json
from conceptset.store.saved import sets
from conceptset.store.saved.database import open_file
from conceptset.store.snapshots import Store
from conceptset.vocabulary.expression import Item
from tests.api.page.support import answered, assert_accessible, button, settle, shown_size
from tests.assistant.model import Script
from tests.clinic import ID, LATER_ID, expression

KEPT = "Draft kept"


@pytest.fixture
def draft(clinic, page):
    """The route of a proposal that the page shows."""
    made = clinic.client.post("/v1/drafts", json={"work": {"seeds": [ID["dermal cyst"]]}}).json()
    page.goto(f"{clinic.url}/#/drafts/{made['id']}")
    settle(page)
    return f"/v1/drafts/{made['id']}"


@pytest.fixture
def saved_before(clinic, clinic_store, database):
    """Saves a set as it was in the earlier vocabulary."""

    def save(name, *items):
        old, items = Store(clinic_store).current(), items_from_json(expression(*items))
        with closing(open_file(database)) as saved:
            return sets.create_set(saved, sets.content_of(old, name, items), "ann").set_id

    return save


def work_of(clinic, draft):
    return clinic.client.get(draft).json()["content"]["work"]


def state(page):
    return page.locator("#draft-state")


def pick(page, name):
    page.locator(f"#row-{LATER_ID[name]} .cut").first.click()


def upload(page, **files):
    page.locator("input[type=file]").set_input_files(
        [{"name": name, "mimeType": "", "buffer": text.encode()} for name, text in files.items()]
    )


def test_enter_starts_from_what_was_typed_and_a_click_corrects_its_reading(page, clinic):
    page.goto(clinic.url)
    assert_accessible(page)
    box = page.get_by_role("combobox")
    box.fill("qqqq xxxx")
    box.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("qqqq xxxx")
    box.fill("Dermal cyst, excluding acute")
    box.press("Enter")
    settle(page)
    assert shown_size(page) == 5

    page.get_by_label("What belongs").fill("Excluding recurrent.")
    page.keyboard.press("Enter")
    reading = page.get_by_role("list", name="How your words were read")
    expect(reading).to_contain_text(re.compile(r"recurrent.*ruled out.*1 concept"))
    assert_accessible(page)
    button(page, "Ignore recurrent").click()
    expect(reading).to_contain_text("only mentioned")
    assert shown_size(page) == 5

    page.get_by_label("Add a seed").fill("K00.9, K01.9")
    page.keyboard.press("Enter")
    expect(page.locator(".chip")).to_have_count(2)


def test_every_dropped_file_is_read_and_a_field_settles_an_unknown_list(page, clinic):
    page.goto(clinic.url)
    upload(page, cut="{", mine=json.dumps(expression("dermal cyst+")), ids="987654321\n987654322")
    expect(page.get_by_role("alert")).to_have_count(2)
    expect(page.locator("main")).not_to_contain_text("--")
    expect(page.get_by_label("Code system")).to_have_value("OMOP")
    assert_accessible(page)
    button(page, "Read it so").click()
    expect(button(page, "Open")).to_have_count(2)
    button(page, "Open").last.dblclick()
    settle(page)
    assert shown_size(page) == 6
    assert [it["name"] for it in clinic.client.get("/v1/drafts").json()].count("mine") == 1


def test_typing_and_then_copying_or_saving_at_once_takes_the_text(page, clinic, draft):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_label("What belongs").fill("Excluding acute.")
    expect(state(page)).not_to_have_text(KEPT, use_inner_text=True)
    button(page, "Copy ATLAS JSON").click()
    expect(button(page, "✓ Copied for ATLAS")).to_be_visible()
    copied = items_from_json(json.loads(page.evaluate("navigator.clipboard.readText()")))
    assert [it.concept_id for it in copied if it.excluded] == [ID["acute dermal cyst"]]

    page.get_by_label("What belongs").fill("Excluding acute and chronic.")
    button(page, "Save").dblclick()
    expect(button(page, "✓ Saved")).to_be_visible()
    expect(button(page, "Copy ATLAS JSON")).to_be_visible()
    saved = clinic.client.get(f"{draft}/view").json()["saved"]["latest"]
    assert (saved["version"], saved["size"]) == (1, 4)


def test_keys_and_clicks_act_once_and_on_what_was_seen(page, clinic, draft):
    page.get_by_role("button", name="No:").first.dblclick()
    answered(page, 1)
    page.keyboard.type("run away")
    page.reload()
    answered(page, 1)
    expect(state(page)).to_have_text(KEPT, use_inner_text=True)
    for tab in ("Graph", "History", "Added"):
        page.get_by_role("button", name=tab).click()
        page.keyboard.press("Shift+R")
        page.keyboard.press("Escape")
    button(page, "Hierarchy").click()
    answered(page, 1)
    assert [it["note"] for it in work_of(clinic, draft)["answers"]] == ["run away"]

    page.get_by_role("button", name="Undo: Wrote a note on").click()
    page.reload()
    page.get_by_role("button", name="Redo: Wrote a note on").click()
    expect(page.locator("#last-step")).to_contain_text("Last: Wrote a note")


def test_answers_made_offline_wait_over_other_views_and_closing_asks(page, clinic, draft):
    page.context.set_offline(True)
    for name in ("acute dermal cyst", "chronic dermal cyst"):
        pick(page, name)
        page.keyboard.press("r")
    expect(state(page)).to_contain_text("2 not on the server yet")
    button(page, "Copy ATLAS JSON").click()
    expect(page.get_by_role("alert").filter(has_text="Not copied")).to_be_visible()
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    asked.value.dismiss()
    page.get_by_role("link", name="Library").click()
    page.context.set_offline(False)
    page.go_back()
    expect(state(page)).to_have_text(KEPT, use_inner_text=True)
    assert shown_size(page) == 4 and len(work_of(clinic, draft)["answers"]) == 2


def test_on_a_slow_network_the_last_words_and_every_seed_count(page, clinic):
    held = []
    page.route("**/starts/text*", lambda route: held.append(route))

    def enter(box, *texts):
        for text in texts:
            box.fill(text)
            box.press("Enter")

    def let_through():
        while not held:
            page.wait_for_timeout(20)
        held.pop().continue_()

    page.goto(clinic.url)
    enter(page.get_by_role("combobox"), "Ocular cyst", "Dermal cyst")
    while len(held) < 2:
        page.wait_for_timeout(20)
    held.pop(0).continue_()
    let_through()
    expect(page.get_by_label("Phenotype")).to_have_value("Dermal cyst")

    enter(page.get_by_label("Add a seed"), "K00.9, K01.9", "K02.9, K03.9")
    expect(state(page)).to_have_text("Keeping…")
    button(page, "Save").click()
    let_through()
    let_through()
    expect(button(page, "✓ Saved")).to_be_visible()
    assert len(work_of(clinic, "/v1" + page.url.partition("#")[2])["seeds"]) == 4


def test_two_tabs_lose_no_answer_and_a_conflict_says_what_each_choice_keeps(page, clinic, draft):
    elsewhere = {"kind": "text", "field": "description", "text": "Adults"}
    page.get_by_label("What belongs").fill("Children")
    clinic.client.post(f"{draft}/steps", json=elsewhere)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("“Adults”.*“Children”"))
    button(page, "Use mine; Undo brings that back").click()
    button(page, "Save").click()
    expect(page.get_by_role("link", name="Version 1")).to_be_visible()

    set_id = clinic.client.get(draft).json()["content"]["set_id"]
    theirs = {"name": "Theirs", "expression": expression("nasal ulcer"), "base_version": 1}
    clinic.client.post(f"/v1/sets/{set_id}/versions", json=theirs).raise_for_status()
    page.get_by_role("button", name="No:").first.click()
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("saved version 2")
    assert_accessible(page)
    button(page, "Save as version 3, without their changes").click()
    expect(page.get_by_role("link", name="Version 3")).to_be_visible()


def test_a_chat_windows_replies_become_marked_verdicts_that_undo_takes_back(page, clinic, draft):
    script = Script({"parts": [{"concepts": ["Dermal cyst"]}]}, (), ["Acute dermal cyst"])
    button(page, "Ask AI").click()
    for number in (1, 2):
        expect(page.get_by_text(f"Request {number}:")).to_be_visible()
        data = page.locator("dialog pre").inner_text().strip().partition("message:\n")[2]
        page.get_by_label("Its reply").fill(script.reply(data))
        page.get_by_label("The model").fill("chat-1")
        button(page, "Use this reply").click()
    expect(page.locator(f"#row-{ID['acute dermal cyst']}")).to_contain_text("AI (chat-1) rejected")
    page.get_by_role("button", name="Undo: Took the advice of chat-1").click()
    answered(page, 0)


@pytest.mark.parametrize("size", [(1093, 525), (390, 750)])
def test_the_builder_fits_a_small_laptop_and_a_phone(page, draft, size):
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    page.reload()
    settle(page)
    for control in (page.get_by_label("Name of the set"), button(page, "Save")):
        expect(control).to_be_in_viewport(ratio=1)
        control.click(trial=True)
    assert page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")
    name = page.locator(f"#row-{ID['acute dermal cyst']} .cut").first
    assert name.evaluate("name => name.scrollWidth <= name.clientWidth")


def test_a_saved_set_is_edited_archived_and_compared_as_it_was(page, clinic, saved_before):
    set_id = saved_before("Cysts of the nose", "nasal cyst+")
    page.goto(f"{clinic.url}/#/sets/{set_id}")
    expect(page.locator("#facts")).to_contain_text("6 concepts · 65 concepts in today")
    button(page, "Approve version 1").click()
    expect(page.get_by_text("Version 1 was approved")).to_be_visible()
    button(page, "Archive").click()
    expect(button(page, "Restore")).to_be_visible()
    page.get_by_role("link", name="Library").click()
    page.get_by_label("Filter by name").fill("nose cysts")
    page.get_by_role("link", name="Cysts of the nose").click()
    button(page, "Restore").click()
    expect(button(page, "Archive")).to_be_visible()
    expect(page.get_by_text("Version 1 was approved")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Filter by name")).to_have_value("nose cysts")

    page.go_forward()
    button(page, "Edit").click()
    expect(page.get_by_text("60 joined and 1 dropped since")).to_be_visible()
    button(page, "Save").click()
    page.get_by_role("link", name="Version 2").click()
    button(page, "Compare with 2").click()
    page.reload()
    expect(page.get_by_role("heading", name="Only in version 2: 60 concepts")).to_be_visible()
    expect(page.get_by_text("No longer in the vocabulary")).to_be_visible()


def test_a_finding_and_a_drift_are_repaired_by_one_click(page, clinic, saved_before):
    found, drifted = (saved_before(name, "recurrent nasal ulcer") for name in ("Found", "Drifted"))
    page.goto(f"{clinic.url}/#/sets/{found}")
    page.get_by_role("button", name="Replace").dblclick()
    expect(page.get_by_role("status")).to_contain_text("Saved as version 2: Replace")
    assert_accessible(page)

    page.goto(f"{clinic.url}/#/drift")
    card = page.locator("section").filter(has=button(page, "Drifted"))
    if button(page, "Drifted").get_attribute("aria-expanded") == "false":
        button(page, "Drifted").click()
    assert_accessible(page)
    button(card, "Save 1 repair as version 2").click()
    expect(card.get_by_role("status")).to_contain_text("with 1 concept")
    for set_id in (found, drifted):
        opened = clinic.client.get(f"/v1/sets/{set_id}").json()
        assert opened["about"]["version"] == 2
        assert items_from_json(opened["expression"]) == (Item(LATER_ID["relapsing nasal ulcer"]),)
