from itertools import combinations

import pytest

from conceptset.replication.concept_pairs.study import OURS, pair_study
from conceptset.vocabulary.expression import ConceptSet, Item
from tests.features.sites import invent_site

DISEASES = [range(10 * number, 10 * number + 4) for number in range(1, 101)]
LIBRARY = [ConceptSet("A disease", tuple(map(Item, disease))) for disease in DISEASES]


@pytest.fixture(scope="module")
def indexes(tmp_path_factory):
    """Names and hierarchy say nothing. Only a disease's concepts share patients."""
    folder = tmp_path_factory.mktemp("pair-study")
    persons = {i: 110 for disease in DISEASES for i in disease}
    together = {pair: 55 for disease in DISEASES for pair in combinations(disease, 2)}
    site = invent_site(folder, dict.fromkeys(persons, "Same"), persons=persons, together=together)
    return site.indexes()


@pytest.fixture(scope="module")
def study(indexes):
    return pair_study(indexes, LIBRARY, repeats=1, training_pairs=200, seed=0)


def test_every_model_finds_the_planted_signal_under_every_protocol(study):
    assert (study["concepts"], study["positives"]) == (400, 600)
    assert len({(each["hold_out"], each["negatives"]) for each in study["experiments"]}) == 4
    for experiment in study["experiments"]:
        assert (experiment["training_pairs"], experiment["test_pairs"]) == (200, 120)
        assert len(experiment["models"]) == 9
        assert all(figures["auroc"]["mean"] > 0.95 for figures in experiment["models"].values())


def test_a_tie_is_not_a_win(study):
    experiment = study["experiments"][0]
    assert experiment["models"][OURS]["auroc"]["mean"] == 1
    assert experiment["wins"]["auroc"] == 0


def test_groups_without_the_signal_do_no_better_than_chance(study):
    groups, coefficients = (study["experiments"][0][key] for key in ("groups", "coefficients"))
    assert len(groups) == len(coefficients) == 15
    assert groups["lexical + semantic"]["auroc"]["mean"] == 0.5
    assert groups["lexical + cooccurrence"]["auroc"]["mean"] == 1
    assert max(coefficients["lexical + cooccurrence"].items(), key=lambda e: e[1])[0][:4] == "dice"


def test_a_library_too_small_to_split_is_skipped_with_the_reason(indexes):
    study = pair_study(indexes, LIBRARY[:3], repeats=1, training_pairs=200, seed=0)
    assert all("fewer than 100" in each["skipped"] for each in study["experiments"])
