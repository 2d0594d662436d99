"""The main job on real data, where a model no better than descendants fails."""

import json
import re
import subprocess
import sys
from unittest import mock

import pytest

from conceptset.client import Client
from conceptset.errors import NotFoundError
from conceptset.formats.read.library import read_library
from conceptset.proposal.proposer import Proposer
from conceptset.review.editor import Editor
from conceptset.review.origins import start_editing, start_from
from conceptset.review.session import Review
from conceptset.review.steps import Save
from conceptset.store.saved.database import open_saved_work
from conceptset.store.saved.sets import load_set
from conceptset.vocabulary.expression import ConceptSet, Item
from tests.support import invoke


def scores(shared_data, store, queries, scorer, *arguments):
    answers = invoke("recommend", "--store", store, "--batch", queries / "queries.jsonl").out
    (path := store / "proposals.jsonl").write_text(answers)
    command = [sys.executable, shared_data.parent / "bench" / scorer, *arguments]
    return json.loads(subprocess.check_output([*command, queries / "truth.jsonl", path]))


def refresh(store, *inputs):
    """Without ATLAS's table, which takes most of the time and is not read here."""
    with mock.patch.multiple("conceptset.training.related", SMALL_VOCABULARY=0, MAX_SEEDS=20):
        assert invoke("refresh", "--store", store, *inputs).code == 0


@pytest.fixture(scope="module")
def store(shared_data, tmp_path_factory):
    """SNOMED's conditions, with no library."""
    corpus, store = shared_data / "conditions", tmp_path_factory.mktemp("conditions")
    inputs = "--cdm", corpus / "cdm", "--network-counts", corpus / "network_counts.csv.gz"
    refresh(store, *inputs)
    return store


@pytest.fixture(scope="module")
def site(store):
    return Client(store)


def under(site, name):
    vocabulary = site.snapshot.vocabulary
    [row] = site.snapshot.search.ranked(name, standard_only=True, limit=1)
    assert vocabulary.names([row]) == [name]
    return set(vocabulary.ids[vocabulary.descendants.of(row)].tolist())


def test_drug_lists_come_from_a_seed_or_a_name_far_better_than_from_descendants(
    shared_data, tmp_path
):
    corpus = shared_data / "codelists" / "drugs"
    refresh(tmp_path, "--cdm", corpus / "cdm", "--encoder", "none")
    found = scores(shared_data, tmp_path, corpus / "dev", "score_lists.py", corpus / "cdm")
    assert min(found["grow"]["f1"], found["name"]["f1"]) > 0.8  # Descendants: 0.58.


def test_a_description_mends_hard_snomed_sets(shared_data, store):
    found = scores(
        shared_data, store, shared_data / "conditions" / "dev-described", "score_sets.py"
    )
    assert found["grow"]["f1_hard"] > 0.77  # Descendants: 0.686.
    assert found["grow"]["beyond_map"] > 0.6  # Embedding search: 0.333.
    for line in (store / "proposals.jsonl").read_text().splitlines():
        assert sum(not each["descendant"] for each in json.loads(line)["candidates"]) >= 200


@pytest.mark.parametrize(
    ("name", "held", "lacked"),
    [
        ("Moderate or severe liver disease", ["Hepatorenal syndrome"], "Asthma"),
        ("Any malignancy except skin", ["Malignant tumor of lung"], "Malignant neoplasm of skin"),
        ("Pancreatitis", ["Acute pancreatitis", "Chronic pancreatitis"], "Alcoholism"),
        ("Metastatic solid tumour", ["Secondary malignant neoplastic disease"], "Asthma"),
        ("Hospitalisation for heart failure", ["Heart failure"], "Asthma"),
        ("Atrial fibrillation/flutter", ["Atrial fibrillation"], "Asthma"),
        ("VTE", ["Pulmonary embolism"], "Asthma"),
    ],
)
def test_a_name_alone_has_its_usual_meaning(site, name, held, lacked):
    members = set(site.propose(name=name).members)
    assert all(under(site, each) <= members for each in held)
    assert not under(site, lacked) & members


