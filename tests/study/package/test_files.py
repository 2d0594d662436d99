import csv
import io
import json
import re
from dataclasses import replace

import pytest
from circe import build_cohort_query, cohort_expression_from_json

from conceptset.errors import InputError
from conceptset.formats.files import write_zip
from conceptset.formats.read.reader import read_sets
from conceptset.formats.write.writer import export
from conceptset.proposal.query import Advice, Verdict
from conceptset.review.work import Answer, Remark, Work
from conceptset.study.contents import Signature, StudySet, UnreadRow
from conceptset.study.package.files import package_files
from conceptset.study.package.folder import write_package
from conceptset.vocabulary.expression import Item
from tests.clinic import ID, VERSION
from tests.study.package.support import SAVED, files_in, sheets_of, study_of, study_set

REVIEWED = Work(
    name="Nasal cyst",
    answers=[
        Answer(concept_id=ID["neonatal nasal cyst"], accepted=False, branch=True),
        Answer(concept_id=ID["nasal cyst"], accepted=True, branch=True, note="All", author="one"),
    ],
    remarks=[Remark(concept_id=999_999, note="Gone", author="two")],
    advice=Advice(
        model="a-model",
        verdicts=[Verdict(concept_id=ID["acute nasal cyst"], accepted=False, reason="Too brief")],
    ),
)
CYST = study_set(
    3,
    "Nasal cyst",
    *("nasal cyst+", "-neonatal nasal cyst+"),
    role="outcome",
    description="Not in newborns.",
    work=REVIEWED,
    version=2,
    saved=SAVED,
    approved=Signature("two", SAVED.at, "Agreed"),
)
DRUG = study_set(1, "Alphacillin", "alphacillin+", role="exposure", work=Work(imported=True))
AWKWARD = "=1+1 </title><script>x()</script> <r>&\"'; -- @cdm {1}?{2} ../é\n\x07*/"


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode())))


def criteria_of(files, number):
    return json.loads(files[f"cohorts/{number}.json"])["PrimaryCriteria"]["CriteriaList"]


def test_the_package_is_what_cohort_generator_reads(home):
    others = [
        study_set(number, "Same name", "renal ulcer+", role=role)
        for number, role in enumerate(["indication", "exclusion", "covariate", None], 4)
    ]
    files = package_files(study_of(home, CYST, DRUG, *others), home)
    cohorts = rows_of(files["Cohorts.csv"])
    assert [(row["cohort_id"], row["cohort_name"]) for row in cohorts] == [
        *(("3", "Nasal cyst"), ("1", "Alphacillin"), ("4", "Same name"))
    ]
    for row in cohorts:
        assert "starting point" in row["logic_description"]
        loaded = cohort_expression_from_json(files[f"cohorts/{row['cohort_id']}.json"].decode())
        sql = files[f"sql/sql_server/{row['cohort_id']}.sql"].decode()
        assert "starting point" in loaded.title
        assert sql == build_cohort_query(loaded)
        assert {"@cdm_database_schema", "@target_cohort_id"} <= set(re.findall(r"@\w+", sql))
    assert files["negativeControlOutcomes.csv"] == b"cohort_id,cohort_name,outcome_concept_id\r\n"
    assert sum(name.startswith("concept-sets/") for name in files) == 6
    [cyst] = read_sets(files["concept-sets/03-nasal-cyst.json"], "x.json", home.vocabulary)
    assert set(cyst.items) == set(CYST.items)


def test_a_cohort_reads_every_domain_of_its_set(home):
    mixed = study_set(1, "Mixed", "renal biopsy", "gammazole+", "nasal cyst, unspecified")
    foreign = StudySet(2, "Elsewhere", (Item(999_999),), details={999_999: {"domain_id": "Race"}})
    sets = (replace(each, role="outcome") for each in (mixed, foreign, StudySet(3, "Empty", ())))
    files = package_files(study_of(home, *sets), home)
    assert criteria_of(files, 1) == [
        {"DrugExposure": {"CodesetId": 0}},
        {"ProcedureOccurrence": {"CodesetId": 0}},
        {"ConditionOccurrence": {"ConditionSourceConcept": 0}},
    ]
    assert criteria_of(files, 2) == [{"Observation": {"CodesetId": 0}}]
    assert [row["cohort_id"] for row in rows_of(files["Cohorts.csv"])] == ["1", "2"]
    assert b"None: the set has no concept." in files["appendix.html"]


