import json

import pytest

from conceptset.evaluation.report_output import print_report, report_html
from conceptset.store.snapshot import Snapshot
from tests.support import invoke

QUICK = ("--folds", 2, "--repeats", 1, "--training-pairs", 200)
MARKUP = "<script>document.title = 'run'</script> [/bold]"


@pytest.fixture(scope="module")
def evaluated(small_store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluate") / "report"
    result = invoke("evaluate", "--store", small_store, "--out", folder, *QUICK)
    assert result.code == 0, result.err
    return result, folder


@pytest.fixture
def evaluation(evaluated):
    return json.loads((evaluated[1] / "report.json").read_text())


def test_terminal_page_and_json_show_the_same_figures(evaluated, evaluation, snapshot):
    result, folder = evaluated
    assert evaluation["snapshot"] == snapshot.id
    f1 = evaluation["proposals"]["tasks"]["grow"]["methods"]["descendants"]["f1"]
    auroc = evaluation["pairs"]["experiments"][0]["models"]["AdaBoost"]["auroc"]
    for shown in (result.out, (folder / "report.html").read_text("utf-8")):
        assert "{mean:.3f} [{low:.3f}, {high:.3f}]".format(**f1) in shown
        assert "{mean:.3f} ± {deviation:.3f}".format(**auroc) in shown
        assert "most uncertain" in shown
        assert "published (other data)" in shown
        assert "private data" in shown


def test_the_page_stands_alone_and_keeps_names_as_text(evaluation, tmp_path, page):
    evaluation["proposals"]["coverage"][0]["name"] = MARKUP
    path = tmp_path / "report.html"
    path.write_text(report_html(evaluation), "utf-8")
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.goto(path.as_uri())

    assert (requests, messages) == ([path.as_uri()], [])
    assert page.locator("script").count() == 0
    page.get_by_text("How much of each set").click()
    assert page.get_by_role("rowheader", name=MARKUP).is_visible()
    plots = page.locator("section").first.locator("svg")
    assert plots.count() == 3
    assert all(plot.bounding_box()["height"] > 200 for plot in plots.all())


def test_the_terminal_keeps_text_as_text(evaluation, capsys):
    print_report(evaluation | {"proposals": {"skipped": MARKUP}})
    assert MARKUP in capsys.readouterr().out


def test_the_report_goes_to_the_store_and_says_what_could_not_run(own_store):
    only = ("--only", "proposals", "--folds", 100)
    result = invoke("evaluate", "--store", own_store, *only, "--format", "json")
    printed = json.loads(result.out)
    assert printed == json.loads((own_store / "evaluation" / "report.json").read_text())
    assert "pairs" not in printed
    assert "100 folds need" in printed["proposals"]["skipped"]
    assert "100 folds need" in (own_store / "evaluation" / "report.html").read_text("utf-8")


def test_a_snapshot_without_a_library_gets_one_clear_error(own_store, monkeypatch):
    monkeypatch.setattr(Snapshot, "library", [])
    result = invoke("evaluate", "--store", own_store)
    assert result.code == 2
    assert "--library" in result.err
    assert not (own_store / "evaluation").exists()
