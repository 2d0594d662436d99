import pytest

from conceptset.errors import InputError, LimitError
from conceptset.formats.workbooks import write_xlsx
from conceptset.study.indexes import with_components
from conceptset.study.protocol import read_protocol
from conceptset.study.roles import roles_in
from tests.study.office import protocol


def read(*rows):
    return read_protocol(protocol(*rows), "p.csv")


@pytest.mark.parametrize(
    ("cell", "roles"),
    [
        ("Negative control outcome", ["negative control"]),
        ("negative_controls", ["negative control"]),
        ("NCO", ["negative control"]),
        ("Exclusion: prior exposure", ["exclusion"]),
        ("Contraindication", ["exclusion"]),
        ("Inclusion criterion", ["indication"]),
        ("Target population", ["indication"]),
        ("Active comparator", ["exposure"]),
        ("Primary end-point", ["outcome"]),
        ("Outcome (safety)", ["outcome"]),
        ("Baseline co-morbidity", ["covariate"]),
        ("outcome; covariate", ["outcome", "covariate"]),
        ("banana", []),
    ],
)
def test_roles_as_people_spell_them(cell, roles):
    assert roles_in(cell) == roles


def test_seeds_are_ids_codes_words_or_a_set():
    found = read(
        'a,,,"12, 13"',
        "b,,,14.0",
        'c,,,"ICD10CM:K01.9, K02.9; nasal cyst"',
        "d,,,saved:3",
        "e,,,0389",
    )
    assert [(row.seeds, row.source) for row in found.rows] == [
        ((12, 13), ""),
        ((14,), ""),
        (("ICD10CM:K01.9, K02.9", "nasal cyst"), ""),
        ((), "saved:3"),
        (("0389",), ""),
    ]


def test_a_faulty_row_is_named_and_loses_no_other():
    found = read("a,,,", ",outcome,has no name,", f"{'x' * 501},,,", "d,,,")
    assert [row.name for row in found.rows] == ["a", "d"]
    assert [(row.row, row.problem[:10]) for row in found.unread] == [
        (3, "It has no "),
        (4, "It has 501"),
    ]


def test_a_row_that_lost_letters_to_another_code_page_is_not_guessed_at():
    found = read_protocol("name\nAsthma\nSjögren syndrome".encode("cp1252"), "p.csv")
    assert ([row.name for row in found.rows], [row.row for row in found.unread]) == (
        ["Asthma"],
        [3],
    )


def test_a_workbook_with_a_title_other_sheets_and_roles_written_once():
    roles = ["Outcomes", "", "", "Covariates", ""]
    rows = [[role, name, "Ann"] for role, name in zip(roles, "abcde", strict=True)]
    sheets = {
        "Team": [["Name", "Email"], ["Ann", "ann@example.org"]],
        "Sets": [["Table 2. Variables"], [], ["Type", "Concept set name", "Owner"], *rows],
    }
    found = read_protocol(write_xlsx(sheets), "p.xlsx")
    assert [row.role for row in found.rows] == ["outcome"] * 3 + ["covariate"] * 2
    assert found.notes[0] == 'These columns were not read: "Owner".'


def test_a_column_called_set_holds_the_names_if_no_other_does():
    [row] = read_protocol(b"Set,Role\nAsthma,outcome", "p.csv").rows
    assert (row.name, row.source) == ("Asthma", "")


def test_a_role_that_is_only_left_out_is_not_filled_in():
    assert read("a,outcome,,", "b,exposure,,", "c,,,").rows[2].role is None


def test_a_table_that_is_no_protocol_is_refused():
    with pytest.raises(InputError, match='a column "name"'):
        read_protocol(b"concept_id\n12", "p.csv")
    with pytest.raises(LimitError, match="500"):
        read(*(f"set {number},,," for number in range(501)))


@pytest.mark.parametrize(
    ("name", "sets"),
    [
        ("Charlson", 17),
        ("Charlson Comorbidity Index (Quan 2005)", 17),
        ("CCI", 17),
        ("Elixhauser comorbidities", 31),
        ("CHA2DS2-VASc score", 5),
        ("Renal disease (Charlson)", 1),
        ("Charlson renal disease", 1),
        ("Rheumatic disease", 1),
    ],
)
def test_an_index_gives_its_components(snapshot, name, sets):
    rows = with_components(read(f"{name},covariate,,"), snapshot).rows
    assert len({row.name for row in rows}) == sets
    assert {row.role for row in rows} == {"covariate"}
