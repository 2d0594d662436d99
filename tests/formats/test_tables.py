import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptset.errors import InputError
from conceptset.formats.tables import read_table, whole_number, write_csv
from conceptset.formats.workbooks import write_xlsx

ROWS = [["1", "Left, right"], ["2", "Up"]]


def table_of(content):
    return read_table(content.encode() if isinstance(content, str) else content, "t.csv", ["id"])


@pytest.mark.parametrize(
    "text",
    [
        'id,name\n1,"Left, right"\n2,Up\n',
        '\ufeffID,Name\r\n1,"Left, right"\r\n2,Up',
        'id,name\r1,"Left, right"\r2,Up\r',
        "sep=;\nid;name\n1;Left, right\n2;Up\n",
        "id\tname\n1\tLeft, right\n2\tUp\n",
        "id|name\n1|Left, right\n2|Up\n",
        'A title, with a comma\n\nId\n,\nid,name\n1,"Left, right"\n,\n\n2,Up\n# Ends here\n',
        ' "id" , "name" \n1 , "Left, right" \n2, Up\n',
        'id,name\n1,"Left, right",\nid,name\n2,Up,\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    table = table_of(text)
    assert (table.keys, table.rows) == (["id", "name"], ROWS)


@pytest.mark.parametrize("name", ['The "big", red one', 'Disc of 5"', '"Odd" start', 'a "b" c'])
def test_quotes_that_atlas_did_not_escape_stay_in_their_cell(name):
    table = table_of(f'"id","name","flag"\n1,"{name}","TRUE"\n2,"Up",null\n')
    assert table.rows == [["1", name, "TRUE"], ["2", "Up", "null"]]


def test_a_quote_in_an_athena_file_is_data():
    assert table_of('id\tname\n1\t"Open\n2\tUp\n').rows == [["1", '"Open'], ["2", "Up"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,name\n1,Left, right\n", "line 2, has 3 cells"),
        ('id,name,flag\n1,Up,y\n2,"Cut sh', "line 3, has an unmatched quote"),
        ("name\nUp\n", "needs a header row with one of: id"),
        ("id\n1\n".encode("utf-16"), "not UTF-8 text"),
        (write_xlsx({"A": [["id"]], "B": [["id"]]}), r"several sheets \(A, B\)"),
    ],
)
def test_an_unreadable_table_is_refused_with_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        table_of(content)


def test_another_code_page_costs_only_its_letters(caplog):
    assert table_of("id,name\n1,Café\n".encode("cp1252")).rows == [["1", "Caf\ufffd"]]
    assert "not UTF-8" in caplog.text


def test_two_different_columns_of_one_name_are_not_guessed_between():
    assert table_of("id,ID\n1,1\n").column("id") == ["1"]
    with pytest.raises(InputError, match="two different columns"):
        table_of("id,ID\n1,2\n").column("id")


def test_lines_are_counted_as_an_editor_counts_them():
    assert table_of('Title\nid,name\n1,"Two\nlines"\n\n2,Up\n').lines == [3, 6]


@pytest.mark.parametrize("text", ["4000000", "4000000.0", "4,000,000", "4\xa0000\xa0000", "4e+06"])
def test_whole_numbers_in_their_usual_spellings(text):
    assert whole_number(text) == 4_000_000


@pytest.mark.parametrize("text", ["4.00E+06", "1.5", "-1", "12a", "9" * 19, "²", ""])
def test_what_may_be_rounded_or_is_no_whole_number(text):
    assert whole_number(text) is None


def test_a_workbook_is_read_as_excel_shows_it():
    workbook = openpyxl.Workbook()
    for row in (["A title"], [], [None, "id", "a", "b", "c"], [None, 1, 8.4, 250.1, 1.005]):
        workbook.active.append(row)
    workbook.active["C4"].number_format = "000.00"
    workbook.active["D4"].number_format = workbook.active["E4"].number_format = "0.00"
    workbook.active["XFD99999"].number_format = "@"
    hidden = workbook.create_sheet()
    hidden.append(["id"])
    hidden.sheet_state = "hidden"
    workbook.save(file := io.BytesIO())
    assert table_of(file.getvalue()).rows == [["", "1", "008.40", "250.10", "1.005"]]


def test_a_cell_that_is_struck_through_is_read_as_deleted():
    workbook = openpyxl.Workbook()
    for row in (["id", "name"], [1, "Kept"], [2, "Struck"], [None, "Renamed"], [4, "Kept too"]):
        workbook.active.append(row)
    for place in ("A3", "B3", "A4", "B5"):
        workbook.active[place].font = openpyxl.styles.Font(strike=True)
    workbook.active["A2"].font = openpyxl.styles.Font(bold=True, strike=False)
    workbook.save(file := io.BytesIO())
    assert table_of(file.getvalue()).rows == [["1", "Kept"], ["", "Renamed"], ["4", ""]]


def test_no_text_becomes_a_formula():
    cells = ["=1+1", "+A1", "-A1", "@A1", "{=A1}", "<r>a</r>"]
    assert write_csv([cells, [-1, "-1.5"]]) == b"'=1+1,'+A1,'-A1,'@A1,{=A1},<r>a</r>\r\n-1,-1.5\r\n"
    sheet = openpyxl.load_workbook(io.BytesIO(write_xlsx({"S": [cells]}))).active
    assert [(cell.value, cell.data_type) for cell in sheet[1]] == [(cell, "s") for cell in cells]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("ab=+-@'\",;| \n", max_size=8).map(str.strip), min_size=1, max_size=5))
def test_written_text_is_read_back(names):
    rows = [[str(number), name] for number, name in enumerate(names)]
    assert table_of(write_csv([["id", "name"], *rows])).rows == rows
