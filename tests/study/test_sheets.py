import io

import openpyxl
import pytest
from sklearn.metrics import cohen_kappa_score

from conceptset.errors import InputError
from conceptset.study.sheet_in import read_sheet
from tests.review.desk import answer
from tests.study.office import ROWS, filled

CYST = "Nasal cyst"
ACUTE, CHRONIC, OTHER = (
    (CYST, it) for it in ("acute nasal cyst", "chronic nasal cyst", "dermal cyst")
)
LEE = {ACUTE: ("no", "=Too brief"), CHRONIC: "no", OTHER: "Yes", (CYST, "nasal cyst"): "y"}
KIM = {ACUTE: "yes", CHRONIC: "Exclude", OTHER: "no", (CYST, "nasal cyst"): "yes"}


@pytest.fixture
def sheet(office):
    return office.build().review_sheet()


def test_a_sheet_has_members_near_misses_and_reasons_and_text_stays_text(office):
    data = office.build('"=HYPERLINK(""x"")",outcome,,Nasal cyst', *ROWS[1:]).review_sheet(
        "outcomes"
    )
    assert data == office.study.review_sheet("outcome")
    titles, *rows = openpyxl.load_workbook(io.BytesIO(data))["Review"]
    assert [cell.value for cell in titles[:5]] == [
        "Set",
        "Concept",
        "In the set",
        "Verdict",
        "Comment",
    ]
    assert {row[0].value for row in rows} == {'=HYPERLINK("x")', "Nasal ulcer"}
    assert {row[0].data_type for row in rows} == {"s"}
    assert {row[2].value for row in rows} == {"yes", "no"}
    assert all(row[7].value for row in rows if row[2].value == "no")


def test_verdicts_move_only_their_own_concepts_and_name_their_reviewer(office, sheet):
    before = office.held(CYST)
    taken = office.bring(sheet, "Dr Lee", LEE | {(CYST, "recurrent nasal cyst"): ("unsure", "Ask")})
    assert (taken.verdicts, taken.comments, taken.problems) == (4, 1, [])
    assert office.held(CYST) == before - {ACUTE[1], CHRONIC[1]} | {OTHER[1]}
    said = {(each.author, each.note) for each in office.view(office.line(CYST).draft_id).said}
    assert said == {("Dr Lee", "=Too brief"), ("Dr Lee", ""), ("Dr Lee", "Unsure. Ask")}


@pytest.mark.parametrize("order", [1, -1])
def test_two_reviewers_give_agreement_and_disputes_whoever_comes_first(office, sheet, order):
    before = office.held(CYST)
    for name, verdicts in [("Lee", LEE), ("Kim", KIM)][::order]:
        office.bring(sheet, name, verdicts | {("Nasal ulcer", "nasal ulcer"): "yes"})
    status = office.study.status()
    [agreement] = status.agreements
    assert (agreement.reviewers, agreement.concepts, agreement.percent) == (("Kim", "Lee"), 5, 60)
    assert agreement.kappa == pytest.approx(cohen_kappa_score([0, 0, 1, 1, 1], [1, 0, 0, 1, 1]))
    assert {each.name.lower() for each in status.disputes} == {ACUTE[1], OTHER[1]}
    assert office.held(CYST) == before - {CHRONIC[1]}
    assert (status.sets[0].name, status.sets[0].state) == (CYST, "warning")


def test_a_dispute_stays_settled_when_a_sheet_comes_again(office, sheet):
    office.bring(sheet, "Lee", LEE)
    office.bring(sheet, "Kim", KIM)
    office.bring(office.study.adjudication_sheet(), "Chief", {ACUTE: ("no", "As Lee says")})
    office.take(office.line(CYST).draft_id, answer("dermal cyst"))
    office.study.save()
    version = office.study.about.version
    assert office.bring(sheet, "kim", KIM).repeated == 4
    status = office.study.status()
    assert (status.disputes, status.agreements[0].agreed, status.about.version) == ([], 2, version)
    assert {ACUTE[1], OTHER[1]} & office.held(CYST) == {OTHER[1]}


def test_a_sheet_does_not_overrule_an_earlier_answer_or_undo_an_approval(office, sheet):
    office.take(office.line(CYST).draft_id, answer("-acute nasal cyst"))
    office.study.approve("Nasal ulcer")
    office.bring(sheet, "Kim", {ACUTE: "yes", ("Nasal ulcer", "nasal ulcer"): "yes"})
    assert ACUTE[1] not in office.held(CYST)
    assert [it.author for it in office.study.status().disputes[0].verdicts] == ["Kim", "ann"]
    assert office.line("Nasal ulcer").state == "approved"


def test_the_closer_verdict_holds_within_a_branch(office, sheet):
    office.bring(sheet, "Lee", {ACUTE: "yes", (CYST, "nasal cyst"): "no, with all under it"})
    assert office.held(CYST) == {ACUTE[1]}


def test_a_verdict_on_an_ingredient_covers_its_products(office, sheet):
    verdicts = {("Alphacillin", "alphacillin"): "no", ("Alphacillin", "gammazole"): "yes"}
    office.bring(sheet, "Lee", verdicts)
    assert {"gammazole 5 mg tablet", "alphacillin 5 mg tablet"} & office.held("Alphacillin") == {
        "gammazole 5 mg tablet"
    }
    assert office.bring(sheet, "Lee", verdicts).repeated == 2


def test_comments_wait_in_the_status_until_someone_answers_or_approves(office, sheet):
    book = openpyxl.load_workbook(io.BytesIO(sheet))
    book["Sets"]["F2"] = "It lacks polyps"
    book.save(commented := io.BytesIO())
    office.bring(
        commented.getvalue(), "Lee", {ACUTE: "?", (CYST, "nasal cyst"): ("yes", "Plainly")}
    )

    def waiting():
        return [flag.message for flag in office.line(CYST).flags if flag.kind == "comment"]

    assert waiting() == ['Lee, on "Acute nasal cyst": Unsure.', "Lee: It lacks polyps"]
    assert "Plainly" in str(office.view(office.line(CYST).draft_id).said)
    office.take(office.line(CYST).draft_id, answer(ACUTE[1]))
    assert waiting() == ["Lee: It lacks polyps"]
    office.study.approve(CYST)
    assert waiting() == []


def test_a_faulty_line_is_named_with_its_comment_and_loses_no_other(office, sheet):
    faulty = {CHRONIC: "agree", (CYST, "polyps"): ("yes", "Add them"), ("Gout", "nasal cyst"): "no"}
    taken = office.bring(sheet, "Lee", {ACUTE: "no"} | faulty)
    assert taken.verdicts == 1
    for problem, cause in zip(taken.problems, ["no verdict", '"Add them"', '"Gout"'], strict=True):
        assert cause in problem


def test_a_sheet_needs_its_reviewer_and_its_own_study(office, sheet):
    with pytest.raises(InputError, match="who reviewed"):
        read_sheet(filled(sheet, None, LEE), "r.xlsx")
    office.build(name="Another")
    with pytest.raises(InputError, match="another study"):
        office.bring(sheet, "Lee", LEE)


def test_a_sheets_very_first_verdict_does_not_have_the_set_proposed_anew(office):
    sheet = office.build("Acute nasal cyst,outcome,,").review_sheet()
    before = office.held("Acute nasal cyst")
    office.bring(sheet, "Lee", {("Acute nasal cyst", "acute nasal cyst"): "no"})
    assert office.held("Acute nasal cyst") == before - {"acute nasal cyst"}
