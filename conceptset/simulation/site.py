"""A whole simulated site at any size: vocabulary, patients and library. Every name is invented."""

from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow.compute as pc

from conceptset.arrays import Ints
from conceptset.progress import track
from conceptset.simulation import names
from conceptset.simulation.athena import VOCABULARIES, Conventions
from conceptset.simulation.hierarchy import DOMAINS, TOPIC_LAYER, SimulatedHierarchy, grow
from conceptset.simulation.library import invent_sets, write_library
from conceptset.simulation.patients import EVENT_TABLES, Recorded, write_patients
from conceptset.simulation.tables import FIRST_LOCAL_ID, CdmWriter, claim_folder
from conceptset.vocabulary.expression import ConceptSet

#: Measurements, observations and devices have no sets, as in many real libraries.
LIBRARY_SHARES = {"Condition": 0.7, "Drug": 0.15, "Procedure": 0.15}
SMALLEST_DOMAIN = 200
#: The vocabulary is grown in memory, unlike the patients.
MAX_SCALE = 4


@dataclass(frozen=True)
class Size:
    concepts: int
    persons: int
    events: int
    recorded_concepts: int
    library_sets: int

    def times(self, factor: float) -> Self:
        """Scaled, though never below the tiny size. The library stays as it is."""
        if not 0 < factor <= MAX_SCALE:
            raise ValueError(f"The factor must be above 0 and at most {MAX_SCALE}.")
        pairs = zip(astuple(self), astuple(TINY), strict=True)
        concepts, persons, events, recorded, _ = (max(int(n * factor), least) for n, least in pairs)
        return type(self)(concepts, persons, events, recorded, self.library_sets)


TINY = Size(6_000, 2_000, 60_000, 600, 30)
FULL = Size(6_000_000, 1_000_000, 100_000_000, 100_000, 200)
SIZES = {"tiny": TINY, "tenth": FULL.times(0.1), "full": FULL}


def simulate(size: Size, folder: Path, seed: int = 0) -> None:
    """Write `cdm/` and `library/` into the folder. The same size and seed give the same files."""
    claim_folder(folder)
    rng = np.random.default_rng(seed)
    hierarchies = [
        grow(rng, domain, _standard_concepts(size, domain.name, domain.share)) for domain in DOMAINS
    ]
    # Shuffled, because related concepts are not neighbours in a real vocabulary either.
    ends = np.cumsum([2 * len(hierarchy) for hierarchy in hierarchies])
    id_blocks = np.split(FIRST_LOCAL_ID + rng.permutation(ends[-1]).astype(np.int32), ends[:-1])
    recorded: list[Recorded] = []
    library: list[ConceptSet] = []
    with CdmWriter(folder / "cdm") as cdm:
        vocabularies = {name for d in DOMAINS for name in (d.vocabulary, d.source_vocabulary)}
        version = f"simulated {size.concepts}-{seed}"
        cdm.add_reference_tables(
            version, sorted({*vocabularies, *VOCABULARIES}), list(EVENT_TABLES)
        )
        athena = Conventions(cdm, rng.spawn(1)[0], FIRST_LOCAL_ID + int(ends[-1]))
        for hierarchy, block in track(list(zip(hierarchies, id_blocks, strict=True)), "Vocabulary"):
            ids, source_ids = np.split(block, 2)
            _write_standard(cdm, rng, hierarchy, ids)
            athena.write_ancestry(hierarchy, ids)
            targets = _write_sources(cdm, rng, hierarchy, ids, source_ids)
            used = _choose_recorded(rng, size, hierarchy, ids, source_ids, targets)
            recorded.append(athena.add(hierarchy, ids, used))
            wanted = round(size.library_sets * LIBRARY_SHARES.get(hierarchy.domain.name, 0))
            library += invent_sets(rng, hierarchy, ids, wanted)
        pooled = Recorded(*map(np.concatenate, zip(*map(astuple, recorded), strict=True)))
        write_patients(cdm, rng, pooled, size.persons, size.events)
    write_library({f"set-{n:03}": found for n, found in enumerate(library)}, folder / "library")


