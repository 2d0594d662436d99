import random

import pytest

from conceptset.formats.read.atlas import items_from_json
from conceptset.formats.write.atlas import expression_json
from conceptset.review.work import Answer, Work, query_of
from conceptset.vocabulary.expression import Item, expand, resolve
from tests.vocabularies import random_vocabulary


@pytest.mark.parametrize("seed", range(3))
def test_the_query_holds_the_last_word_on_every_concept(tmp_path, seed):
    vocabulary, chance = random_vocabulary(tmp_path, seed), random.Random(seed)

    def ids(rows):
        return set(vocabulary.ids[rows].tolist())

    def item():
        concept_id = chance.choice(vocabulary.ids.tolist())
        return Item(concept_id, descendants=chance.random() < 0.6, excluded=chance.random() < 0.5)

    for _ in range(50):
        drafted, answered = [item() for _ in range(4)], [item() for _ in range(8)]
        inside = ids(resolve(vocabulary, drafted))
        outside = ids(expand(vocabulary, drafted)) - inside
        for it in answered:
            covered = ids(expand(vocabulary, [it]))
            inside = inside - covered if it.excluded else inside | covered
            outside = outside | covered if it.excluded else outside - covered

        answers = [
            Answer(concept_id=it.concept_id, accepted=not it.excluded, branch=it.descendants)
            for it in answered
        ]
        answers.append(Answer(concept_id=10**15, accepted=True))
        work = Work(expression=expression_json(vocabulary, drafted), answers=answers)
        query = query_of(vocabulary, work)
        items = items_from_json(query.expression or [])
        excluded = ids(expand(vocabulary, [it for it in items if it.excluded]))
        assert (ids(resolve(vocabulary, items)) | set(query.accepted)) - set(
            query.rejected
        ) == inside
        assert excluded | set(query.rejected) == outside


def test_copies_of_a_branch_answer_are_expanded_once(tmp_path, monkeypatch):
    vocabulary = random_vocabulary(tmp_path, 0)
    monkeypatch.setattr("conceptset.review.work.MAX_COVERED", len(vocabulary))
    answer = Answer(concept_id=int(vocabulary.ids[0]), accepted=True, branch=True)
    many = query_of(vocabulary, Work(answers=[answer] * 10_000))
    assert many == query_of(vocabulary, Work(answers=[answer]))
