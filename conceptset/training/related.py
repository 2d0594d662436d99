"""Builds the table of companions: the pair model scores each concept's near neighbours."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from conceptset.arrays import Floats, Ints, Links, Rows, among, save_arrays
from conceptset.features.evidence import Evidence
from conceptset.progress import track
from conceptset.search.names import described_rows
from conceptset.training.examples import KnownSet
from conceptset.training.pair_model import PairModel, pair_model_features

#: Every concept in use gets companions, and the others too where the vocabulary is this small.
SMALL_VOCABULARY = 20_000
MAX_SEEDS = 150_000
NEIGHBOURS_PER_SOURCE = 10
SEARCH_BUDGET = 4_000
KEPT_PER_SEED = 6
LEAST_SCORE = 0.02
TRAINING_TOPS = 8
BATCH = 2_000


def build_related(evidence: Evidence, sets: Sequence[KnownSet], folder: Path, seed: int) -> None:
    model = _fit(evidence, sets, seed)
    seeds = _seeds(evidence)
    parts = []
    for batch in track(np.array_split(seeds, len(seeds) // BATCH + 1), "Relating concepts"):
        owners, rows, labels = _neighbours(evidence, batch)
        scores: Floats = 0.5 / (1 + labels)  # With no sets to learn from, the sources' own order.
        if model and len(rows):
            scores = model.predict(pair_model_features(evidence, batch[owners], rows))
        order = np.lexsort((-scores, owners))
        place = np.arange(len(order)) - np.searchsorted(owners[order], owners[order])
        kept = order[(place < KEPT_PER_SEED) & (scores[order] >= LEAST_SCORE)]
        parts.append((batch[owners[kept]], rows[kept], scores[kept], labels[kept]))
    sources, targets, scores, labels = map(np.concatenate, zip(*parts, strict=True))
    links, by_slot = Links.from_pairs(sources, targets, len(evidence.vocabulary))
    links.save(folder, "related")
    save_arrays(
        folder, scores=scores[by_slot].astype(np.float32), labels=labels[by_slot].astype(np.int8)
    )


def _seeds(evidence: Evidence) -> Rows:
    rows = described_rows(evidence.vocabulary)
    if len(rows) <= SMALL_VOCABULARY:
        return rows
    use = np.maximum(evidence.usage[rows], evidence.counts.descendant_records[rows])
    return np.sort(rows[np.argsort(-use, kind="stable")[: min((use > 0).sum(), MAX_SEEDS)]])


def _fit(evidence: Evidence, sets: Sequence[KnownSet], seed: int) -> PairModel | None:
    """Learns whether a neighbour of a set's top concept is in the set too."""
    tops = [known.tops[:TRAINING_TOPS] for known in sets]
    holders = np.repeat(np.arange(len(sets)), [len(rows) for rows in tops])
    seeds = np.concatenate([np.empty(0, int), *tops])
    owners, rows, _ = _neighbours(evidence, seeds)
    members = [position << 32 | known.members.astype(int) for position, known in enumerate(sets)]
    labels = among(np.concatenate([np.empty(0, int), *members]), holders[owners] << 32 | rows)
    if min(labels.sum(), (~labels).sum()) < 20:
        return None
    return PairModel(pair_model_features(evidence, seeds[owners], rows), labels, seed)


def _neighbours(evidence: Evidence, seeds: Rows) -> tuple[Ints, Rows, Ints]:
    """Pairs of a seed's position and a concept outside its subtree, each with its first source."""
    vocabulary = evidence.vocabulary
    domains = {
        code: vocabulary.domain_codes([name]) for code, name in enumerate(vocabulary.domains.names)
    }
    found = []
    for position, row in enumerate(seeds.tolist()):
        wanted = domains[vocabulary.domains.codes[row]]
        for label, rows in enumerate(_sources(evidence, row, wanted)):
            rows = rows[~among(vocabulary.descendants.of(row), rows)][:NEIGHBOURS_PER_SOURCE]
            found.append((position << 32 | rows.astype(int), label))
    keys = np.concatenate([np.empty(0, int), *(keys for keys, _ in found)])
    labels = np.repeat([label for _, label in found], [len(keys) for keys, _ in found]).astype(int)
    keys, first = np.unique(keys, return_index=True)
    owners, rows = keys >> 32, keys & 0xFFFFFFFF

    shares_domain = np.array([np.isin(list(domains), wanted) for wanted in domains.values()])
    fits = shares_domain[vocabulary.domains.codes[seeds[owners]], vocabulary.domains.codes[rows]]
    fits &= vocabulary.is_standard[rows] & vocabulary.is_valid[rows]
    return owners[fits], rows[fits], labels[first][fits]


def _sources(evidence: Evidence, row: int, domains: Ints) -> Iterator[Rows]:
    """In the order of `related.LABELS`."""
    vocabulary, names, seed = evidence.vocabulary, evidence.names, np.array([row])
    parents = vocabulary.parents.of(row)
    yield parents
    if names.meaning and not np.isnan((vector := names.meaning.vectors(seed)[0])[0]):
        yield names.meaning.nearest(vector, domains, 4 * NEIGHBOURS_PER_SOURCE, SEARCH_BUDGET)
    else:
        terms = names.terms.name_terms(seed)[1]
        yield names.terms.search(terms, 4 * NEIGHBOURS_PER_SOURCE, SEARCH_BUDGET // 4)
    for rows in (
        names.categories.concepts.union(names.categories.of_concept.of(row)),
        vocabulary.children.union(parents),
    ):
        yield rows[np.argsort(-evidence.usage[rows[:SEARCH_BUDGET]], kind="stable")]
    yield evidence.pairs.neighbours(seed, 2)
