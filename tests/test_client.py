import pytest

import conceptset
from conceptset import ConceptSet, ConceptsetError, Item


@pytest.fixture(scope="module")
def site(small_store):
    return conceptset.Client(small_store)


@pytest.fixture(scope="module")
def known(site):
    return max(site.snapshot.library, key=lambda found: len(found.items))


@pytest.fixture(scope="module")
def proposal(site, known):
    return site.propose(known.items[0].concept_id, name=known.name)


def test_a_search_hit_is_a_seed(site, known):
    hits = site.search(known.name, standard_only=True)
    assert hits.concept_name[0] == known.name
    assert site.propose(hits.concept_id[0]).seeds == [hits.concept_id[0]]


def test_a_proposal_is_a_data_frame_and_an_expression(site, proposal):
    frame = proposal.to_frame()
    assert list(frame.concept_id) == [concept_id for concept_id, _ in proposal.ranking]
    assert sorted(site.members(proposal.expression).concept_id) == sorted(proposal.members)
    assert frame.name[0] in proposal._repr_html_()


def test_a_suppressed_count_is_missing_not_zero(site, known):
    records = site.members(known).records
    assert records.isna().any()
    assert (records.dropna() >= 11).all()


def test_one_domain_needs_no_list(site, known, proposal):
    domain = site.members(known).domain_id[0]
    assert set(site.search(known.name, domains=domain).domain_id) == {domain}
    assert site.propose(*proposal.seeds, domains=domain).members


@pytest.mark.parametrize(("name", "start"), [("set.json", b"{"), ("set.xlsx", b"PK")])
def test_an_exported_proposal_reads_back(site, proposal, tmp_path, name, start):
    path = site.export(proposal, tmp_path / name)
    assert path.read_bytes().startswith(start)
    assert sorted(site.members(path).concept_id) == sorted(proposal.members)
    assert site.read_all(path) == [site.read(path)]


def test_a_draft_is_binding(site, proposal):
    seed, unwanted = proposal.seeds[0], next(c for c in proposal.members if c not in proposal.seeds)
    draft = ConceptSet("Mine", (Item(seed, descendants=True), Item(unwanted, excluded=True)))
    grown = site.propose(draft=draft)
    assert (grown.name, seed in grown.members, unwanted in grown.members) == ("Mine", True, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"cut": "wide"}, '"cut" is not valid'), ({"draft": "absent.json"}, "absent.json")],
)
def test_a_mistake_is_one_of_our_errors(site, proposal, arguments, message):
    with pytest.raises(ConceptsetError, match=message):
        site.propose(*proposal.seeds, **arguments)
