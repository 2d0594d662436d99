import numpy as np
import pytest

from conceptset.features import meaning
from conceptset.features.encoder import EncoderUnavailableError, find_encoder
from conceptset.features.names import NameIndex, build_name_index
from tests.clinic import ID, NAME, TABLES
from tests.support import require
from tests.vocabularies import build_vocabulary, reader


@pytest.fixture(scope="module")
def vocabulary(tmp_path_factory):
    return build_vocabulary(reader(TABLES), tmp_path_factory.mktemp("vocabulary"))


@pytest.fixture(scope="module")
def index(vocabulary, tmp_path_factory):
    build_name_index(vocabulary, None, folder := tmp_path_factory.mktemp("names"))
    return NameIndex(folder)


def test_word_search_forgives_order_case_and_inflection(vocabulary, index):
    rows, scores = index.words.search(index.words.words_of_texts(["CYSTS of the nasal"])[0])
    assert NAME[vocabulary.ids[rows[scores.argmax()]]] == "nasal cyst"


def test_words_that_tell_siblings_apart_contrast(index):
    acute, chronic, cyst = index.words.words_of_texts(["acute", "chronic", "cyst"])
    assert index.words.contrast(acute, chronic) > 0
    assert index.words.contrast(acute, cyst) == 0


def test_a_concept_is_in_the_category_of_its_source_code(vocabulary, index):
    [category] = index.categories.of_concept.of(vocabulary.rows([ID["nasal cyst"]])[0])
    assert index.categories.label(category) == "ICD10CM category K43"


@pytest.mark.parametrize("exact_limit", [20_000, 100])
def test_meaning_finds_a_name_in_other_words(vocabulary, tmp_path, monkeypatch, exact_limit):
    try:
        encoder = find_encoder()
    except EncoderUnavailableError as error:
        require(False, str(error))
    monkeypatch.setattr(meaning, "EXACT_SEARCH_LIMIT", exact_limit)
    monkeypatch.setattr(meaning, "CELL_SIZE", 50)
    build_name_index(vocabulary, encoder, tmp_path)
    index = NameIndex(tmp_path).meaning

    [vector] = index.encode(["cyst of the kidney"])
    domains = np.array([vocabulary.domains.names.index("Condition")])
    best = index.nearest(vector, domains, count=3, budget=exact_limit)

    assert NAME[vocabulary.ids[best[0]]] == "renal cyst"
    assert np.isnan(index.vectors(vocabulary.rows([ID["alphacillin 5 mg tablet"]]))).all()


def test_a_folder_without_an_encoder_says_what_it_lacks(tmp_path):
    with pytest.raises(EncoderUnavailableError, match="lacks onnx"):
        find_encoder(str(tmp_path))


def test_what_a_name_denies_is_not_among_its_words(index):
    denied, plain = index.words.words_of_texts(
        ["Nasal cyst without edema, acute", "acute nasal cyst"]
    )
    assert denied.tolist() == plain.tolist()
