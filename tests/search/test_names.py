from unittest import mock

import numpy as np
import pytest

from conceptset.search import meaning
from conceptset.search.encoder import (
    MANY,
    Encoder,
    EncoderUnavailableError,
    copy_encoder,
    find_encoder,
    is_same_encoder,
)
from conceptset.search.names import NameIndex, build_name_index
from conceptset.search.tokens import terms_of
from tests.clinic import ID, NAME, TABLES
from tests.vocabularies import build_vocabulary, concept, invent_tables, reader


@pytest.fixture(scope="module")
def vocabulary(tmp_path_factory):
    return build_vocabulary(reader(TABLES), tmp_path_factory.mktemp("vocabulary"))


@pytest.fixture(scope="module")
def index(vocabulary, tmp_path_factory):
    build_name_index(vocabulary, None, folder := tmp_path_factory.mktemp("names"))
    return NameIndex(vocabulary, folder)


def test_word_search_forgives_order_case_and_inflection(vocabulary, index):
    [best] = index.terms.search(index.terms.ids(*terms_of("CYSTS of the nasal")), 1)
    assert NAME[vocabulary.ids[best]] == "nasal cyst"


def test_words_that_tell_siblings_apart_contrast(index):
    acute, chronic, cyst = map(index.terms.ids, terms_of("acute", "chronic", "cyst"))
    assert index.contrasts.between(acute, chronic) > 0
    assert index.contrasts.between(acute, cyst) == 0


def test_a_concept_is_in_the_category_of_its_source_code(vocabulary, index):
    [category] = index.categories.of_concept.of(vocabulary.rows([ID["nasal cyst"]])[0])
    assert index.categories.label(category) == "ICD10CM category K43"


@pytest.mark.parametrize("exact_limit", [20_000, 100])
def test_meaning_finds_a_name_in_other_words(
    vocabulary, encoder, tmp_path, monkeypatch, exact_limit
):
    monkeypatch.setattr(meaning, "EXACT_SEARCH_LIMIT", exact_limit)
    monkeypatch.setattr(meaning, "CELL_SIZE", 50)
    build_name_index(vocabulary, encoder, tmp_path)
    index = NameIndex(vocabulary, tmp_path).meaning

    vector = index.of_text("cyst of the kidney")
    domains = np.array([vocabulary.domains.names.index("Condition")])
    best = index.nearest(vector, domains, count=3, budget=exact_limit)

    assert NAME[vocabulary.ids[best[0]]] == "renal cyst"
    assert np.isnan(index.vectors(vocabulary.rows([ID["alphacillin 5 mg tablet"]]))).all()


@pytest.mark.parametrize("is_stored_alike", [True, False])
def test_a_new_vocabulary_has_only_its_new_names_encoded(
    encoder, tmp_path, monkeypatch, is_stored_alike
):
    def names(*texts):
        concepts = {number: concept(text) for number, text in enumerate(texts, 1)}
        return build_vocabulary(reader(invent_tables(concepts)), tmp_path / texts[0])

    old, new = names("Sore ear", "Itchy toe"), names("Numb thumb", "Itchy toe", "Sore ear")
    with monkeypatch.context() as patch:
        patch.setattr(meaning, "SCALE", meaning.SCALE if is_stored_alike else 300)
        build_name_index(old, encoder, tmp_path / "old")
    build_name_index(new, encoder, tmp_path / "fresh")
    monkeypatch.setattr(meaning, "RECHECKED", 1)
    real = Encoder.encode
    with mock.patch.object(Encoder, real.__name__, autospec=True, side_effect=real) as encode:
        earlier = NameIndex(old, tmp_path / "old").meaning.encoded_names(old)
        build_name_index(new, encoder, tmp_path / "reused", earlier)

    encoded = [text for call in encode.call_args_list for text in call.args[1]]
    assert ("Itchy toe" not in encoded) == is_stored_alike
    fresh, reused = (NameIndex(new, tmp_path / name).meaning for name in ("fresh", "reused"))
    assert ((reused.vectors(np.arange(3)) * fresh.vectors(np.arange(3))).sum(axis=1) > 0.97).all()


def test_a_text_has_one_vector_whatever_is_encoded_beside_it(encoder):
    encode = Encoder(encoder).encode
    many = ["itchy toe", *(f"sore ear {number}" for number in range(MANY))]

    assert np.allclose(encode(many)[[0, -1]], [*encode(many[:1]), *encode(many[-1:])], atol=1e-5)


def test_the_quick_encoder_nearly_agrees_with_the_exact_one(encoder):
    texts = ["itchy toe", "chronic kidney disease, stage 3"]
    quick, exact = (Encoder(encoder, quick=each).encode(texts) for each in (True, False))

    assert all(0.97 < cosine < 0.9999 for cosine in (quick * exact).sum(axis=1))


def test_an_encoder_with_one_file_changed_is_another(encoder, tmp_path):
    copy_encoder(encoder, tmp_path)
    assert is_same_encoder(encoder, tmp_path)

    (tmp_path / "tokenizer.json").write_text("{}")
    assert not is_same_encoder(encoder, tmp_path)


def test_a_folder_without_an_encoder_says_what_it_lacks(tmp_path):
    with pytest.raises(EncoderUnavailableError, match="lacks onnx"):
        find_encoder(str(tmp_path))
