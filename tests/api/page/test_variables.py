"""The variables view in Chromium, against a running server."""

import base64
import re
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from conceptset.store.saved.database import open_file
from conceptset.store.saved.tokens import create_token
from tests.api.page.support import MARKUP, assert_accessible, button

TOPICS = {"Height": "standing height in cm", "Smoking": "cigarettes smoked a day"}
VISITS = [(name, text, visit) for name, text in TOPICS.items() for visit in "ABCD"]
ROWS = [f"{name}{visit},{text} at visit {visit}" for name, text, visit in VISITS]


def dictionary(rows):
    return "\n".join(["variable_id,description", *rows]).encode()


def type_cells(page, text):
    for part in re.split("(\t)", text):
        page.keyboard.press("Tab") if part == "\t" else page.keyboard.type(part)


@pytest.fixture
def start(page, server):
    """Opens a new project, and gives a function that reads its answers from the server."""

    def upload(data):
        return {"filename": "study.csv", "content": base64.b64encode(data).decode()}

    def opened(part, rows=ROWS, classes=("Diabetes", "Height", "Urate")):
        new = {"name": uuid4().hex, "dictionary": upload(dictionary(rows))}
        if classes:
            new["classes"] = upload("\n".join(["class", *classes]).encode())
        project = server.client.post("/v1/variables/projects", json=new).json()["id"]
        page.goto(f"{server.url}/#/variables/{project}?part={part}")

        def answers():
            expect(page.locator("#mapping-state")).to_have_text("All kept")
            address = f"/v1/variables/projects/{project}/mapping?status=answered"
            return {r["variable_id"]: r["class"] for r in server.client.get(address).json()["rows"]}

        return answers

    return opened


def test_a_round_of_variable_mapping_by_keyboard(page, server):
    page.goto(f"{server.url}/#/variables")
    page.get_by_label("Data dictionary").set_input_files(
        {"name": "study.csv", "mimeType": "text/csv", "buffer": dictionary(ROWS)}
    )
    assert_accessible(page)
    button(page, "Start").dblclick()
    expect(page.get_by_text("“description” as the description")).to_be_visible()

    for done in range(4):
        expect(page.get_by_text(f"{done} answered of 8 variables")).to_be_visible()
        expect(page.locator(".mapping-question")).to_have_attribute("aria-busy", "false")
        truth = next(name for name in TOPICS if name in page.locator("#variable").inner_text())
        suggested = page.locator(".option").filter(has_text=truth)
        if suggested.count():
            page.keyboard.press(suggested.locator("kbd").inner_text())
        else:
            page.keyboard.type(f"/{truth}\n")
            expect(page.get_by_role("option", selected=True)).to_contain_text("Start the class")
            page.keyboard.press("Enter")
    expect(page.get_by_text("4 answered of 8 variables")).to_be_visible()
    page.reload()
    expect(page.get_by_role("button", name=f"Undo answering “{truth}”")).to_be_visible()
    page.keyboard.press("u")
    expect(page.get_by_text("3 answered of 8 variables")).to_be_visible()
    expect(page.get_by_role("status")).to_contain_text(f"Undid answering “{truth}”")
    assert_accessible(page)

    button(page, "Export ▾").click()
    with page.expect_download() as download:
        button(page, "CSV").click()
    lines = download.value.path().read_text("utf-8-sig").splitlines()[1:]
    assert sorted(line.split(",")[:2] for line in lines) == [[n + v, n] for n, _, v in VISITS]

    page.locator(".option").first.dblclick()
    expect(page.locator(".mapping-question")).to_have_attribute("aria-busy", "false")
    page.keyboard.press("s")
    expect(button(page, "1 skipped variable")).to_be_visible()
    expect(page.get_by_text("4 answered of 8 variables")).to_be_visible()


def test_typing_down_the_table_makes_corrections_and_nothing_else(page, start):
    answers = start("table")
    page.get_by_label("Class of HeightA").click()
    type_cells(page, "diab\tur")
    # The answer changes this row's prediction, which must leave the typing alone.
    expect(page.get_by_text("1 answered of 8 variables")).to_be_visible()
    type_cells(page, "ate\tPipes u1\t")
    expect(button(page, "1 typed, not kept")).to_be_visible()
    expect(page.get_by_text("2 answered of 8 variables")).to_be_visible()
    page.reload()
    button(page, "Start class HeightC").click()
    assert answers() == {"HeightA": "Diabetes", "HeightB": "Urate", "HeightC": "Pipes u1"}


