import json
import random
from contextlib import closing
from datetime import timedelta
from unittest import mock

import pytest

from conceptset.errors import ConflictError, ForbiddenError, InputError
from conceptset.proposal.proposer import Proposer
from conceptset.review import steps
from conceptset.store.saved import backup, drafts, sets
from conceptset.store.saved.database import open_file
from conceptset.study import assessment
from conceptset.study.study import Study
from tests.assistant.model import Script
from tests.clinic import branch, expression
from tests.review.desk import answer, undo
from tests.study.office import ROWS, Office

REWORDED = ("Nasal cyst,indication,excluding acute,", *ROWS[1:])


def test_a_rerun_with_nothing_changed_adds_no_version(office):
    first = office.build()
    assert "acute nasal cyst" in office.held("Nasal cyst")
    assert (office.build().about, office.moved()) == (first.about, {})
    assert sets.list_sets(office.saved) == drafts.drafts_of(office.saved, "ann") == []


def test_a_reopened_study_proposes_only_the_sets_that_changed_since_its_version(
    office, monkeypatch
):
    monkeypatch.setattr(assessment, "REMEMBERED", 0)  # As in a new process each time.
    built = office.build().status()
    draft_id = office.line("Nasal cyst").draft_id
    with mock.patch.object(Proposer, "propose", autospec=True, side_effect=Proposer.propose) as spy:
        assert (office.study.status(), spy.call_count) == (built, 0)
        office.take(draft_id, answer("-acute nasal cyst"))
        spy.reset_mock()
        answered = office.study.status()
        assert [call.args[1].name for call in spy.call_args_list] == ["Nasal cyst"]
        office.study.save()
        spy.reset_mock()
        assert (office.study.status().sets, spy.call_count) == (answered.sets, 0)
        office.refresh()
        office.study.status()
        assert spy.call_count == len(ROWS)


def test_an_unread_row_loses_no_other_and_its_set_comes_back_with_its_decisions(office):
    office.build()
    office.take(office.line("Nasal cyst").draft_id, answer("-acute nasal cyst"))
    status = office.build("Nasal cyst,indication,,999999", *ROWS[1:], "Qwxz,,,").status()
    assert [(each.row, each.name) for each in status.unread] == [(2, "Nasal cyst"), (6, "Qwxz")]
    assert len(status.sets) == 3
    office.build("Dermal cyst,outcome,,", *ROWS)
    assert office.moved()["Nasal cyst"].startswith("Came back")
    assert "acute nasal cyst" not in office.held("Nasal cyst")
    assert [office.line(name).number for name in ("Nasal cyst", "Dermal cyst")] == [1, 5]


def test_a_known_name_that_the_vocabulary_lacks_is_not_read_from_its_description(office):
    rows = "Metformin,exposure,nasal cyst,", "Qwxz 3,outcome,nasal cyst,"
    assert [each.name for each in office.build(*rows).status().unread] == ["Metformin"]


def test_a_protocol_with_no_readable_row_saves_nothing(office):
    with pytest.raises(InputError, match="No row"):
        office.build("Qwxz,,,")
    assert office.build().about.version == 1


def test_new_wording_proposes_anew_under_the_answers_and_can_be_undone(office):
    office.build()
    draft_id = office.line("Nasal cyst").draft_id
    office.take(draft_id, answer("dermal cyst", "Alike"), author="bob")
    office.build(*REWORDED)
    assert "dermal cyst" in office.held("Nasal cyst")
    assert "acute nasal cyst" not in office.held("Nasal cyst")
    assert list(office.moved()) == ["Nasal cyst"]
    assert "changed its description. 1 new answer or note by bob" in office.moved()["Nasal cyst"]
    office.take(draft_id, undo())
    office.build(*REWORDED)
    assert "acute nasal cyst" in office.held("Nasal cyst")


def test_new_wording_only_suggests_changes_to_a_set_that_a_person_saved(office):
    office.build().approve("nasal cyst", comment="Checked")
    before, line = office.held("Nasal cyst"), office.line("Nasal cyst")
    assert (line.state, line.approved.author, line.approved.comment) == (
        "approved",
        "ann",
        "Checked",
    )
    office.build(*REWORDED)
    office.take(line.draft_id, steps.Annotate(concept_id=1, note="Seen"))
    assert office.held("Nasal cyst") == before
    assert "no longer as ann approved it" in office.moved()["Nasal cyst"]
    assert "suggestions" in office.kinds("Nasal cyst")
    assert len(sets.list_versions(office.saved, 1)) == 1


