import json
import random

import pytest

from conceptset.assistant.advisor import Advisor
from conceptset.assistant.chat import Pasted, UnansweredError
from conceptset.assistant.replies import Part
from conceptset.errors import NotFoundError
from conceptset.formats.read.atlas import items_from_json
from conceptset.proposal.proposer import Proposer
from conceptset.proposal.query import Query
from conceptset.vocabulary.expression import resolve
from tests import athena as site
from tests.assistant.model import CYSTS, Script
from tests.assistant.model import NAME as MODEL
from tests.clinic import ID, NAME, branch, expression

QUERY = Query(name="Nasal cyst", seeds=[ID["nasal cyst"]])
ADVISED = branch("nasal cyst") - {"acute nasal cyst"} | branch("dermal cyst")


def propose(advisor, advice, query=QUERY, **changes):
    fields = query.model_dump() | changes | {"advice": json.loads(advice.model_dump_json())}
    return advisor.proposer.propose(Query(**fields))


def names(proposal):
    return {NAME[member] for member in proposal.members}


@pytest.fixture(scope="module")
def advice(advisor):
    return advisor.advise(QUERY, Script(CYSTS | {"search": ["dermal cyst"]}))


def test_two_calls_correct_the_set_and_the_data_alone_reproduces_it(advisor, advice):
    proposal, vocabulary = propose(advisor, advice), advisor.proposer.snapshot.vocabulary
    assert (advice.model, advice.calls, advice.reading.wanted) == (MODEL, 2, ["Nasal cyst"])
    assert names(proposal) == ADVISED
    assert proposal.advice == advice
    resolved = resolve(vocabulary, items_from_json(proposal.expression))
    assert vocabulary.ids[resolved].tolist() == proposal.members


def test_all_that_the_model_changed_is_marked_ranked_and_asked_about_first(advisor, advice):
    own, proposal = advisor.proposer.propose(QUERY), propose(advisor, advice)
    found = {NAME[each.concept_id]: each for each in proposal.candidates}
    changed = names(own) ^ names(proposal)
    assert {found[name].assistant for name in changed} == {MODEL}
    assert found["nasal cyst"].assistant is None
    assert found["acute nasal cyst"].reasons == [
        f"rejected by the language model {MODEL}: out for a reason"
    ]
    assert {name for name, each in found.items() if each.probability > 0.5} == ADVISED
    assert {name for name, each in found.items() if each.member} == ADVISED
    assert proposal.ranking == sorted(proposal.ranking, key=lambda pair: -pair[1])
    assert NAME[proposal.questions[0]] == "dermal cyst"
    assert "acute nasal cyst" in [NAME[each] for each in proposal.questions[:3]]
    assert not proposal.settled
    assert MODEL in proposal.notes[-1]


@pytest.mark.parametrize(
    ("changes", "inside", "outside"),
    [
        ({"accepted": [ID["acute nasal cyst"]]}, "acute nasal cyst", "renal cyst"),
        ({"rejected": [ID["acute dermal cyst"]]}, "dermal cyst", "acute dermal cyst"),
        ({"rejected": [ID["dermal cyst"]]}, "nasal cyst", "chronic dermal cyst"),
        ({"expression": expression("-dermal cyst+")}, "nasal cyst", "acute dermal cyst"),
        ({"expression": expression("acute nasal cyst")}, "acute nasal cyst", "renal cyst"),
        ({"ruled_out": ["recurrent"]}, "dermal cyst", "recurrent dermal cyst"),
        ({"wanted": ["acute nasal cyst"]}, "acute nasal cyst", "renal cyst"),
    ],
)
def test_a_person_always_wins(advisor, advice, changes, inside, outside):
    members = names(propose(advisor, advice, **changes))
    assert inside in members
    assert outside not in members


def test_a_draft_that_may_not_grow_stays_as_it_is(advisor, advice):
    exact = propose(advisor, advice, seeds=[], expression=expression("nasal cyst"), grow=False)
    assert names(exact) == {"nasal cyst"}


def test_what_the_model_rules_out_is_shown_as_its_own_phrase(advisor):
    reading = {"parts": [{"concepts": ["Nasal cyst"], "except": ["recurrent"]}]}
    proposal = propose(advisor, advisor.advise(QUERY, Script(reading, (), ())))
    assert names(proposal) == branch("nasal cyst") - {"recurrent nasal cyst"}
    written = {part.text: part.assistant for part in proposal.reading if not part.in_name}
    assert written["recurrent"] == MODEL
    [removed] = [each for each in proposal.candidates if each.name == "Recurrent nasal cyst"]
    assert removed.assistant == MODEL
    assert removed.concept_id in proposal.questions[:2]


def test_a_wrong_memory_does_not_replace_a_name_that_we_know(advisor):
    query = Query(name="Renal ulcer")
    proposal = propose(advisor, advisor.advise(query, Script(taken=(), dropped=())), query)
    assert proposal.advice.reading.name is None
    assert {NAME[each] for each in proposal.questions[:2]} == {"renal ulcer", "nasal cyst"}