def test_a_correction_waits_offline_and_a_refusal_stands_at_its_cell(page, start):
    answers = start("table")
    page.get_by_label("Class of SmokingC").click()
    page.route("**/steps", lambda route: route.abort())
    type_cells(page, "diab\tur\n")
    expect(page.get_by_text("not kept yet")).to_have_count(2)
    expect(page.locator("#mapping-state")).to_contain_text("2 not on the server yet")
    button(page, "Export ▾").click()
    button(page, "CSV").click()
    page.route("**/steps", lambda route: route.fulfill(status=422, json={"detail": "No."}), times=1)
    expect(page.get_by_role("row").filter(has_text="SmokingC")).to_contain_text("No.")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    page.unroute("**/steps")
    with page.expect_download() as download:
        button(page, "Go on without that change").click()
    assert "SmokingD,Urate,1.0,yes" in download.value.path().read_text()
    assert answers() == {"SmokingD": "Urate"}


def test_many_rows_are_found_and_answered_in_one_step_on_a_small_screen(page, start):
    page.set_viewport_size({"width": 1093, "height": 525})
    answers = start("table", [*ROWS, *(f"u{n},{MARKUP} uric acid {n}" for n in range(60))])
    page.get_by_label("Search the variables").fill("acid uric")
    page.get_by_label("Filter by status").select_option("unanswered")
    button(page, "Variable").click()
    button(page, "Next page").click()
    page.reload()
    expect(page.get_by_text("51\u201360 of 60")).to_be_in_viewport()
    page.get_by_label("Select this page").check()
    assert_accessible(page)
    button(page, "Select all 60").click()
    page.get_by_label("Class of the selected").fill("ura")
    page.keyboard.press("Enter")
    assert answers() == {f"u{n}": "Urate" for n in range(60)}
    expect(page.get_by_label("Class of u9")).to_have_value("Urate")
    assert page.locator("main img, main b").count() == 0
    button(page, "Undo answering “Urate” for 60 variables").click()
    expect(page.get_by_role("status")).to_contain_text("Undid")
    button(page, "Confirm u9").dblclick()
    assert list(answers()) == ["u9"]


def test_an_unknown_confidence_is_shown_so_and_not_confirmed_with_the_sure(page, start):
    answers = start("table", ["a,Height", "b,Cups of tea"])
    unknown = page.get_by_role("row").filter(has=page.get_by_role("cell", name="unknown"))
    expect(unknown).to_contain_text("Cups of tea")
    page.get_by_label("Filter by confidence").select_option(label="Under 50% or unknown")
    expect(page.locator("tbody .by-name")).to_have_text(["b"])
    page.get_by_label("Filter by confidence").select_option(label="90% or more")
    expect(page.locator("tbody .by-name")).to_have_text(["a"])
    page.get_by_label("Select this page").check()
    page.get_by_role("group", name="The selected variables").get_by_text("Confirm").click()
    assert answers() == {"a": "Height"}


def test_a_contradiction_is_settled_by_one_click(page, start):
    answers = start("table", ["a,Sugar", "b,SUGAR", "c,Tall"])
    page.get_by_label("Class of a").click()
    type_cells(page, "diab\tur\n")
    button(page, "Questions").click()
    page.locator(".mapping-contradictions").get_by_role("button", name="Diabetes").click()
    assert answers() == {"a": "Diabetes", "b": "Diabetes"}
    expect(page.get_by_text("Contradictions")).to_have_count(0)


def test_a_suggested_group_starts_a_class_which_is_renamed_merged_and_deleted(page, start):
    rows = [f"v{n},cigarettes smoked a day {n}" for n in range(3)]
    answers = start("classes", rows, ["Height"])
    page.on("dialog", lambda dialog: dialog.accept())
    button(page, "Suggest classes").click()
    expect(page.get_by_label("Name of the new class")).to_have_value(re.compile("smoked", re.I))
    assert_accessible(page)
    page.get_by_label("Name of the new class").fill("Smoking")
    button(page, "Start this class").dblclick()
    assert list(answers().values()) == ["Smoking"] * 3

    button(page, "Rename Smoking").click()
    page.keyboard.type("Pipes & cigars\n")
    link = page.get_by_role("link", name="Concept set for Pipes & cigars")
    expect(link).to_have_attribute("href", "#/new?name=Pipes%20%26%20cigars&description=")
    button(page, "Merge Pipes & cigars").click()
    page.get_by_label("Merge “Pipes & cigars” into").select_option("Height")
    button(page, "Merge").click()
    assert list(answers().values()) == ["Height"] * 3
    button(page, "Delete Height").click()
    assert answers() == {}


def test_a_reader_on_a_phone_gets_the_table_and_nothing_to_edit(page, start, server_database):
    token = create_token(open_file(server_database), uuid4().hex, False)
    page.add_init_script(f"sessionStorage.setItem('token', '{token}')")
    page.set_viewport_size({"width": 375, "height": 667})
    start("questions")
    expect(page.get_by_text("standing height in cm at visit A")).to_be_in_viewport(ratio=1)
    expect(page.locator("tbody :is(input, button)")).to_have_count(0)
    expect(page.get_by_role("button", name=re.compile("Undo|Delete|Questions"))).to_have_count(0)
    assert page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")
