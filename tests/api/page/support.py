"""Steps and checks that the tests of every view use."""

import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

MARKUP = '<img src="x" onerror="document.title=1"><b>bold</b>'


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def settle(page):
    expect(page.get_by_role("tree")).to_be_visible()
    expect(page.locator(".builder")).to_have_attribute("aria-busy", "false")


def answered(page, count):
    expect(button(page, f"Answered {count}")).to_be_visible()
    settle(page)


def shown_size(page):
    return int(re.sub(r"\D", "", page.locator("#size").inner_text()))


def assert_accessible(page):
    expect(page.locator(".loading")).to_have_count(0)
    for scheme, options in (("dark", {"runOnly": ["color-contrast"]}), ("light", {})):
        page.emulate_media(color_scheme=scheme)
        results = Axe().run(page, options=options)
        assert results.violations_count == 0, results.generate_report()
