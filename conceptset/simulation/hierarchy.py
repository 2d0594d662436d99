"""One domain's invented standard concepts: layers in which a concept may have two parents."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from conceptset.arrays import Ints
from conceptset.simulation import names

#: From this layer down, concepts are particular enough to be recorded and to anchor a set.
TOPIC_LAYER = 3
_DRUG_CLASSES = (
    *("ATC 1st", "ATC 2nd", "ATC 3rd", "Ingredient"),
    *("Clinical Drug Comp", "Clinical Drug", "Branded Drug", "Marketed Product"),
)


@dataclass(frozen=True)
class Domain:
    name: str
    #: Of all standard concepts.
    share: float
    #: Of all events.
    event_share: float
    vocabulary: str
    source_vocabulary: str
    classes: tuple[str, ...]
    endings: tuple[str, ...]


DOMAINS = (
    Domain("Condition", 0.10, 0.25, "SNOMED", "ICD10CM", ("Disorder",) * 9, ("sis", "tis", "lgia")),
    Domain("Drug", 0.66, 0.25, "RxNorm", "NDC", _DRUG_CLASSES, ("mab", "pril", "zole", "cin")),
    Domain("Procedure", 0.08, 0.14, "SNOMED", "ICD9Proc", ("Procedure",) * 8, ("tomy", "scopy")),
    Domain("Measurement", 0.06, 0.25, "LOINC", "Read", ("Lab Test",) * 7, ("se level", "n assay")),
    Domain("Observation", 0.06, 0.09, "SNOMED", "Read", ("Event",) * 7, ("l status", "c history")),
    Domain("Device", 0.04, 0.02, "SNOMED", "HCPCS", ("Physical Object",) * 6, ("l stent", "meter")),
)


@dataclass(frozen=True)
class SimulatedHierarchy:
    """Concepts are numbered from 0, layer after layer."""

    domain: Domain
    #: Where each layer starts, and where the last ends.
    starts: Ints
    names: pa.Array
    #: Each concept's first and second parent, which are often the same. A root's are itself.
    parents: Ints
    #: Each concept's first ancestor in TOPIC_LAYER, counted from the start of that layer.
    topics: Ints
    #: The number of the word that a name is built on. Unrelated branches may share one.
    heads: Ints

    def __len__(self) -> int:
        return len(self.names)

    @property
    def layers(self) -> Ints:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def links(self) -> tuple[Ints, Ints]:
        """Every child with each of its parents."""
        children = np.arange(self.starts[1], len(self))
        twice = children[self.parents[children, 0] != self.parents[children, 1]]
        return np.r_[children, twice], np.r_[self.parents[children, 0], self.parents[twice, 1]]

    def ancestry(self) -> Iterator[tuple[Ints, Ints]]:
        """Every concept with each of its ancestors and itself, a layer at a time."""
        above = None
        for layer, (start, end) in enumerate(zip(self.starts, self.starts[1:], strict=False)):
            closure = sparse.eye_array(end - start, len(self), k=start, dtype=bool, format="csr")
            if above is not None:
                for parents in (self.parents[start:end] - self.starts[layer - 1]).T:
                    closure = closure + above[parents]
            below, ancestors = closure.nonzero()
            yield below + start, ancestors
            above = closure


def grow(rng: np.random.Generator, domain: Domain, size: int) -> SimulatedHierarchy:
    shares = np.geomspace(4, size, len(domain.classes))
    sizes = np.maximum(shares / shares.sum() * size, 2).astype(np.int64)
    starts = np.r_[0, np.cumsum(sizes)]
    parents = np.repeat(np.arange(starts[-1]), 2).reshape(-1, 2)
    topics, heads = np.zeros(starts[-1], np.int64), np.arange(starts[-1])
    layer_names: list[pa.Array] = []
    for layer, kind in enumerate(domain.classes):
        here = np.arange(starts[layer], starts[layer + 1])
        if layer:
            parents[here] = starts[layer - 1] + _choose_parents(rng, sizes[layer - 1], len(here))
        first = parents[here, 0]
        if layer <= TOPIC_LAYER:
            topics[here] = np.arange(len(here))
            layer_names.append(pc.utf8_capitalize(names.coin(heads[here], domain.endings)))
            continue
        topics[here], heads[here] = topics[first], heads[first]
        inherited = layer_names[-1].take(first - starts[layer - 1])
        ranks = np.arange(len(here)) - np.searchsorted(first, first)
        if domain.name == "Drug":
            layer_names.append(names.product(rng, kind, inherited, ranks))
            continue
        # Some are named after another topic, as "Hypertensive retinopathy" is.
        strays = rng.random(len(here)) < 0.08
        heads[here[strays]] = starts[TOPIC_LAYER] + rng.choice(sizes[TOPIC_LAYER], strays.sum())
        inherited = pc.if_else(strays, names.coin(heads[here], domain.endings), inherited)
        layer_names.append(pc.utf8_capitalize(names.refine(rng, inherited, first + ranks)))
    return SimulatedHierarchy(domain, starts, pa.concat_arrays(layer_names), parents, topics, heads)


def _choose_parents(rng: np.random.Generator, candidates: int, children: int) -> Ints:
    """A few parents have many children, and many have none. First parents ascend."""
    fertility = rng.lognormal(0, 1, candidates)
    first = np.sort(rng.choice(candidates, children, p=fertility / fertility.sum()))
    near = np.clip(first + rng.integers(-3, 4, children), 0, candidates - 1)
    far = rng.integers(candidates, size=children)
    chance = rng.random(children)
    return np.c_[first, np.select([chance < 0.2, chance < 0.6], [far, near], first)]
