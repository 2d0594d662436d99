import gzip
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptset.errors import InputError
from conceptset.formats.choices import Choices
from conceptset.formats.files import read_file, write_zip
from conceptset.formats.read.code_lists import coded_seed
from conceptset.formats.read.reader import only_set, read_sets, sets_named
from conceptset.formats.workbooks import write_xlsx
from conceptset.formats.write.writer import WRITERS, export
from conceptset.vocabulary.expression import ConceptSet, Item

ITEMS = (Item(1, descendants=True), Item(2, excluded=True, mapped=True))
ENTRIES = [
    {"concept": {"CONCEPT_ID": 1, "VALID_END_DATE": "2099-12-31"}, "includeDescendants": True},
    {"concept": {"CONCEPT_ID": 2, "CONCEPT_NAME": ""}, "isExcluded": True, "includeMapped": True},
]
NAMED = {"id": 0, "name": "Moon", "expression": {"items": ENTRIES}}
ATLAS_CSV = (
    '"Concept Set ID","Name","Concept ID","Cocnept Code","Concept Name","Exclude","Descendants",'
    '"Mapped"\n7,"Moon",1,null,"Moon fever","FALSE","TRUE","FALSE"\n'
    '7,"Moon",2,"77002","Moon fever, "waxing" type","TRUE","FALSE","TRUE"\n'
)
N3C_CSV = (
    "codeset_id,concept_id,code,codeSystem,isExcluded,includeDescendants,includeMapped,item_id\n"
    "9,1,77001,SNOMED,False,True,False,a\n9,,77002,SNOMED,True,False,True,b\n"
)


def ids(concept_set):
    return [item.concept_id for item in concept_set.items]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (json.dumps({"items": ENTRIES}), "set"),
        (json.dumps(ENTRIES), "set"),
        (json.dumps(NAMED), "Moon"),
        (json.dumps([NAMED]), "Moon"),
        (json.dumps({"ConceptSets": [NAMED], "PrimaryCriteria": {}}), "Moon"),
        (
            json.dumps({"name": "Cohort", "expression": json.dumps({"ConceptSets": [NAMED]})}),
            "Moon",
        ),
        (
            '[{"conceptId": "1", "includeDescendants": 1, "isExcluded": 0},'
            ' {"concept_id": 2.0, "is_excluded": "TRUE", "mapped": true}]',
            "set",
        ),
        (ATLAS_CSV, "Moon"),
        (N3C_CSV, "set 9"),
        ("concept_id,excluded,descendants,mapped\n1,FALSE,TRUE,NA\n2,TRUE,,TRUE\n", "set"),
        ("Concept Id;Exclude;Descendants;Mapped\n1;FALSCH;WAHR;\n2;x;;ja\nTotal;;;\n", "set"),
        (
            write_zip(
                {
                    "x/conceptSetExpression.csv": ATLAS_CSV.encode(),
                    "x/includedConcepts.csv": b"Concept ID\n1\n3\n",
                    "x/mappedConcepts.csv": b"",
                    "__MACOSX/x/._conceptSetExpression.csv": b"\0\5",
                }
            ),
            "Moon",
        ),
    ],
)
def test_every_dialect_gives_the_same_items(read, content, name):
    found = read(content)
    assert (found.name, found.items) == (name, ITEMS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1, 2,3", [1, 2, 3]),
        ("1 2\t3\r\n\n4000000;1", [1, 2, 3, 4_000_000]),
        ("c(1L, 2L, 4e+06)", [1, 2, 4_000_000]),
        ('["1", "2"]', [1, 2]),
        ("Q11.9 q121", [10, 11]),
        ("00840, 25010, V586", [20, 22, 23]),
        ("ICD10:Q12.1, 3", [12, 3]),
        ("Q12.1,ICD10\nICD-9-CM 250.1", [12, 21]),
        ("code,vocabulary\nQ121,icd-10-cm\n250.10,ICD9CM\n77001,SNOMEDCT", [11, 22, 1]),
        ("ICD10CM\nQ12.1", [11]),
        ('Disease,ICD-9-CM,ICD-10-CM codes\nMoon,250.1,"Q11.9, Q12.1"', [21, 10, 11]),
        ("code;vocabulary\n250,1;ICD9CM", [21]),
        ("Id\tCode\tName\tDomain\tVocab\n3\tx\tCough\tCondition\tSNOMED", [3]),
        (",study_concept_id\n7,1\n8,2", [1, 2]),
        ('Concept ID (OMOP),name\nFevers,\n"1, 2",Moon\nRashes were excluded in May 2024,', [1, 2]),
        ("```\n4.000.000\n\uff13\n```", [4_000_000, 3]),
        ("ICD-9: 250.1\nICD-10:\nQ12.1", [21, 12]),
        ("4000000, Q11.9", [4_000_000, 10]),
        ("ICD-9: 250.1x, and V58.*", [21, 22, 23]),
        ("ICD-10-CM codes: Q11 to Q12\nICD9CM\n00840", [10, 11, 20]),
        ('Disease,ICD9CM,ICD10CM\nMoon,250.x0 or V58.6,"Q11.0\u2013Q12.9"', [22, 23, 10, 11]),
        ("ids <- c(1, # Moon\n 3) -- 2", [1, 3]),
        ("WHERE concept_id IN (1, 3)", [1, 3]),
        ("1 Moon fever\n2,Waxing fever, of the moon\n99 Unknown here", [1, 2, 99]),
        ("4000000 24 HR star rash", [4_000_000]),
        ("Moon cough (3)\nStar rash (4000000, 1)", [3, 4_000_000, 1]),
        ("1, 2\n3, 4000000", [1, 2, 3, 4_000_000]),
        ("ICD9CM\n250.1 Code of the moon\nV58.6 Other code", [21, 23]),
        ("ICD9CM\n250.1, V58.6", [21, 23]),
        ("1 # dropsy", [1]),
    ],
)
def test_pasted_ids_and_code_lists(read, text, expected):
    assert ids(read(text)) == expected


