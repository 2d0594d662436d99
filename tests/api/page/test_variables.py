"""The variables view in Chromium, against a running server."""

import base64
import re

from playwright.sync_api import expect

from tests.api.page.support import assert_accessible, button


def test_a_round_of_variable_mapping_by_keyboard(page, server):
    topics = {"Height": "standing height in cm", "Smoking": "cigarettes smoked a day"}
    visits = [(name, text, visit) for name, text in topics.items() for visit in "ABCD"]
    rows = [f"{name}{visit},{text} at visit {visit}" for name, text, visit in visits]
    dictionary = "\n".join(["variable_id,description", *rows]).encode()
    page.goto(f"{server.url}/#/variables")
    page.get_by_label("Data dictionary").set_input_files(
        {"name": "study.csv", "mimeType": "text/csv", "buffer": dictionary}
    )
    assert_accessible(page)
    button(page, "Start").click()

    for done in range(4):
        expect(page.get_by_text(f"{done} answered of 8")).to_be_visible()
        truth = next(name for name in topics if name in page.locator("#variable").inner_text())
        suggested = page.locator(".choice").filter(has_text=truth)
        if suggested.count():
            page.keyboard.press(suggested.locator("kbd").inner_text())
        else:
            page.keyboard.type(f"/{truth}\n")
    expect(page.get_by_text("4 answered of 8")).to_be_visible()
    page.keyboard.press("u")
    expect(page.get_by_text("3 answered of 8")).to_be_visible()
    assert_accessible(page)

    with page.expect_download() as download:
        button(page, "Export CSV").click()
    lines = download.value.path().read_text("utf-8-sig").splitlines()[1:]
    assert sorted(line.split(",")[:2] for line in lines) == [[n + v, n] for n, _, v in visits]

    page.get_by_label("Class of SmokingD").fill("Pipes")
    page.keyboard.press("Enter")
    expect(button(page, "Pipes")).to_be_visible()


def test_a_suggested_group_starts_a_class(page, server):
    rows = [
        f"v{n},cigarettes smoked a day {when}" for n, when in enumerate(("now", "ever", "then"))
    ]
    content = base64.b64encode("\n".join(["variable_id,description", *rows]).encode()).decode()
    new = {"name": "Habits", "dictionary": {"filename": "habits.csv", "content": content}}
    project = server.client.post("/v1/variables/projects", json=new).json()
    page.goto(f"{server.url}/#/variables/{project['id']}")
    button(page, "Suggest classes").click()
    expect(page.get_by_label("Name of the new class")).to_have_value(re.compile("smoked", re.I))
    assert_accessible(page)
    page.get_by_label("Name of the new class").fill("Smoking")
    button(page, "Start this class").click()
    expect(page.get_by_text("1 answered of 3")).to_be_visible()
    expect(button(page, "Smoking")).to_be_visible()
