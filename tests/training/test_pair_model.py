import numpy as np
import pytest

from conceptset.training.pair_model import PAIR_MODEL_FEATURES, PairModel, pair_model_features
from tests.features.sites import Site
from tests.vocabularies import concept, invent


@pytest.fixture(scope="module")
def indexes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair-model")
    concepts = {1: "Disease", 2: "Asthma", 3: "Mild asthma", 4: "Asthma, mild", 5: "Gout", 6: ""}
    for number, code in ((11, "J45.2"), (12, "J45.3")):
        concepts[number] = concept("Wheezing", vocabulary="ICD10CM", code=code, standard=None)
    is_a, maps = [(2, 1), (3, 2), (4, 2), (5, 1)], [(11, 3), (12, 4)]
    vocabulary = invent(folder / "vocabulary", concepts, is_a=is_a, maps=maps)
    return Site(folder, vocabulary, persons={3: 22, 4: 55}).indexes()


def features_of(indexes, *ids):
    row = pair_model_features(indexes, *indexes.vocabulary.rows(ids)[:, None])[0]
    return dict(zip(PAIR_MODEL_FEATURES, row.tolist(), strict=True))


def test_worked_example(indexes):
    alike, apart = features_of(indexes, 3, 4), features_of(indexes, 3, 5)
    for name in ("shared_name_words", "shared_alias_words", "shared_categories", "shared_parents"):
        assert (alike[name], apart[name]) == pytest.approx((1, 0))
    assert (alike["steps_apart"], apart["steps_apart"]) == (2, 3)
    assert (alike["least_records"], alike["most_records"]) == (22, 55)
    assert (apart["least_depth"], apart["most_depth"]) == (2, 3)
    assert np.isnan(alike["meaning"])


def test_features_are_symmetric_and_do_not_depend_on_the_batch(indexes):
    left, right = np.indices((len(indexes.vocabulary),) * 2).reshape(2, -1)
    together = pair_model_features(indexes, left, right)
    for pair in range(len(left)):
        alone = pair_model_features(indexes, right[[pair]], left[[pair]])
        np.testing.assert_allclose(alone[0], together[pair], atol=1e-6)


def test_learns_a_planted_rule_that_no_line_fits():
    features = np.random.default_rng(0).normal(size=(3_000, len(PAIR_MODEL_FEATURES)))
    features[:, 5] = np.nan
    labels = np.abs(features[:, 3]) > 0.67
    model = PairModel(features[:2_000], labels[:2_000], seed=0)
    assert ((model.predict(features[2_000:]) > 0.5) == labels[2_000:]).mean() > 0.95
    assert model.importance(features[-50:]).argmax() == 3
