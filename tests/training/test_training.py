from unittest import mock

import numpy as np
import pytest
from conceptset.model.case import Case

from conceptset.store.snapshots import Store
from conceptset.training.examples import resolve_set
from conceptset.training.families import families
from conceptset.training.folds import hold_out
from conceptset.training.trainer import Teacher
from conceptset.vocabulary.expression import ConceptSet, Item
from tests.clinic import ID


@pytest.fixture(scope="module")
def clinic(clinic_store):
    return Store(clinic_store).current()


def known(clinic, *names, descendants=True):
    items = tuple(Item(ID.get(name, name), descendants) for name in names)
    return resolve_set(clinic.evidence, ConceptSet(str(names[0]), items))


def test_sets_that_overlap_or_start_alike_are_one_family(clinic):
    sets = [
        known(clinic, "nasal cyst"),
        known(clinic, "nasal cyst", descendants=False),
        known(clinic, "nasal cyst", "dermal cyst"),
        known(clinic, "dermal cyst"),
        known(clinic, "nasal ulcer"),
        known(clinic, "nasal disorder"),
    ]
    assert families(sets).tolist() == [0, 0, 0, 0, 1, 2]


def test_a_code_list_teaches_as_its_standard_concepts_and_a_damaged_one_counts_less(clinic):
    codes = known(clinic, "nasal cyst, unspecified", 987654321)
    assert clinic.vocabulary.ids[codes.members].tolist() == [ID["nasal cyst"]]
    assert codes.coverage == 0.5
    lessons = Teacher(clinic.evidence, [codes, known(clinic, "nasal ulcer")], 0).lessons
    damaged, intact = (lesson.weight for lesson in lessons if lesson.example.task == "grow")
    assert damaged < intact


def test_a_held_out_sets_members_do_not_reach_its_model(clinic):
    library = [resolve_set(clinic.evidence, each) for each in clinic.library]

    def log_odds(*extras):
        sets = [known(clinic, "nasal cyst", *extras), *library]
        results = list(hold_out(Teacher(clinic.evidence, sets, 0), 2, 0))
        own = next(r for r in results if r.lesson.family == 0 and r.lesson.example.task == "grow")
        return own.log_odds, [r.log_odds for r in results if r.lesson.family != 0]

    (own, others), (changed, changed_others) = log_odds(), log_odds("acute nasal edema")
    assert np.array_equal(own, changed)
    assert not all(map(np.array_equal, others, changed_others))


def test_no_set_reads_its_own_family_in_the_library(clinic):
    teacher = Teacher(clinic.evidence, [resolve_set(clinic.evidence, s) for s in clinic.library], 0)
    family_of = {id(lesson.case): lesson.family for lesson in teacher.lessons}
    with mock.patch.object(
        Case, "with_library", autospec=True, side_effect=Case.with_library
    ) as read:
        list(hold_out(teacher, 2, 0))
    assert read.call_count > len(teacher.lessons)
    for case, memory, visible in (call.args for call in read.call_args_list):
        assert family_of[id(case)] not in memory.family[visible]
