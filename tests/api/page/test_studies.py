"""A study on the page, from its protocol to its package."""

import zipfile

from playwright.sync_api import expect

from tests.api.page.support import MARKUP, assert_accessible, button, settle
from tests.study.office import ROWS, filled, protocol

ACUTE = ("Nasal cyst", "acute nasal cyst")


def upload(field, name, data):
    field.set_input_files({"name": name, "mimeType": "application/octet-stream", "buffer": data})


def downloaded(page, label):
    with page.expect_download() as download:
        button(page, label).click()
    return download.value.path()


def test_a_study_is_built_reviewed_and_downloaded(clinic, page):
    page.goto(f"{clinic.url}/#/studies")
    rows = *ROWS, "Acute nasal ulcer,negative control,,", "Qwxz,,,", "Dermal fibrosis of Qwxz,,,"
    upload(page.locator("[name=protocol]"), "cysts.csv", protocol(*rows))
    button(page, "Build").click()
    expect(page.locator(".unread")).to_contain_text("Row 7, Qwxz")
    expect(page.locator(".guessed")).to_contain_text("of Qwxz was taken for “Dermal fibrosis”")
    expect(page.locator(".findings")).to_contain_text('lies under the outcome "Nasal ulcer"')

    sheet = downloaded(page, "Download a review sheet").read_bytes()
    for name, verdict in (("Lee", ("no", MARKUP)), ("Kim", "yes")):
        upload(
            page.get_by_label("Upload a filled sheet"),
            "r.xlsx",
            filled(sheet, name, {ACUTE: verdict}),
        )
        expect(page.get_by_text(f"From {name}: 1 verdict")).to_be_visible()
    expect(page.get_by_text(MARKUP)).to_be_visible()
    assert_accessible(page)
    page.get_by_label("Why: Acute nasal cyst").fill("Too brief")
    button(page, "Out: Acute nasal cyst").click()
    expect(page.get_by_text("to adjudicate")).to_have_count(0)

    button(page, "Review set by set").click()
    settle(page)
    expect(page.get_by_label("Name of the set")).to_have_value("Nasal ulcer")
    page.get_by_label("Comment on the approval").fill("As in the trial")
    button(page, "Approve, and go on").click()
    expect(page.locator(".lead")).to_contain_text("1 of 6 approved")
    expect(page.get_by_label("Name of the set")).to_have_value("Dermal fibrosis of Qwxz")
    page.get_by_role("link", name="← cysts").click()

    upload(page.get_by_label("Upload a new protocol"), "second.csv", protocol())
    expect(page.locator("details[open]")).to_contain_text("Acute nasal ulcer: Removed.")
    appendix = zipfile.ZipFile(downloaded(page, "Download the package")).read("appendix.html")
    assert b"As in the trial" in appendix
    assert b"Too brief" in appendix
