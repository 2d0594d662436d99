"""The conventions of Athena's vocabulary that a tidy hierarchy lacks."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from conceptset.arrays import Ints
from conceptset.simulation import names
from conceptset.simulation.hierarchy import TOPIC_LAYER, SimulatedHierarchy
from conceptset.simulation.patients import Recorded
from conceptset.simulation.tables import SPANISH, CdmWriter

VOCABULARIES = ("ATC", "CPT4", "MedDRA", "OMOP Extension")
#: One in so many has a classification concept, a CPT4 code, or is recorded as a history.
ONE_IN = 10
MAX_CPT4_CODES = 15_000
_NO_FORM = -1


class Conventions:
    """Adds to a site's domains. Its concepts take the ids from `first_id` on."""

    def __init__(self, cdm: CdmWriter, rng: np.random.Generator, first_id: int) -> None:
        self._cdm, self._rng, self._next_id = cdm, rng, first_id

    def write_ancestry(self, hierarchy: SimulatedHierarchy, ids: Ints) -> None:
        is_drug, layers = hierarchy.domain.name == "Drug", hierarchy.layers
        for below, above in self._atc_by_route(hierarchy) if is_drug else hierarchy.ancestry():
            self._cdm.add_ancestry(ids[above], ids[below], layers[below] - layers[above])

    def add(self, hierarchy: SimulatedHierarchy, ids: Ints, recorded: Recorded) -> Recorded:
        """Gives what the site then records of this domain. Conditions must come first."""
        if hierarchy.domain.vocabulary == "SNOMED":
            self._add_spanish(hierarchy, ids)
        match hierarchy.domain.name:
            case "Condition":
                self._diseases = hierarchy, ids
                self._add_meddra(hierarchy, ids)
            case "Drug":
                self._add_dose_forms(hierarchy, ids)
            case "Procedure":
                return self._add_cpt4(hierarchy, ids, recorded)
            case "Observation":
                return self._add_histories(recorded)
        return recorded

    def _atc_by_route(self, drugs: SimulatedHierarchy) -> Iterator[tuple[Ints, Ints]]:
        """An ingredient lies under the classes of all its routes, a product under its own only.

        So the table is not transitive, and an ingredient may have more ancestors than its products.
        """
        lowest, first, end = drugs.starts[TOPIC_LAYER - 1 : TOPIC_LAYER + 2]
        forms, routes = _forms(drugs), np.array(list(names.ROUTE_OF_FORM.values()))
        classes = self._rng.integers(lowest, first, (end - first, routes.max() + 1))
        classes[:, 0] = drugs.parents[first:end, 0]
        above_classes = _links(drugs, np.arange(0), np.arange(0))
        for layer, (below, above) in enumerate(drugs.ancestry()):
            if layer < TOPIC_LAYER:
                above_classes += _links(drugs, below, above)
                yield below, above
                continue
            if layer == TOPIC_LAYER:
                kept = _links(drugs, below, above)
                used = _links(
                    drugs, np.arange(first, end).repeat(classes.shape[1]), classes.ravel()
                )
            else:
                kept = _links(drugs, below[above >= first], above[above >= first])
                holds = (above >= first) & (above < end) & (forms[below] != _NO_FORM)
                products, ingredients = below[holds], above[holds] - first
                used = _links(drugs, products, classes[ingredients, routes[forms[products]]])
            yield (kept + used @ above_classes).nonzero()

    def _add_dose_forms(self, drugs: SimulatedHierarchy, ids: Ints) -> None:
        form_ids = self._add_concepts(list(names.ROUTE_OF_FORM), "Drug", "RxNorm", "Dose Form")
        forms = _forms(drugs)
        has_form = forms != _NO_FORM
        self._cdm.add_relationships(
            ids[has_form], "RxNorm has dose form", form_ids[forms[has_form]]
        )

    def _add_meddra(self, diseases: SimulatedHierarchy, ids: Ints) -> None:
        """Classification concepts: further roots, each named as the branch that it stands over."""
        topics = _topics(diseases)[::ONE_IN]
        terms = self._add_concepts(diseases.names.take(topics), "Condition", "MedDRA", "PT", "C")
        for below, above in diseases.ancestry():
            at = np.isin(above, topics)
            levels = diseases.layers[below[at]] - TOPIC_LAYER + 1
            term_ids = terms[np.searchsorted(topics, above[at])]
            self._cdm.add_ancestry(term_ids, ids[below[at]], levels)

    def _add_cpt4(self, procedures: SimulatedHierarchy, ids: Ints, recorded: Recorded) -> Recorded:
        """They have no names until a site runs Athena's tool. Every other one has no parent."""
        hosts = np.arange(procedures.starts[-2], len(ids), ONE_IN // 2)[:MAX_CPT4_CODES]
        codes = names.text(10_000 + np.arange(len(hosts)))
        cpt4 = self._add_concepts([""] * len(hosts), "Procedure", "CPT4", "CPT4", "S", code=codes)
        parents, children = hosts[::2], cpt4[::2]
        self._cdm.add_relationships(children, "Is a", ids[parents])
        *_, (below, above) = procedures.ancestry()
        at = np.isin(below, parents)
        levels = procedures.layers[below[at]] - procedures.layers[above[at]] + 1
        child_ids = children[np.searchsorted(parents, below[at])]
        self._cdm.add_ancestry(ids[above[at]], child_ids, levels)
        _, records, billed = np.intersect1d(recorded.concept_ids, ids[hosts], return_indices=True)
        return _recoded(recorded, records, cpt4[billed], cpt4[billed])

    def _add_histories(self, recorded: Recorded) -> Recorded:
        """Codes that all map to "History of event", with the disease as their value."""
        diseases, disease_ids = self._diseases
        records = np.arange(0, len(recorded.concept_ids), ONE_IN)
        topics = self._rng.choice(_topics(diseases), len(records))
        titles = names.join("Personal history of", pc.utf8_lower(diseases.names.take(topics)))
        codes = names.join("Z85.A", names.text(np.arange(len(records))), separator="")
        [event] = self._add_concepts(
            ["History of event"], "Observation", "OMOP Extension", "Context-dependent", "S"
        )
        sources = self._add_concepts(titles, "Observation", "ICD10CM", "ICD10CM code", code=codes)
        events = np.full_like(sources, event)
        self._cdm.add_relationships(sources, "Maps to", events)
        self._cdm.add_relationships(sources, "Maps to value", disease_ids[topics])
        return _recoded(recorded, records, events, sources)

    def _add_spanish(self, hierarchy: SimulatedHierarchy, ids: Ints) -> None:
        known = np.flatnonzero(self._rng.random(len(ids)) < 0.5)
        words = names.join("Afección de", names.coin(hierarchy.heads[known], ("ción", "ía")))
        self._cdm.add_synonyms(ids[known], words, SPANISH)

    def _add_concepts(
        self,
        titles: list[str] | pa.Array,
        domain: str,
        vocabulary: str,
        concept_class: str,
        standard: str | None = None,
        code: pa.Array | None = None,
    ) -> Ints:
        ids = self._next_id + np.arange(len(titles), dtype=np.int32)
        self._next_id += len(ids)
        kind = {"domain": domain, "vocabulary": vocabulary, "standard": standard}
        code = names.text(ids) if code is None else code
        self._cdm.add_concepts(ids, name=titles, concept_class=concept_class, code=code, **kind)
        if standard:
            self._cdm.add_ancestry(ids, ids, np.zeros_like(ids))
        if standard == "S":
            self._cdm.add_relationships(ids, "Maps to", ids)
        return ids


def _topics(hierarchy: SimulatedHierarchy) -> Ints:
    return np.flatnonzero(hierarchy.layers == TOPIC_LAYER)


def _forms(drugs: SimulatedHierarchy) -> Ints:
    found = [pc.match_substring(drugs.names, form).to_numpy(False) for form in names.ROUTE_OF_FORM]
    return np.select(found, list(range(len(found))), _NO_FORM)


def _links(hierarchy: SimulatedHierarchy, below: Ints, above: Ints) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(below), bool), (below, above)), (len(hierarchy),) * 2)


def _recoded(recorded: Recorded, at: Ints, concept_ids: Ints, source_ids: Ints) -> Recorded:
    concepts, sources = recorded.concept_ids.copy(), recorded.source_ids.copy()
    concepts[at], sources[at] = concept_ids, source_ids
    return replace(recorded, concept_ids=concepts, source_ids=sources)
