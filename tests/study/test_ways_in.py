"""One study through the command line, Python and HTTP."""

import io
import json
import zipfile

import pytest

from conceptset.client import Client
from tests.assistant.model import Script, answer_files
from tests.servers import app_client
from tests.study.office import ROWS, filled, protocol
from tests.study.package.support import files_in
from tests.support import invoke

ACUTE = ("Nasal cyst", "acute nasal cyst")


@pytest.fixture
def run(clinic_store, tmp_path, monkeypatch):
    monkeypatch.setenv("CONCEPTSET_DATABASE", f"sqlite:///{tmp_path / 'saved.sqlite'}")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cysts.csv").write_bytes(protocol())
    return lambda *arguments: invoke("study", *arguments, "--store", clinic_store)


def test_from_a_protocol_through_two_reviews_to_the_appendix(run, tmp_path):
    assert run("build", "cysts.csv", "--out", "one").code == 0
    assert run("build", "cysts.csv", "--out", "two").code == 0
    assert files_in(tmp_path / "one") == files_in(tmp_path / "two")
    assert len(list(tmp_path.glob("one/concept-sets/*.json"))) == 4

    assert (run("sheet", "blank.xlsx").code, run("sheet", "blank.xlsx").code) == (0, 2)
    for name, verdict in (("lee", ("no", "Too <b>brief")), ("kim", "yes")):
        blank = (tmp_path / "blank.xlsx").read_bytes()
        (tmp_path / f"{name}.xlsx").write_bytes(filled(blank, name, {ACUTE: verdict}))
    taken = run("verdicts", "lee.xlsx", "kim.xlsx")
    assert taken.code == 0
    assert "kim and lee agreed on 0 of the 1 concept that both judged (0%;" in taken.out
    assert "Acute nasal cyst (in for now)" in taken.out
    assert "Approved by" in run("approve", "Nasal ulcer", "--comment", "As in the trial").out
    assert run("package", "--out", "one").code == 0
    appendix = (tmp_path / "one" / "appendix.html").read_text()
    assert "Too &lt;b&gt;brief" in appendix
    assert "As in the trial" in appendix
    assert "kappa 0.00). Reviewers still differ on 1 concept" in appendix
    assert json.loads(run("status", "--json").out)["sets"][-1]["state"] == "approved"
    assert "new answers or notes by lee, kim" in run("list", "--name", "cysts").out


def test_a_package_that_lacks_a_row_is_written_and_the_command_fails(run, tmp_path):
    (tmp_path / "cysts.csv").write_bytes(protocol(*ROWS, "Qwxz,outcome,,"))
    built = run("build", "cysts.csv", "--out", "out")
    assert (built.code, "lacks 1 set: Qwxz (row 6)" in built.err) == (2, True)
    assert len(list(tmp_path.glob("out/concept-sets/*.json"))) == 4
    assert "Qwxz" in (tmp_path / "out" / "appendix.html").read_text()


def test_nothing_is_saved_until_the_assistants_files_are_answered(run, tmp_path):
    (tmp_path / "cysts.csv").write_bytes(protocol(ROWS[0]))
    for _ in range(2):
        assert run("build", "cysts.csv", "--out", "out", "--assistant-files", "ask").code == 10
        assert "no study" in run("list").out
        answer_files(tmp_path / "ask", Script())
    assert run("build", "cysts.csv", "--out", "out", "--assistant-files", "ask").code == 0
    assert "in for a reason" in (tmp_path / "out" / "appendix.html").read_text()


def test_python_and_http_give_the_same_package(run, clinic_store, tmp_path):
    study = Client(clinic_store).build_study("cysts.csv")
    assert set(study.status().to_frame().role) >= {"indication", "exposure", "outcome"}
    with app_client(clinic_store) as api:
        made = api.post("/v1/studies?filename=cysts.csv", content=protocol()).json()
        assert (made["about"]["study_id"], made["about"]["version"]) == (1, 1)
        sheet = filled(api.get("/v1/studies/1/sheet").content, None, {ACUTE: "no"})
        assert (
            api.post("/v1/studies/1/sheets?filename=r.xlsx&reviewer=Lee", content=sheet).json()[
                "verdicts"
            ]
            == 1
        )
        assert (
            "1 concept left" in api.get("/v1/studies/1/versions").json()[0]["moves"][0]["message"]
        )
        zips = [api.get(f"/v1/studies/1/versions/{n}/package") for n in (1, 2, 3)]
        assert zips[2].status_code == 404
    Client(clinic_store).study().write_package("out")
    first, second = (zipfile.ZipFile(io.BytesIO(each.content)) for each in zips[:2])
    assert {name: second.read(name) for name in second.namelist()} == files_in(tmp_path / "out")
    assert b"Lee" not in first.read("appendix.html")


def test_a_partners_counts_show_in_the_status_unless_they_are_another_studys(
    own_store, snapshot, tmp_path
):
    common = snapshot.vocabulary.ids[
        (snapshot.counts.records * snapshot.vocabulary.is_standard).argsort()[-2:]
    ]
    store, counts = ("--store", own_store), tmp_path / "north.json"
    for name, seed in zip("ab", common.tolist(), strict=True):
        (file := tmp_path / f"{name}.csv").write_text(f"name,seeds\nSet {name},{seed}")
        assert invoke("study", "build", file, *store, "--out", tmp_path / name).code == 0
    invoke("study", "partner", tmp_path / "a", *store, "--site", "North", "--out", counts)
    ours, other = (
        invoke(
            "study", "package", "--name", name, *store, "--out", tmp_path / name, "--site", counts
        )
        for name in "ab"
    )
    assert (ours.code, "At North" in ours.out, "New counts from North" in ours.out) == (
        0,
        True,
        True,
    )
    assert (other.code, "none of these sets" in other.err) == (2, True)


def test_a_build_names_its_guesses_last(run, tmp_path):
    (tmp_path / "cysts.csv").write_bytes(protocol("Dermal fibrosis of Qwxz,,,", *ROWS, "Qwxz,,,"))
    built = run("build", "cysts.csv", "--out", "one")
    assert built.out.endswith('Row 2, Dermal fibrosis of Qwxz: taken for "Dermal fibrosis".\n')
    assert built.err.endswith("Rows that were only guessed at: 2.\n")
