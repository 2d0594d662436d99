import pytest

import conceptset
from conceptset import ConceptSet, ConceptsetError, Item
from conceptset.store.snapshots import Store
from tests.audit.sites import add_snapshot, concept_set, icd, retired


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
    assert hits.name[0] == known.name
    for seeds in (hits.concept_id[0], hits.concept_id[:1], hits[:1]):
        assert site.propose(seeds).seeds == [hits.concept_id[0]]


def test_a_proposal_is_a_data_frame_and_an_expression(site, proposal):
    frame = proposal.to_frame()
    assert list(frame.concept_id) == [concept_id for concept_id, _ in proposal.ranking]
    assert sorted(site.members(proposal.expression).concept_id) == sorted(proposal.members)
    assert frame.name[0] in proposal._repr_html_()


def test_a_data_frame_keeps_its_flags_and_its_non_members_out(site, proposal):
    frame = proposal.to_frame()
    assert set(site.members(frame).concept_id) == set(frame.concept_id[frame.member])
    seed = proposal.seeds[0]
    branch = site.members(ConceptSet("", (Item(seed, descendants=True),)))
    assert site.members(branch).equals(branch)
    child = next(each for each in branch.concept_id if each != seed)
    flags = {"CONCEPT_ID": [seed, child], "isExcluded": [False, True], "Descendants": [True, False]}
    assert set(site.members(type(frame)(flags)).concept_id) == set(branch.concept_id) - {child}


def test_a_suppressed_count_is_missing_not_zero(site, known):
    records = site.members(known).records
    assert records.isna().any()
    assert (records.dropna() >= 11).all()


def test_one_domain_needs_no_list(site, known, proposal):
    domain = site.members(known).domain[0]
    assert set(site.search(known.name, domains=domain.upper()).domain) == {domain}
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


def test_a_reviewers_no_is_not_proposed_again(site, proposal, tmp_path):
    seed, unwanted = proposal.seeds[0], next(c for c in proposal.members if c not in proposal.seeds)
    (path := tmp_path / "export (3).csv").write_text(f"concept_id,Include?\n{seed},y\n{unwanted},n")
    grown = site.propose(draft=path)
    assert unwanted not in grown.members
    assert "export" not in grown.name


def test_variables_are_mapped_into_a_frame(site, tmp_path):
    (new := tmp_path / "new.csv").write_text("variable_id,description\nv1,standing height\n")
    (classes := tmp_path / "classes.csv").write_text(
        "class,description\nHeight,standing height\nPulse,beats per minute\n"
    )
    mapped = site.map_variables(new, classes=str(classes))
    assert mapped[["variable_id", "class"]].values.tolist() == [["v1", "Height"]]


def test_a_batch_is_answered_in_order(site, proposal):
    queries = [{"id": n, "seeds": proposal.seeds, "name": proposal.name} for n in (7, 3)]
    answers = site.propose_all(queries)
    assert [(each.id, each.members) for each in answers] == [(n, proposal.members) for n in (7, 3)]


@pytest.fixture
def moon(tmp_path):
    """A site whose second snapshot retired a concept."""
    store, library = Store(tmp_path / "store"), [concept_set("1d")]
    concepts = {1: "Moon fever", 2: "Waxing fever", 3: "Waning fever", 10: icd("Q10.1")}
    links = {"is_a": [(2, 1), (3, 1)], "maps": [(10, 2)]}
    add_snapshot(store, concepts, {}, library, **links)
    add_snapshot(store, concepts | {3: retired("Waning fever")}, {10: 30}, library, **links)
    return conceptset.Client(store.path)


def test_ids_codes_and_a_frame_are_sets_and_what_is_left_out_is_said(moon, caplog):
    members = moon.members([1, "ICD10CM:Q10.*", "Z99.9"])
    assert list(members.concept_id) == [1, 10]
    assert "Z99.9" in caplog.text
    assert list(moon.members(members[members.standard]).name) == ["Moon fever"]


def test_optimize_standardize_and_codes(moon):
    assert moon.standardize(["Q10.1"]).items == (Item(2),)
    assert moon.optimize([1, 2]).items == (Item(1, descendants=True),)
    assert moon.codes([2], "icd10cm")[["code", "records"]].values.tolist() == [["Q10.1", 30]]


def test_audits_are_tables_too(moon):
    checked = moon.check([3], missing=False)
    assert checked.to_frame().values[0, :3].tolist() == ["warning", "retired", 3]
    assert "Waning fever" in checked._repr_html_()
    assert "findings=[2]" in repr(checked)
    compared = moon.compare([1, 2], ["Q10.1"]).to_frame()
    assert compared[["side", "concept_id"]].values.tolist() == [["left", 1], ["both", 2]]
    changed = moon.drift().to_frame()[["set", "change", "old_valid", "new_valid"]]
    assert changed.values.tolist() == [["Moon", "retired", True, False]]
    assert moon.drift(since=moon.snapshot.id).to_frame().empty


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"cut": "wide"}, '"cut" is not valid'), ({"draft": "absent.json"}, "absent.json")],
)
def test_a_mistake_is_one_of_our_errors(site, proposal, arguments, message):
    with pytest.raises(ConceptsetError, match=message):
        site.propose(*proposal.seeds, **arguments)
