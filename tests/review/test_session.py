"""A draft is a start and its steps."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from conceptset.errors import ConflictError, ForbiddenError, InputError, LimitError
from conceptset.proposal.query import Advice
from conceptset.review import steps
from conceptset.review.origins import offers_in_file
from conceptset.store.saved import drafts, sets
from tests.clinic import ID, branch
from tests.review.desk import answer, redo, undo


def said(desk, draft):
    return [(it.name.lower(), it.accepted, it.note, it.author) for it in desk.view(draft).said]


def test_a_draft_stays_with_its_author_and_nobody_else_can_destroy_it(desk):
    draft = desk.propose("nasal cyst")
    desk.take(draft, answer("-acute nasal cyst"))
    desk.take(draft, steps.Recut(cut="broad"), author="bob")
    for person in ("ann", "bob"):
        [listed] = drafts.drafts_of(desk.saved, person)
        assert (listed.owner, listed.changed_by) == ("ann", "bob")
    with pytest.raises(ForbiddenError, match="ann's"):
        drafts.discard_draft(desk.saved, draft, "bob")
    desk.take(draft, undo(), author="bob")
    with pytest.raises(ConflictError, match="Only ann can undo this step: Rejected “Acute"):
        desk.take(draft, undo(), author="bob")


def test_undo_takes_back_the_last_step_whatever_it_was_and_names_it(desk):
    draft = desk.propose("nasal cyst")
    desk.take(draft, answer("-acute nasal cyst", "Too brief"), steps.Recut(cut="narrow"))
    assert desk.view(draft).undo[0].label == "Set the breadth to narrow"
    desk.take(draft, undo())
    view = desk.view(draft)
    assert (view.work["cut"], view.redo[0].label) == ("balanced", "Set the breadth to narrow")
    desk.take(draft, undo(), redo())
    assert said(desk, draft) == [("acute nasal cyst", False, "Too brief", "ann")]


def test_a_file_that_was_just_opened_has_nothing_to_undo(desk):
    table = f"concept_id,excluded\n{ID['nasal cyst']},no\n{ID['acute nasal cyst']},yes\n"
    [offer] = offers_in_file(desk.snapshot.vocabulary, table.encode(), "mine.csv")
    draft = desk.begin(**offer.origin)
    with pytest.raises(ConflictError, match="nothing to undo"):
        desk.take(draft, undo())
    assert [item.excluded for item in desk.open(draft).draft.items] == [False, True]
    assert desk.view(draft).work["seeds"] == []


def test_an_undo_is_refused_if_another_step_has_come_last(desk):
    draft = desk.propose("nasal cyst")
    desk.take(draft, seen := answer("-acute nasal cyst"))
    desk.take(draft, answer("dermal cyst"), author="bob")
    with pytest.raises(ConflictError, match="now another, by bob: Accepted “Dermal cyst”"):
        desk.take(draft, undo(of=seen.key))


@pytest.mark.parametrize("is_note_first", [False, True])
def test_a_note_goes_with_its_answer_and_outlasts_its_withdrawal(desk, is_note_first):
    draft, concept_id = desk.propose("nasal cyst"), ID["acute nasal cyst"]
    taken = [answer("-acute nasal cyst"), steps.Annotate(concept_id=concept_id, note="Too brief")]
    desk.take(draft, *(taken[::-1] if is_note_first else taken))
    desk.take(draft, steps.Annotate(concept_id=concept_id, note="Agreed"), author="bob")
    others = [("acute nasal cyst", None, "Agreed", "bob")]
    assert said(desk, draft) == [("acute nasal cyst", False, "Too brief", "ann"), *others]
    desk.take(draft, steps.Withdraw(concept_id=concept_id))
    assert said(desk, draft) == [*others, ("acute nasal cyst", None, "Too brief", "ann")]
    assert "acute nasal cyst" in desk.members(draft)


@pytest.mark.parametrize("is_saved", [False, True])
def test_an_overruled_answer_is_shown_so_and_a_branch_answer_while_it_acts(desk, is_saved):
    draft = desk.begin(set_id=desk.store("nasal cyst+")) if is_saved else desk.propose("nasal cyst")
    desk.take(draft, answer("-acute nasal cyst"), answer("nasal cyst+"), answer("-nasal cyst"))
    assert desk.members(draft) >= branch("nasal cyst") - {"nasal cyst"}
    overruled = [(each.overruled, each.concepts) for each in desk.view(draft).said]
    assert overruled == [(1, 1), (1, 6), (0, 1)]


def test_withdrawing_an_answer_on_a_saved_set_gives_back_what_it_moved(desk):
    draft = desk.begin(set_id=desk.store("nasal cyst+", "-neonatal nasal cyst+"))
    before = desk.members(draft)
    desk.take(draft, answer("-nasal cyst+"), answer("severe neonatal nasal cyst"))
    desk.take(draft, steps.Withdraw(concept_id=ID["nasal cyst"]))
    assert desk.members(draft) == before | {"severe neonatal nasal cyst"}


def test_a_refresh_does_not_change_a_proposed_draft(desk):
    draft = desk.propose("nasal ulcer")
    items = desk.open(draft).draft.items
    desk.refresh()
    desk.take(draft, steps.Write(field="title", text="Renamed"), steps.Recut(cut="broad"))
    assert desk.open(draft).draft.items == items and not desk.view(draft).follows


def test_a_step_that_is_sent_twice_is_taken_once(desk):
    draft, step, save = desk.propose("nasal cyst"), answer("dermal cyst"), steps.Save()
    desk.take(draft, step, step, save, save)
    assert desk.open(draft).draft.revision == 3


def test_people_who_answer_and_save_one_new_draft_at_once_make_one_set(desk):
    draft = desk.propose("nasal cyst")

    def work(organ):
        desk.take(draft, answer(f"{organ} cyst"), steps.Save(), author=organ)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, organs := ("dermal", "ocular", "spinal")))
    [latest] = sets.latest_sets(desk.saved)
    assert {each["author"] for each in latest.work["answers"]} == set(organs)


def test_a_conflict_names_what_was_not_seen_and_loses_nothing(desk):
    draft = desk.propose("nasal cyst")
    desk.take(draft, own := answer("-acute nasal cyst"))
    desk.take(draft, steps.Write(field="description", text="Adults", was=""), author="bob")
    with pytest.raises(ConflictError, match=r"^bob changed .*: Changed the description"):
        desk.save(draft, revision=1, after=[own.key])
    with pytest.raises(ConflictError, match="meanwhile, to “Adults”"):
        desk.take(draft, steps.Write(field="description", text="Children", was=""))
    assert desk.save(draft, revision=3).work["description"] == "Adults"


@pytest.mark.parametrize(("way", "saved_as"), [({"as_new": True}, (2, 1)), ({"over": 2}, (1, 3))])
def test_a_save_after_anothers_needs_a_choice_and_theirs_stays(desk, way, saved_as):
    set_id = desk.store("nasal cyst")
    mine, theirs = desk.begin(set_id=set_id), desk.begin("bob", set_id=set_id)
    desk.take(mine, answer("dermal cyst"))
    desk.take(theirs, answer("ocular cyst"), author="bob")
    second = desk.save(theirs, "bob")
    with pytest.raises(ConflictError, match="bob saved version 2"):
        desk.save(mine)
    own = desk.save(mine, **way)
    assert (own.set_id, own.version) == saved_as
    assert sets.load_set(desk.saved, set_id, 2) == second


def test_a_person_overrules_an_assistant_and_both_are_saved(desk):
    verdicts = [
        {"concept_id": ID[name], "accepted": False, "reason": "Not meant"}
        for name in ("acute nasal cyst", "chronic nasal cyst")
    ]
    draft = desk.propose("nasal cyst")
    advice = Advice(model="m-1", verdicts=verdicts)
    desk.take(draft, answer("acute nasal cyst"), steps.Advise(advice=advice))
    assert desk.members(draft) & {"acute nasal cyst", "chronic nasal cyst"} == {"acute nasal cyst"}
    shown = [(it.author, it.by_model, it.overruled) for it in desk.view(draft).said]
    assert shown == [("m-1", True, 1), ("m-1", True, 0), ("ann", False, 0)]
    assert desk.save(draft).work["advice"]["verdicts"][0]["reason"] == "Not meant"


def test_new_words_set_an_assistants_advice_aside_and_say_so(desk):
    draft = desk.propose("nasal cyst")
    whole = {"concept_id": ID["nasal cyst"], "accepted": True, "branch": True}
    desk.take(draft, steps.Advise(advice=Advice(model="m-1", verdicts=[whole])))
    desk.take(draft, steps.Write(field="description", text="Excluding acute."))
    assert "acute nasal cyst" not in desk.members(draft)
    assert desk.view(draft).undo[0].label.endswith("set aside the advice of m-1")
    desk.take(draft, undo())
    assert desk.view(draft).said[0].by_model


def test_a_refused_step_leaves_no_trace(desk):
    draft = desk.begin(set_id=desk.store("nasal cyst"))
    with pytest.raises(InputError, match="not in this vocabulary"):
        desk.take(draft, steps.Decide(concept_id=987654321, accepted=True))
    with pytest.raises(LimitError, match="name would be too long"):
        desk.take(draft, steps.Write(field="name", text="x" * 501))
    assert desk.open(draft).draft.revision == 1


def test_only_what_would_be_missed_counts_as_unsaved(desk):
    def has_unsaved(draft):
        return desk.open(draft).summary.has_unsaved

    assert has_unsaved(desk.propose("nasal cyst", description="Adults only"))
    assert has_unsaved(desk.begin(work={"seeds": [ID["nasal cyst"], ID["nasal ulcer"]]}))
    draft = desk.propose("nasal cyst")
    assert not has_unsaved(draft)
    renaming = steps.Write(field="title", text="Renamed")
    for step, expected in (
        (answer("dermal cyst"), True),
        (steps.Save(), False),
        (renaming, True),
        (undo(), False),
    ):
        desk.take(draft, step)
        assert has_unsaved(draft) == expected