def test_what_is_unknown_is_reported_and_the_rest_is_used(read):
    found = read("concept_id,code,vocabulary\n1,,\n99,,\n,Z99,ICD10CM\n,,ICD10CM\n")
    assert (ids(found), found.unknown_codes) == ([1, 99], ("ICD10CM:Z99",))
    assert [note.rpartition(": ")[2] for note in found.notes] == ["5.", "99.", "ICD10CM:Z99."]


@pytest.mark.parametrize("text", ["1, 530\n2, 77\n3, 5", "530\t1\n77\t2\n9\t3"])
def test_counts_beside_ids_are_not_ids(read, text):
    found = read(text)
    assert (ids(found), "There is no header" in found.notes[0]) == ([1, 2, 3], True)


def test_a_code_without_the_codes_under_it_is_pointed_out(read):
    [note] = read("ICD9CM\n250.1").notes
    assert "write 250.1*" in note
    assert "final zeros" in note
    assert "final zeros" not in read("ICD9CM\n250.1\n008.40").notes[0]
    assert not read("ICD9CM\n250.1\n250.10").notes
    assert not read("ICD10:Q12.1").notes
    assert read("250.1*").notes == ("Patterns stand for all their codes: 250.1* (2).",)


def test_an_exception_in_a_cell_is_not_read_as_more_codes(read):
    found = read('ICD10CM,name\n"Q1* except Q11.0, Q12.1",Moon\nQ11.9,Sun')
    assert (ids(found), len(found.unknown_codes)) == ([10], 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 Moon fever and 4000000 Star rash", "a line of its own"),
        ("ICD9CM:250.* code without V58.6", "a line of its own"),
        ("1\n# not these\n3", "may leave something out"),
        ("not_wanted <- c(1, 3)", "may leave something out"),
    ],
)
def test_pasted_text_that_would_lose_a_concept_or_an_exception_is_refused(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_seed_may_be_a_code_or_a_pattern(vocabulary):
    def seed(text):
        rows = coded_seed(vocabulary, text)
        return None if rows is None else vocabulary.ids[rows].tolist()

    assert [seed("icd-10-cm:Q1*"), seed("250.xx"), seed("ICD9 V586")] == [[10, 11], [21, 22], [23]]
    assert [seed("Moon: waxing"), seed("Q11.9"), seed("Z99.*")] == [None] * 3
    with pytest.raises(InputError, match="ICD10CM has no code"):
        seed("ICD10CM:Z99.*")


def test_only_a_name_that_the_file_gives_is_a_title(read):
    assert [read(json.dumps(each)).title for each in (NAMED, ENTRIES)] == ["Moon", None]


def test_a_name_in_another_code_page_costs_no_concept(read):
    found = read("codelist_name,concept_id\nFièvre,1\n".encode("cp1252"))
    assert ids(found) == [1]
    assert "not UTF-8" in found.notes[0]


@pytest.mark.parametrize(
    ("title", "cells"),
    [
        ("Include?", ("y", "N")),
        ("Keep", ("x", "")),
        ("Include (AB)", ("", "no")),
        ("Remove?", ("", "yes")),
        ("Include/Exclude", ("include", "exclude")),
        ("Status", ("keep", "drop")),
        ("Relevant", ("1", "0")),
    ],
)
def test_a_reviewers_column_is_honoured(read, title, cells):
    found = read(f"concept_id,{title}\n1,{cells[0]}\n2,{cells[1]}\n")
    assert (found.items, found.rejected) == ((Item(1),), (2,))
    assert found.notes == (f'The column "{title}" keeps 1 of 2 rows.',)


def test_a_heading_or_a_total_needs_no_answer(read):
    found = read("concept_id,Name,Include?\n,Fevers,\n1,Moon,y\n2,Waxing,n\nTotal,,1\n,,2\n")
    assert (found.items, found.rejected) == ((Item(1),), (2,))


@pytest.mark.parametrize(
    "text",
    ["1. 3\n2. 4000000", "1) 3\n2) 4000000", " [1] 3\n [2] 4000000", "- 3\n\u2022 4000000"],
)
def test_the_markers_of_a_list_are_not_ids(read, text):
    assert ids(read(text)) == [3, 4_000_000]


def test_an_id_with_commas_in_it_is_not_taken_for_several(read):
    with pytest.raises(InputError, match='"4,000,100" could be one concept id or several'):
        read("3\n4,000,100\n")
    assert ids(read("3,100,4000000")) == [3, 100, 4_000_000]


def test_one_line_of_bad_json_is_placed_by_character(read):
    with pytest.raises(InputError, match="character 12, is not valid JSON"):
        read('{"items": [x]}\n')


def test_a_rejected_concept_does_not_return_as_a_descendant(read):
    found = read("concept_id,descendants,Include?\n1,TRUE,y\n2,FALSE,n\n")
    assert found.items == (Item(1, descendants=True), Item(2, excluded=True))


def test_a_rejected_exclusion_does_not_reject_its_concept(read):
    found = read("concept_id,descendants,excluded,Keep\n1,TRUE,FALSE,y\n2,FALSE,TRUE,n\n")
    assert (found.items, found.rejected) == ((Item(1, descendants=True),), ())


def test_any_other_column_of_answers_is_pointed_out(read):
    found = read("concept_id,Checked?,Exclusion reason\n1,y,\n2,n,Too mild\n")
    assert ids(found) == [1, 2]
    assert found.notes[0].endswith('Not used: "Checked?", "Exclusion reason".')
    assert ['"Checked?" was not applied' in note for note in found.notes] == [False, True]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("concept_id,Include?\n1,y\n2,maybe", 'line 3: "maybe" under "Include\\?" is neither'),
        ("concept_id,Include?\n1,y\n2,n\n3,", 'line 4: "Include\\?" is blank'),
        ("concept_id,Include A,Include B\n1,y,y\n2,y,n", 'line 3: "Include B" disagrees'),
        ("concept_id,Include/Exclude\n1,y", 'write "include" or "exclude"'),
        ("concept_id\n4.00E+06", 'line 2: "4.00E.06" under "concept_id" is not a concept id'),
        ("a_concept_id,b_concept_id\n1,2", "several columns of concept ids"),
        ("Q12.1", "is a code in ICD10, ICD10CM"),
        ("id,name\n1,Sun rash\n2,Hiccups", "no column of concept ids or codes"),
        ("https://atlas.example.org:8080/WebAPI", "neither a concept id nor a code"),
        (" \n", "is empty"),
        ("1, 5\n2, 5", "no header to tell them apart"),
        ("1, 530\n2, 77\n3,", "no header to tell them apart"),
        ("4 000 000\n3", "could be one concept id or several"),
        ("keep <- c(1)\nexclude <- c(2)", 'line 2: "exclude <'),
        ("1 Moon fever\n2 Waxing fever\n3 Moon cough: exclude", "line 3"),
        ("1\n# Excluded:\n2", 'line 2: "# Excluded:"'),
        ("NOT IN (1, 2)", "may leave something out"),
        ("#REF!\n3", "needs a header row"),
        ('// Mine\n{"items": []}', "line 1, is not valid JSON"),
        ("1,yes\n2,no", "needs a header row"),
        ("1,Moon fever,TRUE", "needs a header row"),
        ("Q11.* code except Q11.9", "may leave something out"),
        ("concept_id,name\n1,Moon\nExcluded concepts,\n2,Waxing", "line 3: .* seems to head rows"),
        ("concept_id,name\nabout 4000000,", "is not a concept id"),
        ('{"items": [{"concept": {}}]}', "Item 1 needs a whole number"),
        ('{"items": [{"concept": {"CONCEPT_ID": true}}]}', "Item 1 needs a whole number"),
        ('[{"CONCEPT_ID": 1, "isExcluded": "maybe"}]', 'true or false as "isExcluded"'),
        ('{\n"items": [', "line 2, is not valid JSON"),
        ('{"name": "A package"}', "holds no ATLAS expression"),
        (b"\xd0\xcf\x11\xe0", "is an .xls file"),
        (write_zip({"a.csv": b"1"})[:-30], "damaged or cut short"),
    ],
)
def test_what_is_ambiguous_or_faulty_is_asked_about(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_file_is_split_into_its_sets(vocabulary, tmp_path):
    merged_names = b"codelist_name,concept_id\nA,1\n,2\nB,3\n"
    sheets = {"Notes": [["Hello"]], "A": [["concept_id"], [1], ["2"]], "B": [["concept_id"], [3]]}
    for data in (merged_names, write_xlsx(sheets)):
        found = read_sets(data, "sets", vocabulary)
        assert {each.name: ids(each) for each in found} == {"A": [1, 2], "B": [3]}
    (path := tmp_path / "sets.csv.gz").write_bytes(gzip.compress(merged_names))
    found = read_sets(read_file(path), path.name, vocabulary)
    assert ids(only_set(sets_named(found, "b"))) == [3]
    for name in (None, "C"):
        with pytest.raises(InputError, match='"A", "B"'):
            only_set(sets_named(found, name))


def test_value_sets_by_rule_or_by_expansion(read):
    def value_set(**parts):
        return json.dumps({"resourceType": "ValueSet", **parts})

    icd = "http://hl7.org/fhir/sid/icd-10-cm"
    branch = {"system": "http://snomed.info/sct", "filter": [{"op": "is-a", "value": "77001"}]}
    rules = {"include": [branch], "exclude": [{"system": icd, "concept": [{"code": "Q12.1"}]}]}
    assert read(value_set(compose=rules)).items == (Item(1, True), Item(11, excluded=True))

    whole_system = {"include": [{"system": icd}]}
    listed = [{"abstract": True, "contains": [{"system": icd, "code": "Q11.9"}]}]
    assert ids(read(value_set(compose=whole_system, expansion={"contains": listed}))) == [10]
    for op, value in (("is-a", "Q11"), ("in", "Q11.9, Q99.9")):
        rule = {"system": icd, "filter": [{"op": op, "value": value}]}
        assert read(value_set(compose={"include": [rule]})).items == (Item(10),)
    lab_branch = {"include": [branch | {"system": "http://loinc.org"}]}
    cut_short = {"total": 9, "contains": listed}
    for parts in ({"compose": whole_system}, {"compose": lab_branch}, {"expansion": cut_short}):
        with pytest.raises(InputError, match="does not list all its codes"):
            read(value_set(**parts))


#: For each set of each real file: its items, those with descendants, and those excluded.
REAL_FILES = {
    "atlas-cohort-crlf.json": [(14, 0, 0)],
    "atlas-export-browser.csv": [(10, 10, 0)],
    "atlas-export-server.csv": [(3, 3, 0), (2, 2, 1)],
    "atlas-expression.json": [(1, 1, 0)],
    "camelcase-expression-bom.csv": [(19, 19, 0)],
    "circe-concept-set-list.json": [(2, 2, 0)],
    "codelistgenerator-candidates.csv": [(2, 0, 0)],
    "concept-table-rows-na.csv": [(1, 0, 0)],
    "hand-reviewed-crlf.csv": [(144, 0, 0)],
    "ids-only-expression.json": [(2, 1, 1)],
    "omopgenerics-codelist.csv": [(10, 0, 0)],
    "study-concepts.xlsx": [(31, 0, 0)],
}


@pytest.mark.parametrize("name", REAL_FILES)
def test_files_that_people_saved(shared_data, vocabulary, name):
    choices = Choices(keeps_unknown_ids=True)
    sets = read_sets((shared_data / "formats" / name).read_bytes(), name, vocabulary, choices)
    assert REAL_FILES[name] == [
        (len(s.items), sum(i.descendants for i in s.items), sum(i.excluded for i in s.items))
        for s in sets
    ]


def assert_read_or_refused(data, vocabulary):
    with suppress(InputError):
        for each in read_sets(data, "fuzz", vocabulary):
            assert all(type(i) is int and 0 <= i < 2**63 for i in ids(each))


@pytest.fixture(scope="module")
def samples(vocabulary):
    written = [export(ConceptSet("Moon", ITEMS), format, vocabulary).data for format in WRITERS]
    return [*written, ATLAS_CSV.encode(), N3C_CSV.encode(), b"ICD10CM:Q11.9, 1"]


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.data())
def test_a_damaged_file_never_crashes_the_reader(vocabulary, samples, data):
    sample = data.draw(st.sampled_from(samples))
    start, length = data.draw(st.integers(0, len(sample))), data.draw(st.integers(0, 8))
    patch = data.draw(st.binary(max_size=4) | st.text('",;\n[]{}1.', max_size=4).map(str.encode))
    assert_read_or_refused(sample[:start] + patch + sample[start + length :], vocabulary)


KEYS = ["items", "concept", "CONCEPT_ID", "expression", "name", "ConceptSets", "isExcluded"]
DOCUMENTS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["1", "[]", "x"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(DOCUMENTS)
def test_json_of_any_shape_never_crashes_the_reader(vocabulary, document):
    assert_read_or_refused(json.dumps(document).encode(), vocabulary)