def test_a_renamed_row_or_another_role_keeps_the_set(office):
    office.build()
    draft_id = office.line("Nasal cyst").draft_id
    office.take(draft_id, answer("-acute nasal cyst"))
    office.build("Cyst of the nose,indication,,Nasal cyst", "Alphacillin,covariate,,", *ROWS[2:])
    assert office.line("Cyst of the nose").draft_id == draft_id
    assert "acute nasal cyst" not in office.held("Cyst of the nose")
    assert office.moved()["Alphacillin"] == "The protocol changed its role."


def test_a_new_vocabulary_changes_no_item_and_shows_what_moved(office):
    office.build().approve("Nasal cyst")
    draft_id = office.line("Nasal cyst").draft_id
    items = office.open(draft_id).draft.items
    office.refresh()
    assert office.build().about.version == 3
    assert office.open(draft_id).draft.items == items
    assert "v5.0 01-JUL-25" in office.moved()[""]
    assert "60 concepts joined" in office.moved()["Nasal cyst"]
    assert (office.line("Nasal cyst").state, "drifted" in office.kinds("Nasal cyst")) == (
        "warning",
        True,
    )
    office.study.approve(1)
    assert office.line("Nasal cyst").state == "approved"


def test_existing_sets_are_taken_as_they_are_and_followed(office, tmp_path):
    set_id, file = office.store("nasal cyst", "dermal cyst"), tmp_path / "own.json"
    file.write_text(json.dumps(expression("nasal ulcer+")))
    rows = f"A,,,saved:{set_id}", "B,,,own.json", "C,,,library:renal cyst", "D,,,gone.json"
    status = office.build(*rows, folder=tmp_path).status()
    assert [each.name for each in status.unread] == ["D"]
    assert (office.held("A"), office.held("B")) == (
        {"nasal cyst", "dermal cyst"},
        branch("nasal ulcer"),
    )
    assert office.build(*rows, folder=tmp_path).about.version == 1

    office.take(office.line("B").draft_id, answer("-acute nasal ulcer"))
    file.write_text(json.dumps(expression("nasal ulcer+", "dermal ulcer")))
    office.take(elsewhere := office.begin("bob", set_id=set_id), answer("-dermal cyst"))
    office.save(elsewhere, "bob")
    office.build(*rows, folder=tmp_path)
    assert office.held("A") == {"nasal cyst"}
    assert office.held("B") == branch("nasal ulcer") - {"acute nasal ulcer"} | {"dermal ulcer"}
    assert "own.json has changed" in office.moved()["B"]


def test_a_server_opens_no_file_that_a_row_names(office, tmp_path):
    (file := tmp_path / "own.json").write_text(json.dumps(expression("nasal ulcer+")))
    [unread] = office.build(*ROWS, f"B,,,{file}").status().unread
    assert "cannot open" in unread.problem


def test_findings_across_sets_come_first(office):
    status = office.build(
        *ROWS,
        "Gammazole,covariate,,",
        "Any nasal disease,exclusion,,Nasal disorder",
        "Weak alphacillin,comparator,,alphacillin 5 mg tablet",
        "Acute nasal ulcer,NCO,,",
        "Renal cyst,outcom?,,",
    ).status()
    assert {(flag.kind, flag.severity, flag.sets) for flag in status.across} == {
        ("swallowed", "warning", (6, 1)),
        ("exposures_overlap", "warning", (2, 7)),
        ("control_overlaps", "warning", (8, 3)),
    }
    assert {each.number for each in status.sets[-2:]} == {4, 5}
    assert "unknown_role" in office.kinds("Renal cyst")


def test_the_assistant_is_asked_once_and_never_about_a_settled_set(office):
    office.build().approve("Nasal ulcer")
    script = Script()
    version = office.build(ROWS[0], ROWS[2], assistant=script).about.version
    assert "dermal cyst" in office.held("Nasal cyst")
    assert not any("Nasal ulcer" in each.partition("\n")[0] for each in script.seen)
    asked = len(script.seen)
    assert office.build(ROWS[0], ROWS[2], assistant=script).about.version == version
    assert office.build(ROWS[0], ROWS[2]).about.version == version
    assert len(script.seen) == asked