def test_a_negative_control_is_one_standard_concept(home):
    branches = ("renal ulcer+", "ocular cyst+", "acute spinal edema")
    works = [
        Work(name="Sore kidney"),
        Work(seeds=[ID["acute ocular cyst"]]),
        Work(imported=True),
    ]
    sets = [
        study_set(number, "Control", *branches, role="negative control", work=work)
        for number, work in enumerate(works, 4)
    ]
    coded = study_set(7, "Code", "renal cyst, unspecified", role="negative control")
    files = package_files(study_of(home, CYST, *sets, coded), home)
    controls = rows_of(files["negativeControlOutcomes.csv"])
    wanted = ["renal ulcer", "acute ocular cyst", "renal ulcer", "ocular cyst"]
    wanted += ["acute spinal edema", "renal cyst"]
    assert [int(row["outcome_concept_id"]) for row in controls] == [ID[name] for name in wanted]
    assert len({"3", *(row["cohort_id"] for row in controls)}) == 7


def test_the_appendix_and_a_single_workbook_say_how_a_set_was_decided(home):
    unread = (UnreadRow(9, "Frailty", "Nothing is called so."),)
    files = package_files(study_of(home, CYST, DRUG, unread=unread), home)
    alone = export(CYST.concept_set(), "xlsx", home.vocabulary, home.counts, home.id).data
    for data in (files["appendix.xlsx"], alone):
        sheets = sheets_of(data)
        columns = ("Decision", "In The Set", "Note", "Author", "Decided By")
        assert [tuple(map(row.get, columns)) for row in sheets["Decisions"]] == [
            ("Exclude", "Yes", "Too brief", "a-model", "Language model"),
            ("Exclude", "No", "", "", "Person"),
            ("Include", "4 of 6", "All", "one", "Person"),
            ("Note", "No", "Gone", "two", "Person"),
        ]
        assert [row["Records"] for row in sheets["Included concepts"][:3]] == [110, 33, "<11"]
        assert sheets["Source codes"][0]["Concept Code"] == "K43.9"
        for fact in ("Not in newborns.", "two, 2025-03-01: Agreed", VERSION, home.id, "143"):
            assert fact in str(sheets)
    page = files["appendix.html"].decode()
    for fact in ("Not in newborns.", "K43.9", "Too brief", "4 of 6", "Agreed", "&lt;11", "Frailty"):
        assert fact in page
    assert not re.search(r"src=|url\(|href=\"[^#]", page)
    found = read_sets(files["appendix.xlsx"], "appendix.xlsx", home.vocabulary)
    assert {it.name: set(it.items) for it in found} == {
        each.name: set(each.items) for each in (CYST, DRUG)
    }


def test_the_methods_claim_only_what_happened(home):
    def methods(*sets):
        about = sheets_of(package_files(study_of(home, *sets), home)["appendix.xlsx"])["About"]
        return about[-1]["A study"]

    both, given = methods(CYST, DRUG), methods(DRUG)
    for claim in ("proposed 1 of the", "(a-model) took part in 1 of", "2 decisions by people"):
        assert claim in both
    assert "An approval is recorded for 1 of the sets" in both
    assert "No approval" in given
    assert "No reviewer" in given
    assert not re.search("proposed|language model|partner", given)
    assert methods() == "There is no concept set."