def test_a_test_is_not_taken_for_a_disease(site):
    with pytest.raises(NotFoundError, match="has no measurements"):
        site.propose(name="eGFR")


def test_an_exception_keeps_its_part_of_what_is_ruled_out(site):
    text = "excluding malignant neoplasm of skin except melanoma"
    kept = set(site.propose(443392, description=text).members) & under(
        site, "Malignant neoplasm of skin"
    )
    assert kept == under(site, "Malignant melanoma of skin")


def test_a_workgroups_page_brings_in_neither_symptoms_nor_differentials(site, shared_data):
    for path in sorted((shared_data / "conditions" / "real-descriptions").iterdir()):
        name = path.stem.replace("-", " ")
        plain, told = (site.propose(name=name, description=text) for text in ("", path.read_text()))
        assert set(told.members) & set(plain.members)
        assert len(set(told.members) - set(plain.members)) <= len(plain.members) + 5


@pytest.mark.parametrize(
    ("name", "tops", "kinds"),
    [
        (
            "Acute myocardial infarction",
            ["Acute myocardial infarction", "Cystitis", "Old myocardial infarction"],
            {"foreign", "contradiction", "dominant"},
        ),
        (
            "Type 2 diabetes",
            ["Type 2 diabetes mellitus", "Disorder due to type 1 diabetes mellitus"],
            {"contradiction"},
        ),
        ("Heart failure", ["Heart failure"], set()),
    ],
)
def test_check_finds_what_is_wrongly_in_a_set(site, name, tops, kinds):
    items = tuple(Item(member) for top in tops for member in under(site, top))
    found = {finding.kind for finding in site.check(ConceptSet(name, items)).findings}
    assert found & {"foreign", "contradiction", "dominant"} == kinds


def test_check_finds_the_unmapped_code_that_holds_a_sets_records(site):
    findings = site.check(site.propose(name="Acute kidney injury")).findings
    assert any("584.9" in each.message for each in findings if each.kind == "unmapped_nearby")


def test_every_library_set_opened_and_saved_untouched_keeps_its_items(site, shared_data, tmp_path):
    vocabulary, editor = site.snapshot.vocabulary, Editor(Proposer(site.snapshot))
    library = read_library(shared_data / "conditions" / "library", vocabulary)
    assert len(library) == 265
    saved = open_saved_work(tmp_path)
    for set_id, found in enumerate(library, 1):
        Review.begin(editor, saved, "ann", start_from(vocabulary, found)).take(Save())
        first = load_set(saved, set_id)
        Review.begin(editor, saved, "bob", start_editing(first, 1)).take(Save())
        assert (first.items, load_set(saved, set_id)) == (found.items, first)


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("Chronic kidney disease stage 3 or worse", ""),
        ("Chronic kidney disease", "Stage 3 or worse. Not stage 1 or 2."),
        ("Chronic kidney disease", "Only stages III-V."),
        ("Chronic kidney disease", "Stage 3 or worse."),
    ],
)
def test_several_stages_are_each_taken_whatever_other_numbers_a_name_has(site, name, description):
    names = "\n".join(site.members(site.propose(name=name, description=description))["name"])
    assert set(re.findall(r"stage (\d)", names)) == set("345")
    assert "stage 4 due to type 2 diabetes" in names


def test_answers_on_other_concepts_do_not_lower_the_one_that_is_named(site):
    [leaf] = under(site, "Type 2 diabetes mellitus in obese")
    before, after = (
        next(it for it in proposal.candidates if it.name == "Type 2 diabetes mellitus")
        for proposal in (site.propose(name="Type 2 diabetes", rejected=it) for it in ([], [leaf]))
    )
    assert after.member and after.probability > before.probability - 0.05


def test_a_family_history_is_no_code_that_a_set_misses(site):
    findings = site.check(site.propose(name="Asthma")).findings
    assert not [each for each in findings if "amily history" in each.message]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("post-partum depression", "Postpartum depression"),
        ("osteo arthritis", "Osteoarthritis"),
        ("heartfailure", "Heart failure"),
    ],
)
def test_search_finds_words_that_were_split_or_run_together(site, text, first):
    assert site.search(text)["name"][0] == first
