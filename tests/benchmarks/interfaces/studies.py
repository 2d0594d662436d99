"""A study of 40 rows, of which every fourth has a description, from its protocol to a review.

Each interface builds a study of its own. A larger study is shared, and to save minutes each slow
step of it goes through only one interface. The command that builds also writes the status and the
package. The reviewer answers every third line, and overturns a tenth of those.
"""

from functools import partial
from itertools import cycle

import numpy as np
import openpyxl

from conceptset.formats.tables import write_csv
from tests.benchmarks.interfaces.inputs import draw_description, draw_phenotypes
from tests.benchmarks.interfaces.timing import INTERFACES, Feature
from tests.benchmarks.interfaces.words import CHARACTERS

ROWS = 40
ROLES = ["indication", "exclusion", "outcome", *["covariate"] * 4, *["negative control"] * 3]


def features(bench, scale):
    site, http, folder = bench.site, bench.http, bench.folder
    protocol = bench.file("protocol.csv", _protocol(site.snapshot, scale))
    python, command, posted = ("one", "two", "three") if scale == 1 else [f"times {scale}"] * 3

    def step(name, *calls, alone=None):
        ways = dict(zip(INTERFACES, calls, strict=False))
        return Feature(
            name, **({alone: ways[alone]} if alone and scale > 1 else ways), is_step=True
        )

    def run(verb, *arguments):
        return bench.command("study", verb, *arguments, "--name", command)

    def upload(path, file, **more):
        query = {"filename": file.name, **more}
        return partial(http.post, path, params=query, content=file.read_bytes())

    yield step(
        "study: build",
        partial(site.build_study, protocol, name=python),
        run("build", protocol, "--out", folder / command),
        upload("/v1/studies", protocol, name=posted),
        alone="command",
    )
    [number] = [it["study_id"] for it in http.get("/v1/studies").json() if it["name"] == posted]
    path = f"/v1/studies/{number}"
    yield step(
        "study: status",
        lambda: site.study(python).status(),
        run("status"),
        partial(http.get, path),
    )
    yield step(
        "study: package",
        lambda: site.study(python).write_package(folder / f"{python} in Python"),
        run("package", "--out", folder / f"{command} again"),
        partial(http.get, f"{path}/versions/1/package"),
        alone="http",
    )
    sheets = [folder / f"{name}.xlsx" for name in (python, command, posted)]
    yield step(
        "study: review sheet out",
        lambda: sheets[0].write_bytes(site.study(python).review_sheet()),
        run("sheet", sheets[1]),
        lambda: sheets[2].write_bytes(http.get(f"{path}/sheet").content),
        alone="python",
    )
    for sheet in set(sheets):
        _review(sheet)
    yield step(
        "study: review sheet in",
        lambda: site.study(python).take_sheets(sheets[0]),
        run("verdicts", sheets[1]),
        upload(f"{path}/sheets", sheets[2]),
        alone="http",
    )


def _protocol(snapshot, scale):
    random, rows = np.random.default_rng(500 + scale), [("name", "role", "description")]
    for (name, members), role in zip(draw_phenotypes(snapshot, random, ROWS * scale), cycle(ROLES)):
        characters = 0 if len(rows) % 4 else CHARACTERS
        rows.append(
            (name, role, draw_description(snapshot.vocabulary, random, members, characters))
        )
    return write_csv(rows)


def _review(path):
    book = openpyxl.load_workbook(path)
    book["Start"]["B3"] = "Reviewer"
    for turn, (_, _, held, verdict, *_) in enumerate(list(book["Review"])[1::3]):
        verdict.value = held.value if turn % 10 else {"yes": "no", "no": "yes"}[held.value]
    book.save(path)
