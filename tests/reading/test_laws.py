"""What a description may and may not do to a set, on drawn queries."""

import random
import unicodedata

import pytest

from conceptset.client import Client
from tests import athena as real
from tests.clinic import ID, LESIONS, NAME, ORGANS, QUALIFIERS, expression

IDLE = [
    "Draft 2",
    "TODO",
    "Draft for the March meeting",
    "\u00c9tude r\u00e9trospective",
    "Patients present with {a} and {b}.",
    "It is usually treated with alphacillin, and may be followed by {a}.",
    "Risk factors are {a} and {b}.",
    "The purpose of the study is to compare two drugs in the years after {a}.",
]
RULING_OUT = ["Excluding {}.", "{} is excluded.", "Not {}.", "Exclusion criteria: {}."]


@pytest.fixture(scope="module")
def propose(clinic_store):
    return Client(clinic_store).propose


def names(proposal, known=NAME):
    return {known[member] for member in proposal.members}


def queries(count):
    """A broad seed, a cut, and something to draw the rest with."""
    draw = random.Random(count)
    for _ in range(count):
        yield (
            ID[f"{draw.choice(ORGANS)} disorder"],
            draw.choice(["narrow", "balanced", "broad"]),
            draw,
        )


def test_text_that_asks_for_nothing_changes_no_member(propose):
    for seed, cut, draw in queries(24):
        a, b = (f"{draw.choice(ORGANS)} {draw.choice(LESIONS)}" for _ in range(2))
        text = draw.choice(IDLE).format(a=a, b=b)
        assert propose(seed, description=text, cut=cut).members == propose(seed, cut=cut).members, (
            text
        )


def test_letter_case_and_unicode_form_change_no_member(propose):
    for seed, cut, draw in queries(8):
        text = f"R\u00e9sum\u00e9: {draw.choice(RULING_OUT).format(draw.choice(LESIONS))}"
        forms = text, text.upper(), text.lower(), unicodedata.normalize("NFD", text)
        assert len({tuple(propose(seed, description=each, cut=cut).members) for each in forms}) == 1


def test_ruling_out_adds_nothing_and_removes_just_what_it_speaks_of(propose):
    for seed, cut, draw in queries(20):
        before, words = names(propose(seed, cut=cut)), draw.sample([*LESIONS, *QUALIFIERS], 3)
        for count in (1, 2, 3):
            text = draw.choice(RULING_OUT[::3] if count > 1 else RULING_OUT).format(
                ", ".join(words[:count])
            )
            after = names(propose(seed, description=text, cut=cut))
            assert after == {
                name for name in before if not set(name.split()) & set(words[:count])
            }, text


def test_an_exception_gives_back_just_its_own_part(propose):
    for seed, cut, draw in queries(10):
        lesion, qualifier = draw.choice(LESIONS), draw.choice(["acute", "chronic", "recurrent"])
        spared = f"{qualifier} {NAME[seed].split()[0]} {lesion}"
        whole, less, more = (
            names(propose(seed, description=text, cut=cut))
            for text in ("", f"Excluding {lesion}.", f"Excluding {lesion}, except {spared}.")
        )
        assert more == less | ({spared} & whole)


def test_domains_hold_for_descendants_too(snapshot, small_store):
    vocabulary, draw = snapshot.vocabulary, random.Random(0)
    for row in draw.sample(vocabulary.is_standard.nonzero()[0].tolist(), 10):
        seed, domain = int(vocabulary.ids[row]), draw.choice(["Condition", "Drug"])
        members = Client(small_store).propose(seed, domains=domain, cut="broad").members
        assert set(vocabulary.domains.of(vocabulary.rows([m for m in members if m != seed]))) <= {
            domain
        }


def test_the_reading_counts_what_each_phrase_moved(propose):
    for seed, cut, draw in queries(12):
        words = draw.sample(LESIONS, 2)
        proposal = propose(seed, ruled_out=[*words, "qqqzzz"], cut=cut)
        parts = {part.text: part for part in proposal.reading}
        removed = names(propose(seed, cut=cut)) - names(proposal)
        for word in words:
            assert parts[word].concepts == sum(word in name for name in removed) > 0
            assert f'Ruling out "{word}" removes {parts[word].concepts} concepts.' in proposal.notes
        assert not parts["qqqzzz"].matched
        assert 'changed nothing: "qqqzzz"' in " ".join(proposal.notes)


def test_a_phrase_that_a_draft_or_an_answer_overrules_is_reported_as_such(propose):
    drafted = propose(draft=expression("nasal cyst+"), description="excluding recurrent")
    assert "recurrent nasal cyst" in names(drafted)
    assert [(part.concepts, part.overruled) for part in drafted.reading] == [(0, 1)]
    answered = propose(
        ID["nasal cyst"], wanted="ocular atrophy", rejected=ID["acute ocular atrophy"]
    )
    assert "keep 1 concept of it out" in answered.notes[-1]


def test_listed_phrases_are_never_parsed(propose):
    proposal = propose(ID["nasal cyst"], wanted="excluding recurrent")
    assert "recurrent nasal cyst" in names(proposal)


def test_every_wanted_part_is_gathered_however_many_there_are(propose):
    diseases = [f"{organ} {lesion}" for organ in ORGANS for lesion in LESIONS]
    assert set(diseases) <= names(propose(ID["nasal cyst"], wanted=diseases))


@pytest.mark.parametrize(
    ("seed", "description", "added", "removed"),
    [
        ("Type 2 diabetes mellitus", "Type 1 diabetes is excluded.", (), ()),
        ("Acute pancreatitis", "Differential diagnosis: chronic pancreatitis", (), ()),
        ("Acute pancreatitis", "Often caused by alcoholism, it presents with nausea.", (), ()),
        ("Acute pancreatitis", "Includes chronic pancreatitis.", ["Chronic pancreatitis"], ()),
        ("Viral hepatitis", "excluding hepatitis A", (), ["Viral hepatitis A"]),
        *(
            ("Diabetes mellitus", text, (), ["Gestational diabetes mellitus"])
            for text in ("not pregnancy-related", "exclude pregnant women", "No gestational forms.")
        ),
        (
            "Malignant neoplastic disease",
            "Any malignancy except non-melanoma skin cancer",
            (),
            ["Basal cell carcinoma of skin"],
        ),
        (
            "Myocardial infarction",
            "No descendants.",
            (),
            ["Acute myocardial infarction", "Old myocardial infarction"],
        ),
    ],
)
def test_a_description_moves_just_what_it_says(athena, seed, description, added, removed):
    before, after = (
        names(athena.propose(real.ID[seed], description=text), real.NAME)
        for text in ("", description)
    )
    assert (after - before, before - after) == (set(added), set(removed))
