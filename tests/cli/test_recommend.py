import io
import json
import re
import shutil
from pathlib import Path

import pytest

from conceptset.formats.files import unzip
from tests.clinic import ID, branch, expression
from tests.support import invoke


def test_the_table_shows_what_was_left_out_and_why(clinic_store, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    result = invoke(
        "recommend", "--store", clinic_store, "nasal cyst", "--name", "[bold]Nasal cyst"
    )
    assert result.code == 0
    assert "[bold]Nasal cyst" in result.out
    assert re.search(
        r"(?s)left out.* Neonatal nasal cyst +0\.\d\d +<11 +under Nasal cyst", result.out
    )


def test_a_set_with_no_additions_is_listed_up_to_the_limit(clinic_store, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    query = ("recommend", "--store", clinic_store, "--from", "library:swelling of the kidney")
    members = json.loads(invoke(*query, "--format", "json").out)["members"]
    table = invoke(*query, "--limit", len(members)).out
    assert len(members) > 3
    assert [member for member in members if not re.search(rf"(?m)^ *{member} ", table)] == []


def test_a_library_set_is_taken_exactly(clinic_store):
    offered = invoke("recommend", "--store", clinic_store, "renal cyst", "--format", "json")
    assert "--from 'library:renal cyst'" in offered.err
    source = "library:swelling of the kidney"
    answer = invoke("recommend", "--store", clinic_store, "--from", source, "--format", "json").out
    wanted = branch("renal edema") - {"acute renal edema"} | {"acute spinal edema"}
    assert json.loads(answer)["members"] == sorted(ID[name] for name in wanted)


def test_a_batch_writes_a_file_for_each_set_and_one_of_several_is_a_draft(clinic_store, tmp_path):
    sets = [{"name": name, "expression": expression(f"{name}+")} for name in ("cyst", "ulcer")]
    (batch := tmp_path / "queries.jsonl").write_text("\n".join(map(json.dumps, sets)))
    assert (
        invoke(
            "recommend", "--store", clinic_store, "--batch", batch, "--out", tmp_path / "sets"
        ).code
        == 0
    )
    assert len(list((tmp_path / "sets").iterdir())) == 2

    (cohort := tmp_path / "cohort.json").write_text(json.dumps({"ConceptSets": sets}))
    answer = invoke(
        "recommend", "--store", clinic_store, "--from", cohort, "--set", "ulcer", "--format", "json"
    )
    assert json.loads(answer.out)["seeds"] == [ID["ulcer"]]


def test_an_atlas_export_is_a_binding_draft(clinic_store, tmp_path):
    draft = tmp_path / "draft.json"
    draft.write_text(json.dumps(expression("nasal cyst+", "-acute nasal cyst")))
    result = invoke("recommend", "--store", clinic_store, "--from", draft, "--format", "atlas")
    items = [(i["concept"]["CONCEPT_ID"], i["isExcluded"]) for i in json.loads(result.out)["items"]]
    assert items == [(ID["nasal cyst"], False), (ID["acute nasal cyst"], True)]


@pytest.mark.parametrize(
    ("words", "seeds"),
    [("nasal cyst", ["nasal cyst"]), ("ulcer cyst", ["ulcer", "cyst"])],
)
def test_words_without_quotes_are_one_seed_if_they_are_one_name(clinic_store, words, seeds):
    result = invoke("recommend", "--store", clinic_store, *words.split(), "--format", "json")
    assert json.loads(result.out)["seeds"] == [ID[seed] for seed in seeds]


def test_words_that_could_be_one_seed_or_two_are_asked_about(clinic_store):
    assert "in quotes" in invoke("recommend", "--store", clinic_store, "acute", "cyst").err


def test_a_file_given_as_a_seed_is_pointed_to_from(clinic_store):
    assert "--from" in invoke("recommend", "--store", clinic_store, __file__).err


def test_a_bad_line_of_a_batch_loses_no_other(clinic_store, tmp_path):
    good = json.dumps({"id": "good", "seeds": [ID["nasal cyst"]]}).encode()
    lines = [
        b"\xef\xbb\xbf" + good,
        b"{",
        b"",
        b'{"id": 7, "seeds": [987654321]}',
        b"[]",
        b"\xff",
        good,
    ]
    (tmp_path / "batch.jsonl").write_bytes(b"\r\n".join(lines))
    result = invoke("recommend", "--store", clinic_store, "--batch", tmp_path / "batch.jsonl")
    answers = [json.loads(line) for line in result.out.splitlines()]
    assert [(a["id"], a.get("line")) for a in answers] == [
        ("good", None), (None, 2), (7, 4), (None, 5), (None, 6), ("good", None),
    ]  # fmt: skip
    assert answers[0]["members"] and result.code == 2


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_batch_from_a_chat_window_is_read_with_any_line_end(clinic_store, tmp_path, end):
    good = json.dumps({"id": "good", "seeds": [ID["nasal cyst"]]})
    lines = ["\ufeff```jsonl", good, f"[{good}]", good, "  ```", ""]
    (batch := tmp_path / "batch.jsonl").write_bytes(end.join(lines).encode())
    result = invoke("recommend", "--store", clinic_store, "--batch", batch)
    first, listed, last = map(json.loads, result.out.splitlines())
    assert first["members"] == last["members"] != []
    assert listed["line"] == 3 and "one whole query on each line" in listed["error"]


def test_a_review_resumes_undoes_and_saves(clinic_store, tmp_path, monkeypatch):
    store = shutil.copytree(clinic_store, tmp_path / "store")

    out = tmp_path / "set.json"

    def review(replies, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO(replies))
        return invoke("review", "--store", store, *arguments).out

    first = review("y it belongs\nn\nu\n", "nasal cyst")
    asked = [int(concept) for concept in re.findall(r"\?\n  (\d+) ", first)]
    assert asked[3] == asked[1]
    second = review("a\n", "--resume", re.search(r"--resume (\w+)", first)[1], "--out", out)
    assert json.loads(out.read_text())["items"] and "--resume" not in second
    assert "[1 answered" in second
    assert "approved" in invoke("saved", "list", "--store", store).out
    saved = invoke("convert", "--store", store, "saved:1", "--format", "codelist").out
    assert str(asked[0]) in saved.split()


@pytest.mark.parametrize("format", ["xlsx", "sql"])
def test_a_batch_names_its_files_and_a_rerun_adds_none(clinic_store, tmp_path, format):
    queries = [
        {"id": n, "name": "../Cyst", "seeds": [ID[seed]], "description": "In adults."}
        for n, seed in enumerate(["nasal cyst", "renal cyst", "renal cyst"])
    ]
    (batch := tmp_path / "queries.jsonl").write_text("\n".join(map(json.dumps, queries)))
    options = ["--batch", batch, "--format", format, "--out", f"{tmp_path}/sets.v2/"]
    first, again = (invoke("recommend", "--store", clinic_store, *options) for _ in range(2))
    assert (first.code, first.out) == (0, again.out)
    files = [Path(json.loads(line)["file"]) for line in first.out.splitlines()]
    assert sorted(files) == sorted((tmp_path / "sets.v2").iterdir())
    assert len(set(files)) == 3
    if format == "xlsx":
        assert b"In adults." in unzip(files[0].read_bytes(), "x")["xl/sharedStrings.xml"]
