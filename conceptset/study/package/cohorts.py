"""A plain first-occurrence cohort for a set, and circe's SQL for any cohort."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from conceptset.arrays import ABSENT
from conceptset.fields import Json
from conceptset.formats.write.set_tables import SetTables
from conceptset.vocabulary.source_codes import are_codes


class Criterion(NamedTuple):
    name: str
    source_key: str


#: By domain. The CDM files a record of any other domain as an observation.
_CRITERIA = {
    "Condition": Criterion("ConditionOccurrence", "ConditionSourceConcept"),
    "Drug": Criterion("DrugExposure", "DrugSourceConcept"),
    "Procedure": Criterion("ProcedureOccurrence", "ProcedureSourceConcept"),
    "Measurement": Criterion("Measurement", "MeasurementSourceConcept"),
    "Observation": Criterion("Observation", "ObservationSourceConcept"),
    "Device": Criterion("DeviceExposure", "DeviceSourceConcept"),
    "Visit": Criterion("VisitOccurrence", "VisitSourceConcept"),
    "Specimen": Criterion("Specimen", "SpecimenSourceConcept"),
}
#: As source codes' domains have them, such as "Condition/Obs".
_SHORTENED = {"Obs": "Observation", "Meas": "Measurement"}
_NEEDS_ANCESTORS = (
    " This site's CONCEPT_ANCESTOR is empty: load it first, or the SQL misses the descendants."
)


class EntryDomains(NamedTuple):
    """The domains in which a cohort looks for a set's concepts, and for its source concepts."""

    standard: list[str]
    source: list[str]
    needs_ancestors: bool

    def __str__(self) -> str:
        kinds = [
            *(domain.lower() for domain in self.standard),
            *(f"{domain.lower()} by source concept" for domain in self.source),
        ]
        return (
            f"A starting point, not a validated phenotype. A person enters at their first record "
            f"of the set ({', '.join(kinds)}) within an observation period, and leaves at that "
            "period's end. There is no washout and no inclusion rule."
        ) + _NEEDS_ANCESTORS * self.needs_ancestors


def entry_of(tables: SetTables) -> EntryDomains | None:
    """None if nothing tells where the set's records would be."""
    vocabulary, members = tables.vocabulary, tables.members
    domains, codes = vocabulary.domains.of, members[are_codes(vocabulary, members)]
    standard = domains(members[vocabulary.is_standard[members]])
    # A code's record lies in the table of the concept that it maps to.
    source = [*domains(codes), *domains(vocabulary.maps_to.union(codes))]
    # A partner's vocabulary may have the concepts that this one lacks.
    rows = vocabulary.rows([item.concept_id for item in tables.items])
    for item, row, written in zip(tables.items, rows, tables.entries, strict=True):
        if row == ABSENT and not item.excluded and (domain := written["concept"]["DOMAIN_ID"]):
            (source if written["concept"]["STANDARD_CONCEPT"] == "N" else standard).append(domain)
    if not standard and not source:
        standard = domains(members)
    if not standard and not source:
        return None
    has_branch = any(item.descendants for item in tables.items)
    return EntryDomains(
        _tables_of(standard), _tables_of(source), has_branch and vocabulary.has_derived_ancestry
    )


def _tables_of(domains: Iterable[str]) -> list[str]:
    parts = {_SHORTENED.get(part, part) for domain in set(domains) for part in domain.split("/")}
    found = {part if part in _CRITERIA else "Observation" for part in parts}
    return [domain for domain in _CRITERIA if domain in found]


def cohort_json(tables: SetTables, entry: EntryDomains) -> Json:
    criteria = [{_CRITERIA[domain].name: {"CodesetId": 0}} for domain in entry.standard]
    criteria += [{_CRITERIA[it].name: {_CRITERIA[it].source_key: 0}} for it in entry.source]
    return {
        "Title": f"{tables.name}: first occurrence (a starting point)",
        "cdmVersionRange": ">=5.0.0",
        "ConceptSets": [{"id": 0, "name": tables.name, "expression": {"items": tables.entries}}],
        "PrimaryCriteria": {
            "CriteriaList": criteria,
            "ObservationWindow": {"PriorDays": 0, "PostDays": 0},
            "PrimaryCriteriaLimit": {"Type": "First"},
        },
        "QualifiedLimit": {"Type": "First"},
        "ExpressionLimit": {"Type": "First"},
        "InclusionRules": [],
        "CensoringCriteria": [],
        "CollapseSettings": {"CollapseType": "ERA", "EraPad": 0},
        "CensorWindow": {},
    }


def cohort_sql(cohort: Json) -> bytes:
    """OHDSI SQL, with its parameters left in. No name reaches it."""
    from circe import build_cohort_query, cohort_expression_from_json  # It is slow to import.

    return build_cohort_query(cohort_expression_from_json(json.dumps(cohort))).encode()
