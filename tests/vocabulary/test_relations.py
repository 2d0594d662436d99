import pytest

from conceptset.vocabulary.relations import replacements
from tests.vocabularies import concept, invent


@pytest.mark.parametrize(
    ("old", "new"), [(1, [1]), (10, [1, 2]), (11, [1, 2]), (12, [3]), (13, []), (15, [])]
)
def test_replacements_follow_the_surest_link_to_a_standard_concept(tmp_path, old, new):
    retired = dict.fromkeys(range(10, 16), concept("Old", standard=None, invalid="U"))
    vocabulary = invent(
        tmp_path,
        {1: "A", 2: "B", 3: "C"} | retired,
        maps=[(10, 1), (10, 2)],
        relationships=[
            (10, "Concept was_a to", 3),
            (11, "Concept replaced by", 10),
            (12, "Concept poss_eq to", 3),
            (13, "Concept replaced by", 14),
            (14, "Concept replaced by", 13),
        ],
    )
    assert vocabulary.ids[replacements(vocabulary, vocabulary.rows([old])[0])].tolist() == new


def test_a_brand_stands_for_its_ingredients_and_not_for_its_products(tmp_path):
    concepts = {
        1: concept("apixaban", concept_class="Ingredient"),
        2: concept("apixaban 5 MG [Eliquis]", concept_class="Branded Drug"),
        3: concept("Eliquis", concept_class="Brand Name", standard=None),
    }
    links = [(3, "Brand name of", 1), (3, "Brand name of", 2)]
    assert replacements(invent(tmp_path, concepts, relationships=links), 2).tolist() == [0]
