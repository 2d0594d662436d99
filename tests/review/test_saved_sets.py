"""A saved set is data: nothing but a person's own step changes it."""

from dataclasses import replace

import pytest

from conceptset.audit.check import check
from conceptset.audit.drift import set_drift
from conceptset.audit.sources import imported_from, library_addresses, library_set_at
from conceptset.audit.versions import compare_versions, repaired, save_repaired
from conceptset.errors import NotFoundError
from conceptset.review import steps
from conceptset.store.saved import sets
from conceptset.vocabulary.expression import ConceptSet, Item
from tests.clinic import ID, LATER_ID, branch, expression
from tests.review.desk import answer, undo

FOREIGN = {"CONCEPT_ID": 987654321, "CONCEPT_NAME": "Only elsewhere", "CONCEPT_CODE": "X1"}


def test_suggestions_stand_beside_an_opened_set_until_they_are_taken(desk):
    # The site's habit is the whole branch without newborns.
    set_id = desk.store("nasal cyst", "acute nasal cyst", name="Nasal cyst")
    draft = desk.begin(set_id=set_id)
    view = desk.view(draft)
    assert desk.members(draft) == {"nasal cyst", "acute nasal cyst"}
    assert view.joining and not view.follows
    assert desk.save(draft).version == 1

    for step in (steps.Recut(cut="broad"), steps.Reseed(seeds=[ID["dermal ulcer"]])):
        desk.take(draft, step)
        assert len(desk.members(draft)) == 2
    joining = desk.view(draft).joining
    desk.take(draft, steps.Take())
    assert len(desk.members(draft)) == 2 + joining and "dermal ulcer" in desk.members(draft)
    desk.take(draft, undo())
    assert desk.open(draft).draft.items == sets.load_set(desk.saved, set_id).items


def test_an_item_that_the_vocabulary_lacks_outlasts_edits_and_repairs(desk):
    given = expression("nasal cyst+")
    given["items"].append({"concept": FOREIGN, "includeDescendants": True})
    draft = desk.begin(name="Mixed", given=given)
    desk.take(draft, answer("-acute nasal cyst"), steps.Take())
    assert "lacks 1 of the set's items" in desk.view(draft).layout.notes[-1]
    first = desk.save(draft)
    second = sets.save_version(desk.saved, 1, repaired(desk.snapshot, first, []), "ann", 1)
    for version in (first, second):
        assert Item(987654321, descendants=True) in version.items
        assert "Only elsewhere" in version.details[987654321].values()


def test_rejecting_a_source_code_moves_only_that_code(desk):
    draft = desk.begin(set_id=desk.store("nasal cyst, unspecified", "nasal ulcer, unspecified"))
    desk.take(draft, answer("-nasal ulcer, unspecified"))
    assert desk.save(draft).items == (Item(ID["nasal cyst, unspecified"]),)


def test_an_archived_set_is_listed_and_comes_back_as_it_was(desk):
    approved = sets.approve(desk.saved, desk.store("nasal cyst"), 1, "bob")
    sets.archive_set(desk.saved, approved.set_id, "ann")
    assert [it.archived_by for it in sets.list_sets(desk.saved, archived=True)] == ["ann"]
    desk.refresh()
    sets.restore_set(desk.saved, approved.set_id)
    assert sets.approved_sets(desk.saved) == [approved]
    assert sets.list_sets(desk.saved, archived=True) == []


def test_a_drifted_set_can_be_saved_and_versions_are_compared_by_what_they_held(desk):
    first = desk.save(draft := desk.begin(set_id=desk.store("nasal cyst+")))
    desk.refresh()
    standing = desk.open(draft).standing()
    assert (standing.is_saved, standing.joined, standing.dropped) == (False, 60, 1)
    second = desk.save(draft)
    assert (second.version, second.items) == (2, first.items)
    old, new = compare_versions(desk.snapshot, first, second)
    assert (old.only.total, old.lacking) == (0, [ID["chronic nasal cyst"]])
    assert len(new.only.concepts) == 60


