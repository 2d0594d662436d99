import pytest

from conceptset.errors import InputError
from conceptset.formats.workbooks import write_xlsx
from conceptset.variables.reading import File, read_classes, read_examples, read_inputs
from conceptset.variables.task import NO_CLASS, Variable

DBGAP = b"""<?xml version="1.0"?><data_table study_id="phs9"><description>The table</description>
<variable id="phv1.v2"><name>GRIP</name><description>Grip
  &amp; pinch</description><value code="1">Yes</value></variable></data_table>"""
REDCAP = b"""Variable / Field Name,Form Name,Field Type,Field Label
intro,main,descriptive,Welcome
cups,main,text,"<div class=""x""><b>Cups</b> if <3 or >5&nbsp;a day</div>"
"""


def variables(*contents):
    return read_inputs([File("f", data) for data in contents], None, None).task.variables


def test_reads_dbgap_redcap_and_workbooks_together():
    workbook = write_xlsx({"DD": [["My study"], ["VARNAME", "VARDESC"], ["NA", "Sodium"]]})
    assert variables(DBGAP, REDCAP, workbook) == [
        Variable("phv1.v2", "GRIP", "Grip & pinch", "phs9"),
        Variable("cups", "cups", "Cups if <3 or >5 a day", "f"),
        Variable("NA", "NA", "Sodium", "f"),
    ]


def test_an_id_that_two_dictionaries_share_gains_their_names():
    files = [File("in/one.csv", REDCAP), File("two.csv", REDCAP + b"age,main,text,Age\n")]
    found = read_inputs(files, None, None).task.variables
    assert [(v.id, v.study) for v in found] == [
        ("one/cups", "one"),
        ("two/cups", "two"),
        ("age", "two"),
    ]


@pytest.mark.parametrize(
    ("last", "ids"),
    [
        (b"Total,,12", ["a"]),
        (b",TOTAL:,", ["a"]),
        (b"-----,,", ["a"]),
        (b"3,total,", ["a", "3"]),
        (b"total,Total score,", ["a", "total"]),
    ],
)
def test_a_spreadsheets_total_is_no_variable(last, ids):
    assert [v.id for v in variables(b"name,description,n\na,Age,12\n" + last)] == ids


def test_a_repeated_row_counts_once():
    assert len(variables(b"name,description\na,Age\na,Age\n")) == 1


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"name,description\na,Age\na,Arm\n", 'have the id "a"'),
        (b"name,description\n,Age\n", "line 2, has no id"),
        (b"name,words\na,Age\n", "needs a header row"),
        (b"description,unit\nAge,years\n", "variable_id or name"),
        (b"name,description\n", "lists no variables"),
        (DBGAP[:-9], "not valid XML"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entities"),
    ],
)
def test_bad_dictionaries_get_one_clear_error(data, message):
    with pytest.raises(InputError, match=message):
        variables(data)


def test_classes_keep_one_spelling_and_blank_rows_teach_nothing():
    declared = read_classes(File("c", b"Class;Description\nGrip;Of the hand\nNa;NA\n"))
    rows = b"name,description,class\na,x,GRIP\nb,x,\nc,x,None\nd,x,NA\ne,x,Tea\nf,x,tea\ng,x,Na\n"
    labels = {e.variable.id: e.label for e in read_examples(File("l", rows), declared)}
    assert declared == {"Grip": "Of the hand", "Na": ""}
    assert labels == {"a": "Grip", "c": NO_CLASS, "e": "Tea", "f": "Tea", "g": "Na"}


def test_reads_every_real_sample(shared_data):
    paths = sorted((shared_data / "variables" / "formats").iterdir())
    assert paths
    for path in paths:
        found = variables(path.read_bytes())
        assert len(found) > 5 and all(variable.name for variable in found)
        if path.suffix == ".xml":
            assert len(found) == path.read_bytes().count(b"<variable ")


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"Path\tFieldID\tField\tNotes\nBody\t50\tHeight\tBarefoot.", {"50": "Height"}),
        (b"field_id,title,notes\n50,Height,Barefoot.", {"50": "Height"}),
        (b"entity,name,description,title\nparticipant,p50_i0,,Height", {"p50_i0": "Height"}),
        (b"Field,Type,Description\nht,int,Height", {"ht": "Height"}),
        (b"Column,UDI,Type,Description\n1,50-0.0,Continuous,Height", {"50-0.0": "Height"}),
        (b"Item,Question\nq1,How tall?\n```", {"q1": "How tall?"}),
        (b"var,var_label,value\nsex,Sex,1\n,,2", {"sex": "Sex"}),
        (b"Title,My study\nname,label\nht,Height", {"ht": "Height"}),
        (b"Variable,SAS Label,English Text\nBMXHT,Height,Height (cm)", {"BMXHT": "Height (cm)"}),
        (
            b"variable,label,description\nsbp,Systolic,\nht,Height,No shoes\nwt,,Weight",
            {"sbp": "Systolic", "ht": "Height - No shoes", "wt": "Weight"},
        ),
        (
            b"Variable Name,Variable Description,Data File Name\n"
            b"SEQN,Number,DEMO\nSEQN,Number.,BMX\nBMXHT,Height,BMX\nBMXHT,Height,BMX_B",
            {"DEMO/SEQN": "Number", "BMX/SEQN": "Number.", "BMXHT": "Height"},
        ),
    ],
)
def test_reads_the_titles_of_published_dictionaries(data, expected):
    assert {v.id: v.description for v in variables(data)} == expected


@pytest.mark.parametrize(
    ("label", "text"),
    [
        ("Potassium <LLN or creatinine >ULN", None),
        ("Is x <a or y >b? <unknown> <p value>", None),
        ("mother&parent R&D", None),
        ("<FONT color=red>K</font> &lt;3<br/>kg/m<sup>2</sup>", "K <3 kg/m2"),
    ],
)
def test_only_html_is_taken_out_of_a_redcap_label(label, text):
    (found,) = variables(f"field_name,field_label\nk,{label}".encode())
    assert found.description == (text or label)


def test_says_how_each_column_was_taken():
    file = File("d.csv", b"name,label,unit,class\nht,Height,cm,Size")
    ignored, taken = (read_inputs([file], None, None, takes) for takes in (False, True))
    start = "d.csv: took “name” as the id and the name, “label” as the description"
    assert (ignored.columns, ignored.labels) == ([f"{start}. Not used: “unit”, “class”."], {})
    assert taken.columns == [f"{start}, “class” as the class. Not used: “unit”."]
    assert (taken.labels, taken.answered) == ({0: "Size"}, [])


def test_the_data_types_of_a_codebook_are_no_classes():
    file = File("d.csv", b"name,label,class\nht,Height,numeric\nsex,Sex,factor\non,Day,Date")
    assert read_inputs([file], None, None, takes_classes=True).labels == {}
