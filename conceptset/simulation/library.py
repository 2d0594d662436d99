"""A simulated site's library of concept sets, as files that ATLAS could have written."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from conceptset.arrays import Ints
from conceptset.simulation.hierarchy import TOPIC_LAYER, SimulatedHierarchy
from conceptset.vocabulary.expression import ConceptSet, Item


def invent_sets(
    rng: np.random.Generator, hierarchy: SimulatedHierarchy, ids: Ints, wanted: int
) -> Iterator[ConceptSet]:
    """A branch, less its neonatal part, plus the branches elsewhere that are named after it."""
    children, parents = hierarchy.links()
    layers = hierarchy.layers
    anchors = np.unique(parents[layers[parents] >= TOPIC_LAYER])
    # As many from each layer, so that sets run from two concepts to thousands.
    chances = 1 / np.diff(hierarchy.starts)[layers[anchors]]
    strays = np.flatnonzero(hierarchy.heads != hierarchy.heads[hierarchy.parents[:, 0]])
    for anchor in rng.choice(anchors, min(wanted, len(anchors)), False, chances / chances.sum()):
        included = {anchor, *strays[hierarchy.heads[strays] == anchor]}
        excluded = [
            child
            for child in children[parents == anchor]
            if hierarchy.names[child].as_py().startswith("Neonatal") and child not in included
        ]
        items = [Item(int(ids[concept]), descendants=True) for concept in sorted(included)]
        items += [Item(int(ids[concept]), descendants=True, excluded=True) for concept in excluded]
        yield ConceptSet(hierarchy.names[anchor].as_py(), tuple(items))


def write_library(sets: dict[str, ConceptSet], folder: Path) -> None:
    """One file for each set, named by its key."""
    folder.mkdir(parents=True, exist_ok=True)
    for key, concept_set in sets.items():
        items = [
            {
                "concept": {"CONCEPT_ID": item.concept_id},
                "isExcluded": item.excluded,
                "includeDescendants": item.descendants,
                "includeMapped": item.mapped,
            }
            for item in concept_set.items
        ]
        named = {"name": concept_set.name, "expression": {"items": items}}
        (folder / f"{key}.json").write_text(json.dumps(named), "utf-8")
