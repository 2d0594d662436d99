import random

import pytest

from conceptset.errors import InputError, NotFoundError
from conceptset.formats.read.atlas import items_from_json
from conceptset.proposal.proposer import Proposer
from conceptset.proposal.query import Query, parse_query
from conceptset.store.snapshots import Store
from conceptset.vocabulary.expression import expand, resolve
from tests.clinic import ID, LIBRARY, NAME, branch, build_store, expression

NEONATAL = {"neonatal nasal cyst", "severe neonatal nasal cyst"}


@pytest.fixture(scope="module")
def clinic(clinic_store):
    return Store(clinic_store).current()


@pytest.fixture(scope="module")
def propose(clinic):
    return asker(clinic)


@pytest.fixture(scope="module")
def first_day(tmp_path_factory):
    return asker(build_store(tmp_path_factory.mktemp("first-day")))


def asker(snapshot):
    proposer = Proposer(snapshot)
    return lambda *seeds, **query: proposer.propose(
        Query(seeds=[ID.get(s, s) for s in seeds], **query)
    )


def names(proposal):
    return {NAME[member] for member in proposal.members}


def candidate(proposal, name):
    return next(each for each in proposal.candidates if each.concept_id == ID[name])


def test_a_habit_of_the_library_carries_over_to_a_new_phenotype(propose):
    proposal = propose("nasal cyst")
    assert names(proposal) == branch("nasal cyst") - NEONATAL
    assert proposal.calibrated and proposal.library_set is None
    assert len(proposal.expression["items"]) == 2
    assert "library sets exclude" in " ".join(candidate(proposal, "neonatal nasal cyst").reasons)


def test_with_no_library_a_seed_gets_its_descendants_from_the_shipped_model(first_day):
    proposal = first_day("nasal cyst")
    assert names(proposal) == branch("nasal cyst")
    assert proposal.calibrated and not proposal.notes


def test_the_branch_that_the_name_announces_leads_the_outsiders(first_day):
    proposal = first_day("nasal cyst", name="Nasal cyst or dermal ulcer")
    outsiders = [NAME[each.concept_id] for each in proposal.candidates if not each.descendant]
    assert set(outsiders[:6]) == branch("dermal ulcer")
    assert candidate(proposal, "dermal ulcer").via == ID["nasal cyst"]
    assert candidate(proposal, "acute dermal ulcer").via == ID["dermal ulcer"]


def test_a_description_rules_a_descendant_out(first_day):
    proposal = first_day("nasal cyst", description="excluding recurrent")
    assert names(proposal) == branch("nasal cyst") - {"recurrent nasal cyst"}
    assert candidate(proposal, "recurrent nasal cyst").reasons == ['ruled out by "recurrent"']


def test_what_is_ruled_out_is_in_no_cut_nor_is_what_lies_under_it(first_day):
    proposal = first_day("cyst", description="excluding nasal disorder", cut="broad")
    assert "renal cyst" in names(proposal)
    assert not names(proposal) & branch("nasal cyst")


def test_a_name_that_asks_for_a_subtype_keeps_the_set_to_it(first_day):
    proposal = first_day("cyst", name="Recurrent renal cyst")
    assert names(proposal) == {"cyst", "recurrent renal cyst"}
    assert candidate(proposal, "nasal cyst").reasons == ['does not fit "Recurrent renal cyst"']
    assert "nasal cyst" in names(first_day("cyst", name="Cyst or recurrent renal cyst"))


def test_a_concept_that_the_description_names_joins_the_set(first_day):
    proposal = first_day("nasal cyst", description="Includes spinal atrophy.")
    assert branch("spinal atrophy") <= names(proposal)


def test_a_description_finds_the_seed_where_the_name_does_not(first_day):
    assert first_day(name="Qqq zzz", description="nasal cyst").seeds == [ID["nasal cyst"]]


def test_a_retired_concept_is_neither_ranked_nor_brought_in_by_its_branch(first_day):
    retired = ID["retired dermal edema"]
    assert retired not in dict(first_day("acute dermal edema").ranking)
    members = names(first_day("nasal cyst", accepted=[ID["dermal edema"]]))
    assert "acute dermal edema" in members and "retired dermal edema" not in members


