import random
from itertools import product

import numpy as np
import pytest

from conceptset.arrays import NO_ROWS
from conceptset.assistant.lines import DraftRows, choose_lines
from conceptset.assistant.outline import as_text, lay_out
from conceptset.assistant.replies import LineChanges
from conceptset.assistant.verdicts import Judgement
from conceptset.vocabulary.expression import Item, expand
from tests.vocabularies import concept, invent, random_vocabulary


class NothingGrounds:
    def ground(self, _parts):
        return NO_ROWS, NO_ROWS


def outlined(vocabulary, members, ours):
    draft = DraftRows(members, ours, NO_ROWS, np.zeros(0), NO_ROWS, NO_ROWS, NO_ROWS)
    [lines] = lay_out(vocabulary, choose_lines(vocabulary, draft), members)
    return lines


def corrected(vocabulary, lines, members, ours, *changes):
    judgement = Judgement(vocabulary, members, ours)
    judgement.correct(
        lines, [LineChanges.model_validate(each) for each in changes], NothingGrounds()
    )
    return judgement


def test_codes_that_repeat_under_heading_after_heading_are_shown_once(tmp_path):
    named, is_a = {"0DB": "Gut, Excision"}, []
    for part, (ending, words) in product("1234", {"0ZX": "Diagnostic", "0ZZ": "Open"}.items()):
        named[f"0DB{part}"] = f"Excision of Part{part}"
        named[f"0DB{part}{ending}"] = f"Excision of Part{part}, {words}"
        is_a += [(f"0DB{part}{ending}", f"0DB{part}"), (f"0DB{part}", "0DB")]
    ids = {code: number for number, code in enumerate(named, 1)}
    concepts = {
        ids[code]: concept(name, domain="Procedure", vocabulary="ICD10PCS", code=code)
        for code, name in named.items()
    }
    vocabulary = invent(tmp_path, concepts, is_a={(ids[a], ids[b]) for a, b in is_a})
    members = vocabulary.rows([ids[code] for code in named if code.endswith("X")])
    assert as_text(vocabulary, outlined(vocabulary, members, members), members) == [
        "1 ~ 0DB Gut, Excision",
        "2  ~ 0DB1 Excision of Part1",
        "3   + 0DB10ZX .. Diagnostic",
        "4   - 0DB10ZZ .. Open",
        "5  ~ 0DB2 Excision of Part2 [1 of 2 in: 0DB20ZX]",
        "6  ~ 0DB3 Excision of Part3 [1 of 2 in: 0DB30ZX]",
        "7  ~ 0DB4 Excision of Part4 [1 of 2 in: 0DB40ZX]",
    ]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"out": "1"}, "both, other"),
        ({"out": "1", "in": "3"}, "both, only one's, other"),
        ({"out": "2"}, "one, only one's, other"),
        ({"out": "1 4"}, ""),
        ({"alone": "1"}, "both, one, only one's, other"),
    ],
)
def test_dropping_a_branch_spares_what_another_holds_but_a_cut_wins(tmp_path, change, expected):
    concepts = {1: "one", 2: "other", 3: "both", 4: "only one's", 5: "rest"}
    vocabulary, rows = (
        invent(tmp_path, concepts, is_a=[(3, 1), (3, 2), (4, 1), (5, 2)]),
        np.arange(4),
    )
    [lines] = lay_out(vocabulary, rows, rows)
    assert [line.name for line in lines] == ["one", "both", "only one's", "other"]
    members = corrected(vocabulary, lines, rows, rows, change).members
    assert ", ".join(sorted(vocabulary.names(members))) == expected


@pytest.mark.parametrize("seed", range(6))
def test_the_verdicts_say_exactly_what_the_corrected_outline_does(tmp_path, seed):
    vocabulary, draw = random_vocabulary(tmp_path, seed), random.Random(seed)
    current = np.flatnonzero(vocabulary.is_standard & vocabulary.is_valid)
    for _ in range(10):
        members, ours = (np.array(sorted(draw.sample(list(current), 12))) for _ in range(2))
        lines = outlined(vocabulary, members, ours)
        assert {*members} <= {row for line in lines for row in line.own}
        assert corrected(vocabulary, lines, members, ours).members.tolist() == members.tolist()

        named = draw.sample(range(len(lines)), 5)
        wishes = {at: draw.choice(["in", "out"]) for at in named}
        changes = [{side: at + 1} for at, side in wishes.items()]
        judgement = corrected(vocabulary, lines, members, ours, *changes)
        final = set(judgement.members.tolist())
        assert all((lines[at].row in final) == (side == "in") for at, side in wishes.items())

        verdicts = list(judgement.verdicts(NO_ROWS))
        accepted, rejected = (
            {
                *expand(
                    vocabulary,
                    [Item(v.concept_id, v.branch) for v in verdicts if v.accepted == side],
                )
            }
            & {*current}
            for side in (True, False)
        )
        assert accepted == final
        assert not rejected & final
        assert {*ours} - final <= rejected