def _standard_concepts(size: Size, domain: str, share: float) -> int:
    # Even a tiny site needs enough conditions to learn from.
    least = SMALLEST_DOMAIN * (8 if domain == "Condition" else 1)
    return max(int(size.concepts / 2 * share), least)


def _write_standard(
    cdm: CdmWriter, rng: np.random.Generator, hierarchy: SimulatedHierarchy, ids: Ints
) -> None:
    domain, layers = hierarchy.domain, hierarchy.layers
    is_class = (layers < TOPIC_LAYER) & (domain.name == "Drug")
    cdm.add_concepts(
        ids,
        name=hierarchy.names,
        domain=domain.name,
        vocabulary=pc.if_else(is_class, "ATC", domain.vocabulary),
        concept_class=names.cycle(domain.classes, layers),
        standard=pc.if_else(is_class, "C", "S"),
        code=names.text(ids - FIRST_LOCAL_ID + 100_000),
    )
    children, parents = hierarchy.links()
    cdm.add_relationships(ids[children], "Is a", ids[parents])
    cdm.add_relationships(ids[~is_class], "Maps to", ids[~is_class])
    known = np.flatnonzero(rng.random(len(ids)) < (0.2 if domain.name == "Drug" else 0.9))
    eponyms = pc.utf8_capitalize(names.coin(hierarchy.heads[known], ("n's", "r's")))
    synonyms = names.join(eponyms, pc.utf8_lower(hierarchy.names.take(known)))
    cdm.add_synonyms(ids[known], synonyms)


def _write_sources(
    cdm: CdmWriter,
    rng: np.random.Generator,
    hierarchy: SimulatedHierarchy,
    ids: Ints,
    source_ids: Ints,
) -> Ints:
    """Source codes in categories that follow the topics, and some retired concepts."""
    domain = hierarchy.domain
    targets = rng.integers(hierarchy.starts[TOPIC_LAYER], len(ids), len(source_ids))
    targets = targets[np.argsort(hierarchy.topics[targets], kind="stable")]
    numbers = np.arange(len(targets))
    if domain.name == "Condition":
        category, within = np.divmod(numbers, max(10, len(numbers) // 2_600 + 1))
        letters = names.cycle(tuple("ABCDEFGHIJKLMNOPQRSTUVWXYZ"), category // 100)
        digits = pc.utf8_lpad(names.text(category % 100), 2, "0")
        codes = names.join(letters, digits, ".", names.text(within), separator="")
    else:
        codes = names.text(source_ids - FIRST_LOCAL_ID + 100_000)
    retired = rng.random(len(targets)) < 0.03
    tails = names.cycle(("unspecified", "other", "NOS", "initial encounter", "NEC"), numbers)
    cdm.add_concepts(
        source_ids,
        name=names.join(hierarchy.names.take(targets), tails, separator=", "),
        domain=domain.name,
        vocabulary=pc.if_else(retired, domain.vocabulary, domain.source_vocabulary),
        concept_class=pc.if_else(retired, domain.classes[-1], f"{domain.source_vocabulary} code"),
        standard=None,
        code=codes,
        invalid=pc.if_else(retired, "U", None),
    )
    cdm.add_relationships(source_ids, "Maps to", ids[targets])
    cdm.add_relationships(source_ids[retired], "Concept replaced by", ids[targets[retired]])
    return targets


def _choose_recorded(
    rng: np.random.Generator,
    size: Size,
    hierarchy: SimulatedHierarchy,
    ids: Ints,
    source_ids: Ints,
    targets: Ints,
) -> Recorded:
    """The concepts that this site uses, each through one source code, with Zipf's long tail."""
    domain = hierarchy.domain
    mapped = np.unique(targets, return_index=True)[1]
    sources = rng.permutation(mapped)[: int(size.recorded_concepts * domain.event_share)]
    frequencies = 1 / (np.arange(len(sources)) + 3.0) ** 1.1
    topics = hierarchy.topics[targets[sources]]
    return Recorded(
        concept_ids=ids[targets[sources]],
        source_ids=source_ids[sources],
        tables=np.full(len(sources), list(EVENT_TABLES).index(domain.name)),
        diseases=topics * (size.recorded_concepts // 50) // (topics.max() + 1),
        frequencies=frequencies / frequencies.sum() * domain.event_share,
    )
