from dataclasses import replace

import pytest

from conceptset.audit.check import check
from conceptset.proposal.proposer import Proposer
from conceptset.vocabulary.expression import ConceptSet, Item, resolve
from tests.audit.sites import concept_set


def findings(site, checked):
    found = check(site, checked).findings
    return [(each.kind, each.concept_id, [c.concept_id for c in each.related]) for each in found]


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ("1d 2xd", []),
        ("1d 1x", []),
        ("1dm 11x", [("mixed_domains", None, [5])]),
        ("1 99", [("unknown", 99, [])]),
        ("1 6", [("retired", 6, [1])]),
        ("7", [("non_standard", 7, [3]), ("no_records", None, [])]),
        ("1d 11x", [("excluded_source_code", 11, [2])]),
        ("2d 3x", [("idle_exclusion", 3, [])]),
        ("1 4 2xd", [("cancelled", 4, [2])]),
        ("3 3x", [("empty", None, []), ("cancelled", 3, [3])]),
        ("1d 5", [("mixed_domains", None, [5])]),
    ],
)
def test_findings(site, items, expected):
    assert findings(site, concept_set(items)) == expected


def test_records_are_not_counted_again_under_source_codes(site):
    assert check(site, concept_set("1dm")).records == 1_230
    assert check(site, concept_set("3")).records is None


def test_the_files_details_are_held_against_the_vocabulary(site):
    details = {
        1: {"concept_name": "MOON FEVER", "standard_concept": "Standard", "invalid_reason": "V"},
        2: {"concept_name": "Waxing mo...", "domain_id": "Observation"},
        7: {"standard_concept": "S"},
        99: {"concept_code": "C3", "vocabulary_id": "SNOMED"},
    }
    found = check(site, replace(concept_set("1 2 7 99"), details=details)).findings
    assert [(each.kind, each.concept_id) for each in found] == [
        *[("unknown", 99), ("non_standard", 7)],
        *[("stale_details", 2), ("stale_details", 7)],
    ]
    assert 'belongs to 3 "Waning moon fever"' in found[0].message
    assert "no longer standard" in found[1].message
    assert found[2].message.endswith(': domain_id was "Observation" and is "Condition".')


def test_a_recorded_concept_that_was_left_out_is_found_missing(snapshot):
    vocabulary, proposer, recovered = snapshot.vocabulary, Proposer(snapshot), []
    for each in snapshot.library[:8]:
        members = resolve(vocabulary, each.items)
        leaves = members[vocabulary.descendants.degrees(members) == 1]
        if len(members) < 3 or not snapshot.counts.records[leaves].any():
            continue
        left_out = leaves[snapshot.counts.records[leaves].argmax()]
        rest = vocabulary.ids[members[members != left_out]].tolist()
        found = check(snapshot, ConceptSet(each.name, tuple(map(Item, rest))), proposer).findings
        missing = [finding.related[0] for finding in found if finding.kind == "missing"]
        assert all(concept.records and concept.concept_id not in rest for concept in missing)
        recovered.append(vocabulary.ids[left_out] in [concept.concept_id for concept in missing])
    assert sum(recovered) > len(recovered) / 2


def test_a_code_list_is_not_said_to_lack_its_own_concepts(snapshot):
    vocabulary = snapshot.vocabulary
    sources = vocabulary.mapped_from.union(resolve(vocabulary, snapshot.library[0].items))
    codes = sources[~vocabulary.is_standard[sources]]
    own = {
        *vocabulary.ids[codes].tolist(),
        *vocabulary.ids[vocabulary.maps_to.union(codes)].tolist(),
    }
    listed = ConceptSet("Codes", tuple(map(Item, vocabulary.ids[codes].tolist())))
    found = check(snapshot, listed, Proposer(snapshot)).findings
    assert snapshot.counts.records[codes].any()
    assert own.isdisjoint(each.concept_id for each in found if each.kind == "missing")
