"""A set whose name was only guessed at says so everywhere, until it is approved."""

import io
import json

import openpyxl
import pytest

from conceptset.review import steps
from conceptset.study.guesses import Guess
from tests.review.desk import answer
from tests.study.package.support import sheets_of

NAME = "Dermal fibrosis of Qwxz"
GUESS = Guess(NAME, "Dermal fibrosis")
MARKED = f"{NAME} (unapproved guess - taken for Dermal fibrosis)"


def test_every_file_marks_a_guess_until_it_is_approved(office, tmp_path):
    study = office.build(f"{NAME},outcome; negative control,,", "Nasal cyst,indication,,")
    study.write_package(folder := tmp_path / "package")
    for file in ("appendix.html", "Cohorts.csv", "negativeControlOutcomes.csv", "cohorts/1.json"):
        assert MARKED in (folder / file).read_text()
    assert len(list(folder.glob("concept-sets/*unapproved-guess*"))) == 2
    assert "For 2 sets (no. 1, 2) the software could only" in (folder / "appendix.html").read_text()
    sheets = sheets_of((folder / "appendix.xlsx").read_bytes())
    assert {row["Concept Set Name"] for row in sheets["Sets"]} == {MARKED, "Nasal cyst"}
    listed = json.loads((folder / "conceptset-package.json").read_text())["sets"][0]
    assert (listed["name"], listed["guess"]["taken_for"]) == (NAME, "Dermal fibrosis")

    study.approve(NAME)
    study.write_package(folder)
    assert not [it for it in folder.rglob("*.*") if b"unapproved" in it.read_bytes() + bytes(it)]
    assert "The set has been approved since." in (folder / "appendix.html").read_text()
    assert (office.line(NAME).guess, "guess" in office.kinds(NAME)) == (None, False)

    office.take(office.line(NAME).draft_id, answer("dermal cyst"))
    assert GUESS in [each.guess for each in office.study.status().sets]


def test_a_reviewer_sees_the_mark_and_may_copy_it_to_a_new_line(office):
    sheet = office.build(f"{NAME},outcome,,").review_sheet()
    assert openpyxl.load_workbook(io.BytesIO(sheet))["Review"]["A2"].value == MARKED
    taken = office.bring(sheet, "lee", {(MARKED, "dermal ulcer"): "yes"})
    assert (taken.verdicts, taken.problems) == (1, [])
    assert office.line(NAME).guess == GUESS


@pytest.mark.parametrize(("seeds", "guess"), [(NAME, GUESS), ("Dermal fibrosis", None)])
def test_a_seed_in_words_may_be_a_guess_too(office, seeds, guess):
    office.build(f"Primary,outcome,,{seeds}")
    assert office.line("Primary").guess == guess


def test_seeds_end_a_guess_only_once_the_set_follows_them(office):
    office.build(f"{NAME},outcome,,")
    office.save(office.line(NAME).draft_id)
    office.build(f"{NAME},outcome,,Dermal ulcer")
    line = office.line(NAME)
    assert "dermal fibrosis" in office.held(NAME)
    assert (line.guess, line.state, line.reading) == (GUESS, "warning", "Dermal fibrosis (a guess)")
    view = office.view(line.draft_id)
    office.take(line.draft_id, steps.Take(revision=view.revision))
    assert office.line(NAME).guess is None


def test_a_guess_that_was_saved_is_one_in_another_study(office):
    office.build(f"{NAME},outcome,,")
    office.save(office.line(NAME).draft_id)
    office.build("Primary,outcome,,saved:1", filename="other.csv")
    assert office.line("Primary").guess == GUESS


def test_a_guess_does_not_inherit_the_approval_of_the_set_that_it_was_taken_for(office):
    office.build("Dermal fibrosis,outcome,,", "Nasal cyst,indication,,").approve("Dermal fibrosis")
    office.build(f"{NAME},outcome,,", "Nasal cyst,indication,,")
    assert (office.line(NAME).guess, office.line(NAME).approved) == (GUESS, None)
