import json

import pytest

from conceptset import Client
from conceptset.store.snapshots import Store
from tests.audit.sites import add_snapshot, concept_set, icd, retired
from tests.support import invoke


@pytest.fixture
def run(tmp_path, monkeypatch):
    concepts = {1: "Moon fever", 2: "Waxing fever", 3: retired("Lunar fever"), 10: icd("Q10")}
    links = {"is_a": [(2, 1)], "maps": [(3, 1), (10, 2)]}
    library = [concept_set("3", "Old\x1b[2J"), concept_set("1d")]
    add_snapshot(Store(tmp_path / "store"), concepts, {1: 1_200, 10: 30}, library, **links)
    monkeypatch.chdir(tmp_path)
    files = {"ids.txt": "1 2 99", "icd.txt": "Q10", "two.csv": "codelist_name,concept_id\nA,1\nB,2"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return lambda command: invoke(*command.split(), "--store", "store")


def test_check_audits_the_library_by_default(run):
    result = run("check --no-missing")
    assert '3 "Lunar fever" is retired. Use 1 "Moon fever".' in result.out
    assert "2 sets checked: 1 warning" in result.out
    assert "\x1b" not in result.out
    assert (result.code, run("check --no-missing --strict").code) == (0, 1)
    [checked] = json.loads(run("check ids.txt --no-missing --json").out)
    assert [finding["kind"] for finding in checked["findings"]] == ["unknown"]


def test_compare(run):
    assert "same once source codes are mapped" in run("compare icd.txt two.csv --right-set B").out
    result = run("compare ids.txt icd.txt")
    assert "Only on the left: 1 concept, 1,200 records" in result.out
    assert "In both: 1 concept, <11 records" in result.out
    assert "99" in result.err
    assert '"A", "B"' in run("compare two.csv icd.txt").err


def test_codes(run):
    assert run("codes ids.txt").out.splitlines()[2].split()[:3] == ["ICD10CM", "Q10", "30"]
    assert run("codes ids.txt --csv --vocabulary ICD10CM").out.count("\n") == 2


def test_optimize_keeps_what_it_cannot_judge(run):
    result = run("optimize ids.txt --format omopgenerics-csv")
    assert result.out.split()[1:] == ["1,FALSE,TRUE,FALSE", "99,FALSE,FALSE,FALSE"]
    assert "3 items before, 2 after" in result.err


def test_convert_writes_a_file_for_each_set_and_replaces_none(run, tmp_path):
    assert "--out a folder" in run("convert two.csv --out one.json").err
    assert run("convert two.csv --format xlsx --out sheets").code == 0
    assert run("convert sheets --set b --format codelist").out.split() == ["concept_id", "2"]
    (tmp_path / "sheets" / "A.xlsx").write_text("edited")
    assert run("convert two.csv --format xlsx --out sheets").code == 0
    assert {path.stem for path in (tmp_path / "sheets").iterdir()} == {"A", "B", "A (2)"}
    assert (tmp_path / "sheets" / "A.xlsx").read_text() == "edited"


def test_convert_maps_codes_only_on_request(run):
    assert run("convert icd.txt --format codelist").out.split() == ["concept_id", "10"]
    result = run("convert icd.txt --format codelist --standard")
    assert result.out.split() == ["concept_id", "2"]
    line = "Code Q10 -> 2 Waxing fever"
    assert line in result.err and line in run("codes icd.txt").out
    assert line in run("compare icd.txt ids.txt").out


def test_options_settle_a_table_on_the_command_line_and_in_python(run, tmp_path):
    (tmp_path / "pairs.csv").write_text("ward,a_concept_id,b_concept_id\nEast,1,2\nWest,3,10")
    assert "--column" in run("convert pairs.csv").err
    options = "--column b_concept_id --code-system OMOP --sets-by ward --set West"
    assert run(f"convert pairs.csv {options} --format codelist").out.split() == ["concept_id", "10"]
    found = Client("store").read("pairs.csv", "East", column="b_concept_id", sets_by="ward")
    assert found.items == concept_set("2").items


def test_out_is_a_folder_or_a_format_as_it_is_spelled(run, tmp_path):
    run("convert ids.txt --out lists/")
    assert json.loads((tmp_path / "lists" / "ids.json").read_bytes())["items"]
    run("convert ids.txt --out book.XLSX")
    assert (tmp_path / "book.XLSX").read_bytes().startswith(b"PK")
    assert "Name a format" in run("convert ids.txt --out set.pdf").err
    assert run("convert ids.txt --out v1.2/").code == 0
    run("convert ids.txt --out plain.csv --format codelist")
    assert (tmp_path / "plain.csv").read_text().split() == ["concept_id", "1", "2"]


def test_drift_makes_no_database(run, tmp_path):
    before = set((tmp_path / "store").iterdir())
    assert "0 of 2 sets drifted" in run("drift").out
    assert set((tmp_path / "store").iterdir()) == before


def test_a_missing_source_is_one_clear_error(run):
    for source in ("typo.csv", "saved:5"):
        result = run(f"convert {source}")
        assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