def test_rejections_hold_where_they_are_too_many_to_score(first_day, monkeypatch):
    monkeypatch.setattr("conceptset.proposal.candidates.MAX_INSIDE", 1)
    rejected = {"acute nasal cyst", "chronic nasal cyst", "recurrent nasal cyst"}
    assert not names(first_day("nasal cyst", rejected=[ID[name] for name in rejected])) & rejected


def test_a_seed_is_not_ruled_out_through_its_ancestors(first_day):
    proposal = first_day("nasal cyst", description="excluding nasal disorder")
    assert names(proposal) == branch("nasal cyst")


def test_a_word_of_the_title_does_not_bring_in_all_that_lies_above_the_seed(first_day):
    assert "renal biopsy" not in names(first_day("nasal biopsy", name="Biopsy (nasal)"))


def test_two_hundred_outsiders_are_ranked_and_no_small_count_is_told(first_day):
    proposal = first_day("nasal cyst")
    assert sum(not each.descendant for each in proposal.candidates) >= 200
    assert {each.records for each in proposal.candidates} == {None}
    assert proposal.cuts["balanced"].records == 0


def test_words_never_find_what_they_rule_out(first_day):
    assert first_day("nasal cyst not neonatal").seeds == [ID["nasal cyst"]]
    assert not names(first_day("non-neonatal severe nasal cyst")) & NEONATAL


@pytest.mark.parametrize("text", ["ICD10CM:K00.9, K019", "K00.9 K01.9", "K00.9 to K01.9"])
def test_one_seed_may_be_a_list_of_codes(first_day, text):
    assert first_day(text).seeds == [ID["renal ulcer"], ID["renal cyst"]]


@pytest.mark.parametrize("more", [{"name": "Cohort"}, {"seeds": ["renal ulcer"]}])
def test_what_a_seeds_words_rule_out_holds_beside_a_name_or_another_seed(first_day, more):
    seeds = ["nasal cyst, not neonatal", *more.get("seeds", [])]
    members = names(first_day(*seeds, name=more.get("name")))
    assert "acute nasal cyst" in members and not members & NEONATAL


def test_bare_codes_are_not_limited_as_words_are(first_day, monkeypatch):
    monkeypatch.setattr("conceptset.proposal.seeds.MAX_WORDED_SEEDS", 2)
    assert len(first_day("K00.9", "K01.9", "K02.9", "Nasal cyst").seeds) == 4
    with pytest.raises(InputError, match="may be words"):
        first_day("Renal cyst", "Renal ulcer", "Nasal cyst")


def test_an_unnamed_set_is_called_after_its_seeds(first_day):
    assert first_day("nasal cyst", "renal cyst").name == "Renal cyst or Nasal cyst"
    assert first_day("nasal cyst", "renal cyst", "ulcer").name.endswith(" or 1 more")


def test_a_list_of_codes_gets_one_note_of_each_kind(first_day):
    proposal = first_day(", ".join(f"K{number:02}.9" for number in range(8)))
    assert [note[:7] for note in proposal.notes[:2]] == ["8 seeds", "8 non-s"]


def test_a_library_set_of_the_name_is_offered_and_never_replaces_the_proposal(propose):
    proposal = propose("renal edema", name="swelling of the kidney")
    assert proposal.library_set == "Swelling of the kidney"
    assert "acute spinal edema" not in names(proposal)
    assert candidate(proposal, "acute spinal edema").probability < 0.9


def test_a_set_of_another_name_or_without_the_seed_is_not_offered(propose):
    assert propose("renal cyst").library_set == "renal cyst"
    assert propose("renal cyst", name="Acute renal cyst").library_set is None
    assert propose("nasal ulcer", name="renal cyst").library_set is None


@pytest.mark.parametrize("most_scored", [600, 3])
def test_an_exclusion_reaches_drug_products_and_unscored_concepts(
    propose, monkeypatch, most_scored
):
    monkeypatch.setattr("conceptset.proposal.candidates.MAX_INSIDE", most_scored)
    assert len(names(propose("alphacillin", description="Excluding 10 mg."))) == 3
    members = names(propose("nasal disorder", description="excluding recurrent"))
    assert "acute nasal cyst" in members
    assert not any("recurrent" in name for name in members)