def test_a_set_whose_seed_was_retired_opens_and_is_saved(desk):
    first = desk.save(desk.propose("recurrent nasal ulcer"))
    desk.refresh()
    draft = desk.begin(set_id=first.set_id)
    desk.take(draft, answer("acute nasal ulcer"))
    assert desk.save(draft).items == (*first.items, Item(ID["acute nasal ulcer"]))


def test_a_drift_repair_keeps_seeds_answers_and_notes_and_ends_the_drift(desk):
    draft = desk.propose("nasal ulcer")
    desk.take(draft, answer("-acute nasal ulcer", "Too brief"), answer("recurrent nasal ulcer"))
    first, old = desk.save(draft), desk.snapshot
    desk.refresh()
    report = set_drift(old, desk.snapshot, ConceptSet(first.name, first.items))
    content = repaired(desk.snapshot, first, [repair.edit for repair in report.repairs])
    assert content.work == first.work and content.work["answers"][0]["note"] == "Too brief"
    assert set(content.members) ^ set(first.members) == {
        ID["recurrent nasal ulcer"],
        LATER_ID["relapsing nasal ulcer"],
    }


def test_what_joined_a_branch_can_be_kept_out(desk):
    first, old = sets.load_set(desk.saved, desk.store("nasal cyst+")), desk.snapshot
    desk.refresh()
    keep_out = set_drift(old, desk.snapshot, ConceptSet("", first.items)).keep_out
    kept = desk.names(repaired(desk.snapshot, first, [keep_out]).items)
    assert kept == branch("nasal cyst") - {"chronic nasal cyst"}


@pytest.mark.parametrize(
    ("kind", "items", "moved"),
    [
        ("retired", ["recurrent nasal ulcer"], {"recurrent nasal ulcer", "relapsing nasal ulcer"}),
        ("non_standard", ["renal cyst, unspecified"], {"renal cyst, unspecified", "renal cyst"}),
        ("unknown", ["chronic nasal cyst"], set()),
        ("idle_exclusion", ["-gastric ulcer+"], set()),
        ("excluded_source_code", ["-nasal edema, unspecified"], {"nasal edema"}),
        ("cancelled", ["ocular cyst", "-ocular cyst+"], {"ocular cyst"}),
    ],
)
def test_a_findings_repair_ends_it_and_moves_nothing_else(desk, kind, items, moved):
    first = sets.load_set(desk.saved, desk.store("nasal edema+", *items))
    desk.refresh()

    def found(version):
        findings = check(desk.snapshot, imported_from(desk.snapshot.vocabulary, version)).findings
        return [finding for finding in findings if finding.kind == kind]

    [finding] = found(first)
    after = replace(first, items=repaired(desk.snapshot, first, finding.edits[:1]).items)
    assert found(after) == []
    assert desk.names(after.items) ^ desk.names(first.items) == moved


def test_a_library_sets_address_outlasts_a_refresh_and_its_repair_goes_to_a_copy(desk):
    old = desk.snapshot.library
    addresses = dict(zip((each.name for each in old), library_addresses(old), strict=True))
    desk.refresh()
    new = desk.snapshot.library
    assert new[0].name != old[0].name
    for each in new:
        assert library_set_at(new, addresses[each.name]) is each
    with pytest.raises(NotFoundError, match="taken out"):
        library_set_at(new, addresses["Swelling of the kidney"])

    copy = save_repaired(desk.snapshot, desk.saved, new[0], [], "ann")
    assert sets.load_set(desk.saved, copy.set_id, 1).items == new[0].items


def test_a_past_version_opens_as_it_was_and_is_saved_as_the_next(desk):
    draft = desk.begin(set_id=desk.store("nasal cyst+"))
    desk.take(draft, answer("-nasal cyst+"), answer("dermal cyst"))
    desk.save(draft)
    again = desk.begin(set_id=1, version=1)
    assert desk.members(again) == branch("nasal cyst")
    assert desk.save(again).version == 3
