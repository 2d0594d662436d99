import pytest

from conceptset.arrays import NO_ROWS
from conceptset.errors import NotFoundError
from conceptset.reading.reader import Asked
from conceptset.refresh import refresh
from conceptset.settings import RefreshSettings
from tests.vocabularies import concept, invent_tables, write_cdm

TREE = {
    "Malignant tumor of kidney": ["Familial cancer of kidney", "Tumor of left kidney"],
    "Ulcer": ["Bleeding ulcer of stomach", "Ulcer of toe", "Ulcer of lip", "Ulcer of ear"],
    "Finding of level": ["Low blood zinc level", "Low salt", "High salt", "Low tin", "High tin"],
}


@pytest.fixture(scope="module")
def read(encoder, tmp_path_factory):
    names = [name for parent, children in TREE.items() for name in (parent, *children)]
    ids = {name: number for number, name in enumerate(names, 1)}
    is_a = [(ids[child], ids[parent]) for parent, children in TREE.items() for child in children]
    drug = concept("edoxaban", domain="Drug", vocabulary="RxNorm", concept_class="Ingredient")
    tables = invent_tables({ids[name]: concept(name) for name in names} | {99: drug}, is_a=is_a)
    folder = tmp_path_factory.mktemp("paraphrases")
    cdm = str(write_cdm(tables, folder / "cdm"))
    snapshot = refresh(RefreshSettings.load(store=folder / "store", cdm=cdm, encoder=str(encoder)))
    return lambda text: snapshot.reader.read(Asked(text, NO_ROWS))


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("kidney cancer", "Malignant tumor of kidney"),
        ("malignant renal tumour", "Malignant tumor of kidney"),
        ("familial cancer of kidney", "Familial cancer of kidney"),
        ("stomach ulcer", "Bleeding ulcer of stomach"),
    ],
)
def test_words_find_the_concept_that_they_mean(read, text, meant):
    [sense] = read(text).meant
    assert sense.vocabulary.names(sense.tops) == [meant]


@pytest.mark.parametrize(
    "text", ["high blood zinc level", "the weather", "apixaban", "edoxaxibant"]
)
def test_an_opposite_a_stranger_or_another_drug_is_no_paraphrase(read, text):
    with pytest.raises(NotFoundError):
        read(text)
