"""Both pages in Chromium, from an action until its result is drawn.

The builder starts from the name of a branch of about 100 concepts. The variables table has 3,500
of dbGaP's variables, and their classes. Past the 13,854 that there are, they come again under
other ids. The filter's time includes the 200 ms for which the page waits for more typing.
"""

import base64
import csv
from functools import partial
from itertools import cycle

import numpy as np

from conceptset.formats.tables import write_csv
from tests.benchmarks.interfaces.timing import CALLS, Feature, in_turn
from tests.servers import open_chromium, open_page
from tests.support import SHARED_DATA

CONCEPTS, VARIABLES = 100, 3_500
#: Playwright's own waits look ever less often.
_DRAWN = """([selector, text]) => new Promise((resolve) => {
  const has = (element) => element.textContent.includes(text);
  const look = () => {
    if (![...document.querySelectorAll(selector)].some(has)) return;
    changes.disconnect();
    requestAnimationFrame(resolve);
  };
  const changes = new MutationObserver(look);
  const kinds = { childList: true, attributes: true, characterData: true };
  changes.observe(document, { subtree: true, ...kinds });
  look();
})"""
_SETTLED, _LISTED = ".builder[aria-busy=false]", ".mapping-table .frame[aria-busy=false] tbody tr"


def features(bench, scale):
    with open_chromium() as browser, open_page(browser) as page:
        page.set_default_timeout(600_000)
        yield from _builder(bench, page, scale)
        yield from _variables(bench, page, scale)


def _drawn(page, selector, text=""):
    page.evaluate(_DRAWN, [selector, text])


def _builder(bench, page, scale):
    vocabulary = bench.site.snapshot.vocabulary
    standard = np.flatnonzero(vocabulary.is_standard & vocabulary.is_valid)
    off = np.abs(vocabulary.descendants.degrees(standard) - CONCEPTS * scale)
    names = vocabulary.names(standard[np.argsort(off, kind="stable")[:CALLS]])

    def start(name):
        page.goto(f"{bench.server.url}/#/")
        page.get_by_label("Name, codes or ids").fill(name)
        page.keyboard.press("Enter")
        _drawn(page, f"{_SETTLED} [role=treeitem]")

    def answer(count):
        page.keyboard.press("n")
        _drawn(page, f"{_SETTLED} button", f"Answered {count}")

    yield _in_turns("builder: first proposal", start, names)
    start(names[0])
    yield _in_turns("builder: one answer", answer, range(1, CALLS + 1))


def _variables(bench, page, scale):
    folder, random = SHARED_DATA / "variables", np.random.default_rng(700 + scale)
    with (folder / "variables.csv").open(encoding="utf-8") as file:
        drawn = random.permutation(list(csv.DictReader(file)))
    rows = [
        (f"v{number}", it["name"], it["description"])
        for number, it in zip(range(VARIABLES * scale), cycle(drawn))
    ]
    files = {
        "dictionary": write_csv([("variable_id", "name", "description"), *rows]),
        "classes": (folder / "classes.csv").read_bytes(),
    }
    new = {"name": f"Project {scale}"} | {
        part: {"filename": f"{part}.csv", "content": base64.b64encode(data).decode()}
        for part, data in files.items()
    }
    projects = "/v1/variables/projects"
    yield Feature("variables: a new project", http=bench.post(projects, new), is_step=True)
    [number] = [it["id"] for it in bench.http.get(projects).json() if it["name"] == new["name"]]

    def open_table():
        page.goto("about:blank")
        page.goto(f"{bench.server.url}/#/variables/{number}?part=table")
        _drawn(page, _LISTED)

    def search(word):
        with page.expect_response(lambda reply: f"/rows?q={word}" in reply.url):
            page.get_by_label("Search the variables").fill(word)
        _drawn(page, _LISTED)

    def answer(turn):
        """Until the table has the predictions that follow from it."""
        with page.expect_response(lambda reply: "/mapping?" in reply.url):
            page.locator("td.acts").get_by_text("Confirm").first.dispatch_event("click")
        _drawn(page, ".mapping-head", f"{turn} answered of")

    yield Feature("variables table: open", page=open_table)
    open_table()
    yield _in_turns("variables table: filter", search, ["blood", "age", "use", "exam"])
    yield _in_turns("variables table: one answer", answer, range(1, CALLS + 1))


def _in_turns(name, act, inputs):
    return Feature(name, page=in_turn(lambda each: partial(act, each), inputs))
