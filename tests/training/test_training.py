from dataclasses import replace

import numpy as np
import pytest

from conceptset.features.table import DIRECTIONS
from conceptset.store.snapshots import Store
from conceptset.training import prior
from conceptset.training.examples import resolve_library, resolve_set
from conceptset.training.families import families
from conceptset.training.folds import hold_out
from conceptset.training.labelled import training_queries
from conceptset.training.trainer import Prior, Trainer
from conceptset.vocabulary.expression import ConceptSet, Item
from tests.clinic import ID


@pytest.fixture(scope="module")
def clinic(clinic_store):
    return Store(clinic_store).current()


def known(clinic, *names, descendants=True):
    items = tuple(Item(ID.get(name, name), descendants) for name in names)
    return resolve_set(clinic.vocabulary, clinic.usage, ConceptSet(str(names[0]), items))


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
    library = [ConceptSet("Cyst", tuple(map(Item, ids))) for ids in ([1, 987654321], [1])]
    damaged, intact = resolve_library(clinic.vocabulary, clinic.usage, library)
    assert damaged.weight < intact.weight


def test_a_set_may_consult_neither_itself_nor_its_twin(clinic):
    sets = [known(clinic, "nasal cyst"), known(clinic, "nasal cyst"), known(clinic, "nasal ulcer")]
    query = next(training_queries(sets, families(sets), 0))
    assert query.visible.tolist() == [False, False, True]


def test_a_held_out_sets_members_do_not_reach_its_model(clinic):
    sets = resolve_library(clinic.vocabulary, clinic.usage, clinic.library)
    trainer = Trainer(clinic.indexes, sets, Prior.open(), 0)
    queries = [each for each in trainer.queries if each.example.task == "grow"]

    def log_odds():
        results = sorted(hold_out(trainer, queries, 2, 0, "seeded"), key=lambda each: each.family)
        return [each.decision.scores.log_odds for each in results]

    own, *others = log_odds()
    for number, labelled in enumerate(trainer.labelled_pools):
        if labelled.query.family == 0:
            example = replace(labelled.query.example, truth=known(clinic, "finding"))
            trainer.labelled_pools[number] = replace(
                labelled, query=replace(labelled.query, example=example)
            )
    changed, *changed_others = log_odds()
    assert np.array_equal(own, changed)
    assert not all(map(np.array_equal, others, changed_others))


def test_the_shipped_models_script_learns_and_saves_what_can_be_opened(clinic, tmp_path):
    prior.train_prior(list(prior.prior_queries(clinic))).save(tmp_path)
    keep = Prior.open(tmp_path).sets.forests["any", "seeded"].keep
    used = np.array(list(DIRECTIONS))[keep.feature[keep.feature >= 0]]
    assert len(used) > 0