@pytest.mark.parametrize("text", [AWKWARD, "<r><t>x</t></r>", "{=1+1}", "http://example.invalid"])
def test_text_stays_text_in_every_file(home, text):
    answer = Answer(concept_id=ID["nasal cyst"], accepted=True, note=text, author=text)
    awkward = replace(CYST, name=text, description=text, work=Work(name="x", answers=[answer]))
    control = replace(awkward, number=4, role="negative control")
    unread = (UnreadRow(2, text, text),)
    files = package_files(study_of(home, awkward, control, name=text, unread=unread), home)
    assert not re.search("<script|<r>", files["appendix.html"].decode())
    [decision, _] = sheets_of(files["appendix.xlsx"])["Decisions"]
    assert decision["Note"].replace("_x0007_", "\x07") == text
    for name in ("Cohorts.csv", "negativeControlOutcomes.csv"):
        assert [row["cohort_name"][0] for row in rows_of(files[name])] != ["="]
    plain = package_files(study_of(home, CYST), home)
    assert files["sql/sql_server/3.sql"] == plain["sql/sql_server/3.sql"]
    assert all(re.fullmatch(r"([a-z_-]+/)*[\w-]+\.[a-z]+", name, re.ASCII) for name in files)


def test_past_the_limit_the_largest_set_lists_only_what_has_a_count(home, monkeypatch):
    monkeypatch.setattr("conceptset.study.package.parts.MAX_ROWS", 30)
    files = package_files(study_of(home, study_set(2, "All", "finding+"), DRUG), home)
    sheets = sheets_of(files["appendix.xlsx"])
    listed = [row["Concept Set Name"] for row in sheets["Included concepts"]]
    assert listed == ["All"] * 3 + ["Alphacillin"] * 4
    assert sheets["Sets"][0]["Concepts"] == 303
    assert b"303 concepts and 48 source codes, only those with a count" in files["appendix.html"]


def test_a_rebuild_drops_our_stale_files_and_keeps_the_users(home, tmp_path):
    first = package_files(study_of(home, CYST, DRUG), home)
    again = package_files(study_of(home, replace(CYST, items=CYST.items[::-1]), DRUG), home)
    assert write_zip(first) == write_zip(again)
    write_package(first, tmp_path)
    own = {"cohorts/1.json": b"edited", "concept-sets/mine.json": b"mine", "notes.txt": b"mine"}
    for name, data in own.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "Cohorts.csv").write_bytes(first["Cohorts.csv"].replace(b"\r", b""))

    fewer = package_files(study_of(home, replace(CYST, name="Renamed", role="covariate")), home)
    write_package(fewer, tmp_path)
    assert files_in(tmp_path) == fewer | own
    assert not (tmp_path / "sql").exists()

    with pytest.raises(InputError, match=r"Nothing was written.*cohorts/1\.json\. Move"):
        write_package(first, tmp_path)
    assert files_in(tmp_path) == fewer | own


@pytest.mark.parametrize("name", ["appendix.html", "conceptset-package.json", "cohorts"])
def test_a_first_build_overwrites_nothing(home, tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match=name):
        write_package(package_files(study_of(home, CYST), home), tmp_path)
    assert files_in(tmp_path) == {name: b"{}"}


def test_a_manifest_cannot_have_a_file_outside_the_package_removed(home, tmp_path):
    files = package_files(study_of(home, CYST), home)
    write_package(files, folder := tmp_path / "package")
    (outside := tmp_path / "outside.csv").write_bytes(files["Cohorts.csv"])
    manifest = folder / "conceptset-package.json"
    manifest.write_text(manifest.read_text().replace('"Cohorts.csv"', '"../outside.csv"'))
    with pytest.raises(InputError, match="conceptset-package"):
        write_package(files, folder)
    assert outside.exists()


def test_a_sets_persons_are_those_of_a_branch_that_it_holds_whole(home, monkeypatch):
    branches = home.counts.descendant_persons.copy()
    branches[home.vocabulary.rows([ID["ocular cyst"], ID["neonatal ocular cyst"]])] = 44, 22
    monkeypatch.setattr(home.counts, "descendant_persons", branches)
    exclusions = [(), ("-acute ocular cyst",), ("-severe neonatal ocular cyst",)]
    sets = [study_set(n, "A", "ocular cyst+", *left) for n, left in enumerate(exclusions, 1)]
    rows = sheets_of(package_files(study_of(home, *sets), home)["appendix.xlsx"])["Sets"]
    assert [row["Persons (lower bound)"] for row in rows] == [44, 22, "<11"]
    assert [row["Records"] for row in rows] == [44, 22, "<11"]
