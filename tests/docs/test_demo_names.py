"""Names that a newcomer tries first, on the demo's real ICD-10-CM."""

import re

import pytest

from conceptset.cli.demo import DEMO_DESCRIPTION, DEMO_LINES, DEMO_NAME
from conceptset.cli.proposal_table import print_proposal
from conceptset.client import Client
from tests.docs.pages import PAGES


@pytest.fixture(scope="module")
def demo(belongings):
    return Client(belongings / "conceptset-demo" / "store")


def test_the_readme_shows_what_the_demo_prints(demo, capsys, monkeypatch):
    """But for the probabilities, which differ here for want of the sentence encoder."""
    monkeypatch.setenv("COLUMNS", "200")
    proposal = demo.propose(name=DEMO_NAME, description=DEMO_DESCRIPTION)
    assert set(demo.members(proposal)["code"]) == {"B18.0", "B18.1", "B18.2", "B19.1", "B19.2"}
    print_proposal(proposal, 11, DEMO_LINES)

    def words(text):
        return " ".join(re.sub(r"\d\.\d\d|\.\.\.", "", text).split())

    readme, printed = PAGES["README.md"], words(capsys.readouterr().out)
    assert f'"{DEMO_NAME}" and the description "{DEMO_DESCRIPTION}"' in readme.text
    [excerpt] = readme.samples("text")
    assert [line for line in excerpt.splitlines() if words(line) not in printed] == []


@pytest.mark.parametrize(
    ("seed", "name", "held", "lacked"),
    [
        (None, "Moderate or severe liver disease", "K76.7 K72.9", "J45.4"),
        (None, "UTI", "N39.0 N30.0 N10", "P39.3"),
        (None, "MI", "I21.4", "I20.9"),
        (None, "Fracture", "S72.0 S52.5", "S93.4"),
        (None, "broken hip", "S72.0", "M97.0"),
        (None, "Ischaemic stroke", "I63.9", "I61.9"),
        (None, "Diabetic ketoacidosis", "E08.1 E09.1 E10.1 E11.1 E13.1", "E11.0 E11.9"),
        (None, "DKA", "E10.1 E11.1", "E11.9"),
        (None, "AIDS", "B20", "Z46.1"),
        (None, "high blood pressure", "I10", "I95.9"),
        (None, "blood clot in the lung", "I26.9", "R04.2"),
        ("N18.6", "End-stage renal disease", "N18.6", "N18.1 N18.2 N18.4"),
        ("E08", "Secondary diabetes mellitus", "E09.9", "E11.9"),
        ("N39.0", "Urinary tract infection", "N10", "N39.3"),
        ("I50", "Heart failure", "I11.0", "I11.9"),
        ("K27", "Peptic ulcer", "K25.0 K26.0", "K29.0"),
        ("F03", "Dementia", "F01.5", "F20.9"),
        (None, "stroke excluding haemorrhagic", "I63.9", "I61.9 I60.9"),
        (None, "migraine without aura", "G43.0", "G43.1 G43.B"),
        (None, "type 2 diabetes without complications", "E11.9", "E11.1"),
        (None, "PE or DVT", "I26.9 I82.4", "I63.9"),
        (None, "Asthma. Exclude mild intermittent asthma.", "J45.3 J45.4", "J45.2"),
        (None, "Peptic ulcer. Exclude acute gastric ulcer.", "K25.7 K26.0", "K25.3"),
        (None, "Diabetes. Type 2 only.", "E11.9", "E10.9 E13.9"),
        (None, "Anaemia. Nutritional anaemias only.", "D50.9 D51.0", "D56.1 D59.1"),
        (None, "Cancer. All neoplasms, excluding skin cancer, except melanoma.", "C43.9", "C44.9"),
    ],
)
def test_words_have_their_usual_meaning(demo, seed, name, held, lacked):
    name, _, description = name.partition(". ")
    proposal = demo.propose([f"ICD10CM:{seed}"] if seed else [], name=name, description=description)
    codes = set(demo.members(proposal)["code"])
    assert set(held.split()) <= codes
    assert codes.isdisjoint(lacked.split())