def test_a_title_in_place_of_a_seed_names_the_set(first_day):
    proposal = first_day("nasal cyst excluding chronic")
    assert names(proposal) == branch("nasal cyst") - {"chronic nasal cyst"}


def test_a_draft_of_source_codes_grows_as_their_concepts_do(first_day):
    diseases = [f"nasal {lesion}" for lesion in ("cyst", "ulcer", "edema")]
    codes = [f"{disease}, unspecified" for disease in diseases]
    assert names(first_day(expression=expression(*codes))) == names(first_day(*diseases)) | set(
        codes
    )


def test_a_rejection_never_makes_a_new_branch_likelier(first_day):
    rejected = [ID[f"{qualifier} nasal cyst"] for qualifier in ("acute", "chronic", "recurrent")]
    before = dict(first_day("nasal disorder").ranking)
    after = first_day("nasal disorder", rejected=rejected)
    assert all(p <= before.get(concept, 1) + 1e-6 for concept, p in after.ranking)


@pytest.mark.parametrize(
    ("seed", "members"),
    [
        ("alphacillin", {"alphacillin", *(f"alphacillin {mg} mg tablet" for mg in (5, 10, 20))}),
        ("renal biopsy", {"renal biopsy", "repeated renal biopsy"}),
        ("renal enzyme level", {"renal enzyme level", "repeated renal enzyme level"}),
    ],
)
def test_a_domain_with_no_sets_follows_the_hierarchy(propose, seed, members):
    proposal = propose(seed)
    assert names(proposal) == members
    assert proposal.calibrated == ("level" not in seed)  # No list of tests was learnt from.
    assert len(proposal.ranking) > len(members)
    assert len({each.domain for each in proposal.candidates}) == 1


def test_a_second_drug_joins_only_by_name(propose):
    members = names(propose("alphacillin", name="Alphacillin or gammazole"))
    assert {name.split()[0] for name in members} == {"alphacillin", "gammazole"}
    assert len(members) == 8
    assert "gammazole" not in names(propose("alphacillin", name="Alphacillin or qqq gammazole"))


def test_other_domains_are_searched_when_named(propose):
    proposal = propose("nasal cyst", domains=["procedure"])
    assert candidate(proposal, "nasal biopsy").member is False


@pytest.mark.parametrize("seed", ["ICD10CM:K43.9", "icd-10-cm: k439", "nasal cyst, unspecified"])
def test_a_source_code_is_mapped_and_the_answer_says_so(propose, seed):
    proposal = propose(seed)
    assert proposal.seeds == [ID["nasal cyst"]]
    assert "not standard" in proposal.notes[0]


@pytest.mark.parametrize(
    "query",
    [{"seeds": ["cyst nasal"]}, {"seeds": [f" {ID['nasal cyst']} "]}, {"name": "Nasal cyst"}],
)
def test_words_and_ids_in_text_find_the_seed(clinic, query):
    assert Proposer(clinic).propose(Query(**query)).seeds == [ID["nasal cyst"]]


@pytest.mark.parametrize(
    ("query", "error", "message"),
    [
        ({}, InputError, "no seed"),
        ({"seeds": [" "]}, InputError, "no seed"),
        ({"expression": expression("-nasal cyst")}, InputError, "no seed"),
        ({"seeds": [987654321]}, NotFoundError, "987654321"),
        ({"seeds": [1], "rejected": [987654321]}, NotFoundError, "987654321"),
        ({"seeds": ["ICD10CM:Q00.0"]}, NotFoundError, "no code"),
        ({"seeds": ["qqqzzz"]}, NotFoundError, "No concept matches"),
        ({"seeds": ["ICD10CM:Z99.9"]}, InputError, "no standard concept"),
        ({"seeds": [1], "accepted": [2], "rejected": [2]}, InputError, "Both accepted"),
        ({"seeds": [1], "domains": ["Weather"]}, InputError, "no domain"),
        ({"seeds": [1], "cut": "wide"}, InputError, '"cut"'),
        ({"seed": 1}, InputError, '"seed"'),
    ],
)
def test_a_faulty_query_names_the_cause(clinic, query, error, message):
    with pytest.raises(error, match=message):
        Proposer(clinic).propose(parse_query(query))


