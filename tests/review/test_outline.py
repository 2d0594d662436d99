from itertools import pairwise

import pytest

from conceptset.formats.read.atlas import items_from_json
from conceptset.proposal.proposer import Proposer
from conceptset.review import outline as module
from conceptset.review.brief import telling_lines
from conceptset.review.outline import outline
from conceptset.review.work import Answer, Work
from conceptset.vocabulary.expression import resolve


@pytest.fixture(scope="module")
def lay_out(snapshot):
    proposer = Proposer(snapshot)
    return lambda **work: outline(snapshot, proposer, Work(**work))


@pytest.fixture(params=range(3))
def seed(snapshot, request):
    return snapshot.library[request.param].items[0].concept_id


def test_lines_show_each_member_once_under_an_ancestor(snapshot, lay_out, seed):
    vocabulary, found = snapshot.vocabulary, lay_out(seeds=[seed], cut="broad")
    members = vocabulary.ids[resolve(vocabulary, items_from_json(found.expression))]
    assert sorted(line.concept_id for line in found.lines if line.member) == members.tolist()
    assert sum(it.concepts for it in found.branches if it.kind in ("seed", "added")) == len(members)

    for position, line in enumerate(found.lines):
        under = found.lines[position + 1 : position + 1 + line.below]
        descendants = vocabulary.descendants.union(vocabulary.rows([line.concept_id]))
        assert {it.concept_id for it in under} <= set(vocabulary.ids[descendants].tolist())
        assert all(it.depth > line.depth for it in under)
        assert sum(it.member for it in under) == line.members_below


def test_an_accepted_branch_is_an_addition_and_a_rejected_one_is_left_out(lay_out, seed):
    lines = lay_out(seeds=[seed]).lines
    child = next(line for line in lines if line.depth == 1)
    stranger = next(line for line in reversed(lines) if line.descendant_records is None)
    answers = [
        Answer(concept_id=stranger.concept_id, accepted=True, branch=True),
        Answer(concept_id=child.concept_id, accepted=False, branch=True),
    ]
    found = lay_out(seeds=[seed], answers=answers)
    sections = {line.concept_id: line.section for line in found.lines}
    kinds = {branch.concept_id: branch.kind for branch in found.branches}
    assert (sections[stranger.concept_id], kinds[child.concept_id]) == ("added", "left out")


def test_what_a_name_means_and_the_set_lacks_is_left_out(snapshot, lay_out, seed):
    [name] = snapshot.vocabulary.names(snapshot.vocabulary.rows([seed]))
    found = lay_out(name=name, answers=[Answer(concept_id=seed, accepted=False)])

    [line] = [each for each in found.lines if each.concept_id == seed]
    assert (line.section, line.member) == ("seeded", False)


def test_descendants_that_are_left_out_unscored_still_have_lines(lay_out, seed, monkeypatch):
    monkeypatch.setattr("conceptset.proposal.candidates.MAX_INSIDE", 3)
    seeded = [line for line in lay_out(seeds=[seed]).lines if line.section == "seeded"]
    child = max(seeded[1:], key=lambda line: line.below)
    assert child.below
    answer = Answer(concept_id=child.concept_id, accepted=False)
    lines = lay_out(seeds=[seed], answers=[answer]).lines
    assert sum(line.section == "seeded" for line in lines) == len(seeded)


def test_past_the_limit_lines_are_cut_and_the_expression_is_not(lay_out, seed, monkeypatch):
    whole = lay_out(seeds=[seed])
    monkeypatch.setattr(module, "MAX_LINES", 20)
    cut = lay_out(seeds=[seed])
    assert (len(cut.lines), cut.hidden_lines) == (20, len(whole.lines) - 20)
    assert cut.expression == whole.expression


def test_the_telling_lines_keep_their_parents_and_put_exceptions_first(desk):
    draft = desk.begin(set_id=desk.store("finding+", "-severe neonatal nasal cyst"))
    lines = desk.view(draft).layout.lines
    for most in range(1, 60):
        shown = telling_lines(lines, most)
        assert len(shown) == most
        assert all(b.depth <= a.depth + 1 for a, b in pairwise(shown))
    assert "Severe neonatal nasal cyst" in [line.name for line in telling_lines(lines, 5)]
