from conceptset.variables.glossary import abbreviations, expand, read_glossary, synonyms
from conceptset.variables.reading import File
from conceptset.variables.task import Task, Variable
from tests.vocabularies import invent

VARIABLES = [Variable("1", "", "HGS OR WEAK HANDS")]


def test_a_file_expands_its_terms_but_not_common_words():
    glossary = read_glossary(File("g", b"term,expansion\nH.G.S.,grip strength\nOR,odds ratio\n"))
    assert expand(VARIABLES, glossary)[0].text == "HGS OR WEAK HANDS - grip strength"


def test_accents_match_however_they_are_stored():
    glossary = read_glossary(File("g", "term,expansion\nCafe\u0301s,coffee\n".encode()))
    assert expand([Variable("1", "", "caf\xe9s")], glossary)[0].text.endswith("coffee")


def test_the_vocabulary_gives_the_names_of_synonyms_in_use(tmp_path):
    vocabulary = invent(
        tmp_path,
        concepts={1: "Plain", 2: "Loss of grip", 3: "Deafness"},
        synonyms={2: ["Feeble grasp", "Weak-hands"], 3: ["Hard of hearing"]},
    )
    assert synonyms(vocabulary, Task(VARIABLES)) == {"weak hands": ["Loss of grip"]}


def test_the_packaged_list_is_read():
    assert abbreviations()["htn"] == ["hypertension"]