def test_which_study_a_file_continues(office):
    office.build()
    assert office.build("Renal cyst,,,").about.name == "protocol (2)"
    assert office.build("Renal cyst,,,", "Renal ulcer,,,").about.name == "protocol (2)"
    assert '"protocol" has 4 of its sets' in office.build(filename="v2.csv").hints[0]
    assert office.build(filename="v3.csv", name="Protocol").about.study_id == 1


def test_a_studys_drafts_do_not_expire(office, monkeypatch):
    office.build()
    monkeypatch.setattr(drafts, "KEPT_FOR", timedelta(0))
    office.propose("renal cyst")
    assert len(office.study.status().sets) == 4


@pytest.mark.parametrize("seed", range(6))
def test_whatever_is_edited_and_rerun_every_decision_holds(office, seed):
    chance, said = random.Random(seed), {}
    concepts = ["acute nasal cyst", "neonatal nasal cyst", "dermal cyst", "renal cyst"]
    wordings = [",", "excluding acute,", ",nasal cyst", ",library:renal cyst", ",999999"]
    office.build(*(rows := (ROWS[0], ROWS[1])))
    draft_id = office.line("Nasal cyst").draft_id
    for _ in range(8):
        concept, accepted = chance.choice(concepts), chance.random() < 0.5
        match chance.randrange(5):
            case 0:
                office.take(draft_id, answer("-" * (not accepted) + concept), author="bob")
                said[concept] = accepted
            case 1:
                office.save(draft_id, approve=True)
            case 2:
                office.refresh()
            case _:
                rows = f"Nasal cyst,outcome,{chance.choice(wordings)}", ROWS[1]
        before = sets.latest_sets(office.saved)
        assert office.build(*rows).about == office.build(*rows).about
        assert sets.latest_sets(office.saved) == before
        assert {each: each in office.members(draft_id) for each in said} == said


def test_of_two_who_change_a_study_at_once_the_second_saves_nothing(proposers, either_saved):
    office = Office(proposers, either_saved)
    office.build()
    slow = office.study
    office.build(*REWORDED)
    with pytest.raises(ConflictError):
        slow.save()
    assert office.study.about.version == 2


def test_a_backup_carries_a_study_whose_drafts_cannot_be_discarded(
    proposers, either_saved, tmp_path
):
    saved = either_saved
    office = Office(proposers, saved)
    office.build().approve("Nasal cyst", comment="Checked")
    with pytest.raises(ForbiddenError):
        drafts.discard_draft(saved, office.line("Nasal cyst").draft_id, "ann")
    assert "studies: 1" in backup.back_up(saved, tmp_path / "backup.sqlite")
    before = office.study.status().sets
    backup.restore(saved, tmp_path / "backup.sqlite", replace=True)
    with closing(open_file(tmp_path / "backup.sqlite")) as copy:
        for place in (saved, copy):
            assert Study(office.proposer, place, "ann", 1).status().sets == before
    assert office.build().about.version == 2


def test_an_approval_does_not_hide_that_a_set_is_empty(office):
    sheet = office.build("Acute nasal cyst,outcome,,").review_sheet()
    refusals = {("Acute nasal cyst", name): "no" for name in office.held("Acute nasal cyst")}
    office.bring(sheet, "lee", refusals)
    office.study.approve("Acute nasal cyst")
    line = office.line("Acute nasal cyst")
    assert (line.concepts, line.approved.author, line.state) == (0, "ann", "warning")


def test_a_new_description_that_earlier_verdicts_contradict_warns(office):
    office.bring(office.build().review_sheet(), "lee", {("Nasal cyst", "acute nasal cyst"): "yes"})
    assert "overruled" not in office.kinds("Nasal cyst")
    office.build(*REWORDED)
    assert "acute nasal cyst" in office.held("Nasal cyst")
    [flag] = [each for each in office.line("Nasal cyst").flags if each.kind == "overruled"]
    assert (flag.severity, "keep in 1 concept" in flag.message) == ("warning", True)