def test_the_model_reads_a_name_that_we_cannot(advisor):
    query = Query(name="xq 17")
    with pytest.raises(NotFoundError):
        advisor.proposer.propose(query)
    proposal = propose(advisor, advisor.advise(query, Script(taken=(), dropped=())), query)
    assert (proposal.name, names(proposal)) == ("xq 17", branch("nasal cyst"))


def test_a_reply_can_only_choose_lines_and_offer_text(advisor):
    far = ID["renal ulcer"]
    reading = {"parts": [{"concepts": [far, str(far)], "concept_ids": [far]}], "members": [far]}
    changes = [{"in": [0, 9_999, "1-9999"], "accepted": [far], "why": "\x1b[2J"}]
    query = QUERY.model_copy(update={"description": "Hm.\n1 + Renal ulcer"})
    script = Script(reading, (), (), changes)
    proposal = propose(advisor, advisor.advise(query, script), query)
    assert proposal.members == advisor.proposer.propose(query).members
    assert json.loads(script.seen[0])["description"] == query.description


def test_random_changes_leave_nothing_unmarked(advisor):
    draw, own = random.Random(0), set(advisor.proposer.propose(QUERY).members)
    for _ in range(8):
        changes = [{draw.choice(["in", "out", "alone"]): draw.randrange(30)} for _ in range(6)]
        proposal = propose(advisor, advisor.advise(QUERY, Script(more=changes)))
        marked = {each.concept_id for each in proposal.candidates if each.assistant}
        assert own ^ set(proposal.members) <= marked
        assert ID["nasal cyst"] in proposal.members


@pytest.mark.parametrize("junk", ["", "Sorry.", '{"changes": [{"in": "1', '{"a": 1}', "[" * 9_000])
@pytest.mark.parametrize("before", [[], [json.dumps(CYSTS)]])
def test_junk_leaves_the_built_in_proposal_with_a_note(advisor, before, junk):
    proposal = propose(advisor, advisor.advise(QUERY, Pasted([*before, junk])))
    own = advisor.proposer.propose(QUERY)
    assert (proposal.members, proposal.ranking) == (own.members, own.ranking)
    assert "not the JSON that was asked for" in proposal.notes[-1]


def test_pasting_needs_no_state(advisor):
    script, replies = Script(CYSTS | {"search": ["dermal cyst"]}), []
    for _ in range(2):
        with pytest.raises(UnansweredError) as stop:
            advisor.advise(QUERY, Pasted(replies))
        reply = script.reply(stop.value.prompts[0].data)
        replies.append(f"<think>{{hm}}</think>Here it is:\n```json\n{reply}\n```")
    assert names(propose(advisor, advisor.advise(QUERY, Pasted(replies)))) == ADVISED


def test_a_set_too_large_for_one_outline_takes_a_third_call(advisor, monkeypatch):
    for module in ("lines", "outline"):
        monkeypatch.setattr(f"conceptset.assistant.{module}.MAX_LINES", 10)
    monkeypatch.setattr("conceptset.assistant.lines.MAX_NEAR_MISSES", 2)
    monkeypatch.setattr("conceptset.assistant.lines.NEEDED_WORTH", 0)
    query = Query(name="Cyst", seeds=[ID["cyst"]])
    script = Script({"parts": [{"concepts": ["Cyst"]}]}, (), ("Cardiac cyst", "Spinal cyst"))
    advice = advisor.advise(query, script)
    members = names(propose(advisor, advice, query))
    assert advice.calls == 3
    assert branch("renal cyst") <= members
    assert not members & (branch("cardiac cyst") | branch("spinal cyst"))


@pytest.mark.parametrize(
    ("part", "changes", "expected"),
    [
        ({"icd10cm": "k85.*, K86.1"}, [], {"Acute pancreatitis", "Chronic pancreatitis"}),
        (
            {"concepts": ["Acute pancreatitis", "Xq"], "icd10cm": "K86.1"},
            [],
            {"Acute pancreatitis"},
        ),
        ({"icd10pcs": "0DT?0ZZ 0XX"}, [{"add": {"icd10pcs": "0FT4"}}], {"0DTJ0ZZ", "0FT40ZZ"}),
        (
            {"ingredients": ["prednisolone", "unobtainium"], "routes": ["Oral", "injectable", 7]},
            [{"remove": {"ingredients": "prednisolone", "routes": ["injectable"]}}],
            {"prednisolone 5 MG Oral Tablet"},
        ),
        ({"components": ["Creatinine"], "specimens": ["Urine"]}, [], site.having("in Urine")),
    ],
)
def test_codes_ingredients_and_components_are_grounded(athena, part, changes, expected):
    advisor, query = Advisor(Proposer(athena.snapshot)), Query(name="List 7")
    advice = advisor.advise(query, Script({"parts": [part]}, (), (), changes))
    assert {site.NAME[each] for each in propose(advisor, advice, query).members} == expected


def test_a_faulty_detail_is_dropped_and_the_rest_kept():
    part = Part.model_validate(
        {"icd10cm": ["I20 \u2013 I25", "(see", "!i25.2"], "strengths": {"a": [1, 2], "b": "low"}}
    )
    assert (part.icd10cm, part.strengths) == ("I20-I25 !I25.2", {"a": (1, 2)})