def test_an_answer_moves_the_branch_and_the_look_alikes(first_day):
    seed, rejected = "nasal disorder", "neonatal nasal cyst"
    before, after = first_day(seed), first_day(seed, rejected=[ID[rejected]])
    assert not NEONATAL & names(after)
    alike, unlike = (
        candidate(before, name).probability - candidate(after, name).probability
        for name in ("neonatal nasal ulcer", "chronic nasal ulcer")
    )
    assert alike > max(unlike, 0)
    assert ID[rejected] not in after.questions


def test_an_accepted_outsider_brings_its_branch(first_day):
    assert branch("ocular atrophy") <= names(
        first_day("nasal cyst", accepted=[ID["ocular atrophy"]])
    )


def test_the_same_input_and_seed_give_the_same_proposals(propose, tmp_path):
    again = asker(build_store(tmp_path, LIBRARY))
    assert (
        again("nasal cyst", name="Cysts").candidates
        == propose("nasal cyst", name="Cysts").candidates
    )


@pytest.mark.parametrize("most_scored", [600, 5])
def test_any_query_gets_an_exact_and_obedient_answer(snapshot, monkeypatch, most_scored):
    monkeypatch.setattr("conceptset.proposal.candidates.MAX_INSIDE", most_scored)
    vocabulary, proposer, draw = snapshot.vocabulary, Proposer(snapshot), random.Random(most_scored)
    standard = [row for row in range(len(vocabulary)) if vocabulary.is_standard[row]]
    for _ in range(40):
        seed = draw.choice(vocabulary.ancestors.of(draw.choice(standard)))
        near = vocabulary.ids[
            [*vocabulary.descendants.of(seed), *draw.sample(standard, 6)]
        ].tolist()
        answers = draw.sample(sorted(set(near)), draw.randint(0, 6))
        draft = {
            "items": [
                {
                    "concept": {"CONCEPT_ID": i},
                    "includeDescendants": draw.random() < 0.5,
                    "isExcluded": draw.random() < 0.4,
                }
                for i in draw.sample(near, draw.randint(0, 3))
            ]
        }
        query = Query(
            seeds=[int(vocabulary.ids[seed])],
            expression=draft,
            accepted=answers[::2],
            rejected=answers[1::2],
        )
        proposals = [
            proposer.propose(query.model_copy(update={"cut": cut}))
            for cut in ("narrow", "balanced", "broad")
        ]
        narrow, balanced, broad = (set(proposal.members) for proposal in proposals)
        assert narrow <= balanced <= broad

        items = items_from_json(draft)
        drafted = set(vocabulary.ids[resolve(vocabulary, items)].tolist())
        barred = set(vocabulary.ids[expand(vocabulary, [i for i in items if i.excluded])].tolist())
        assert (drafted - set(query.rejected)) | set(query.accepted) <= narrow
        assert not ((barred - set(query.accepted)) | set(query.rejected)) & broad
        for proposal in proposals:
            resolved = resolve(vocabulary, items_from_json(proposal.expression))
            assert vocabulary.ids[resolved].tolist() == proposal.members
            members, probabilities = set(proposal.members), [p for _, p in proposal.ranking]
            assert probabilities == sorted(probabilities, reverse=True)
            assert 0 <= probabilities[-1] <= probabilities[0] <= 1
            assert all(
                each.reasons and each.member == (each.concept_id in members)
                for each in proposal.candidates
            )
            assert not set(proposal.questions) & {*answers, *drafted, *barred}


def test_recommendations_leave_out_what_the_set_already_covers(snapshot):
    vocabulary, proposer = snapshot.vocabulary, Proposer(snapshot)
    seeds, companions, _ = next(proposer.recommended_table())
    given = vocabulary.parents.union(seeds[:200])
    recommended = [row for row, _ in proposer.recommend(given)]
    assert 0 < len(recommended) <= 30
    assert not set(recommended) & set(vocabulary.descendants.union(given).tolist())
    assert {row for row, _ in proposer.recommend(seeds[:1])} == set(
        companions[seeds == seeds[0]].tolist()
    )
