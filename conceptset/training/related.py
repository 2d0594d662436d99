"""Builds the table of companions from the proposal model.

A proposal for every concept would take hours. So the likeliest seeds get their own, and the pair
model learns from those to score the neighbours of the rest.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from conceptset.arrays import NO_ROWS, Floats, Ints, Links, Rows, among, positions_in, save_arrays
from conceptset.features.indexes import SiteIndexes
from conceptset.features.table import DIRECTIONS
from conceptset.model.related import LABELS
from conceptset.model.set_model import SetModel
from conceptset.processes import map_in_processes
from conceptset.progress import track
from conceptset.proposal.decision import decide
from conceptset.proposal.pool import build_pool
from conceptset.proposal.request import Answers
from conceptset.reading.reader import Asked, Reader
from conceptset.search.names import described_rows
from conceptset.store.snapshot import Parts
from conceptset.training.pair_model import PairModel, pair_model_features

#: Every concept in use gets companions, and the others too where the vocabulary is this small.
SMALL_VOCABULARY = 20_000
MAX_SEEDS = 150_000
#: This share of them gets a proposal, up to so many.
PROPOSED_SHARE, MAX_PROPOSED = 0.08, 1_200
NEIGHBOURS_PER_SOURCE = 10
SEARCH_BUDGET = 4_000
KEPT_PER_SEED = 7
#: The pair model learns which neighbours are among a proposal's first so many outsiders.
TAUGHT_PER_SEED = 8
LEAST_SCORE = 0.02
BATCH = 2_000
#: From so many seeds, it pays to start other processes.
MANY_SEEDS, PARTS = 3_000, 12


class RelatedPairs(NamedTuple):
    seeds: Rows
    rows: Rows
    scores: Floats
    #: Positions in LABELS.
    labels: Ints

    def where(self, chosen: Ints) -> "RelatedPairs":
        return RelatedPairs(
            self.seeds[chosen], self.rows[chosen], self.scores[chosen], self.labels[chosen]
        )

    @property
    def keys(self) -> Ints:
        return self.seeds.astype(np.int64) << 32 | self.rows


def build_related(site: Parts, seed: int) -> None:
    """By the model in the site's folder."""
    indexes, folder = site.indexes, site.folder / "model" / "related"
    seeds = _seeds(indexes)
    first, rest = np.split(seeds, [min(int(PROPOSED_SHARE * len(seeds)), MAX_PROPOSED)])

    def in_parts(
        work: Callable[..., RelatedPairs], rows: Rows, task: str, *arguments: object
    ) -> RelatedPairs:
        """Each process maps the snapshot for itself."""
        parts = np.array_split(rows, min(PARTS, len(rows) // 100 + 1))
        jobs = ((site.folder, part, *arguments) for part in parts)
        done = map_in_processes(work, jobs, is_long=len(seeds) >= MANY_SEEDS)
        return _joined(list(track(done, task, len(parts))))

    proposed = in_parts(_proposed_for_each, first, "Proposing companions")
    near = _neighbours(indexes, np.sort(first))
    places = positions_in(near.keys, proposed.keys)
    proposed.labels[places >= 0] = near.labels[places[places >= 0]]

    is_taught = among(np.sort(_best(proposed, TAUGHT_PER_SEED).keys), near.keys)
    pair_model = None
    if min(is_taught.sum(), (~is_taught).sum()) >= 20:
        pair_model = PairModel(pair_model_features(indexes, near.seeds, near.rows), is_taught, seed)
    # Like seeds have the same neighbours, which a batch then describes only once.
    rest = indexes.names.meaning.grouped(rest) if indexes.names.meaning else np.sort(rest)
    table = _joined(
        [
            _best(_branch_tops(indexes, proposed), KEPT_PER_SEED),
            in_parts(_scored_neighbours, rest, "Relating concepts", pair_model),
        ]
    )
    links, by_slot = Links.from_pairs(table.seeds, table.rows, len(indexes.vocabulary))
    links.save(folder, "related")
    table = table.where(by_slot)
    save_arrays(folder, scores=table.scores.astype(np.float32), labels=table.labels.astype(np.int8))


def _seeds(indexes: SiteIndexes) -> Rows:
    """The likeliest first: those at which the catalogue's entries start, and the most used."""
    rows = described_rows(indexes.vocabulary)
    use = np.maximum(indexes.usage[rows], indexes.counts.descendant_records[rows])
    entries = np.bincount(indexes.catalogue.sets.tops.targets, minlength=len(indexes.vocabulary))
    ranked = rows[np.argsort(-np.log1p(use) * (1 + (entries[rows] > 0) / 2), kind="stable")]
    return ranked if len(rows) <= SMALL_VOCABULARY else ranked[: min((use > 0).sum(), MAX_SEEDS)]


def _scored_neighbours(folder: Path, seeds: Rows, pair_model: PairModel | None) -> RelatedPairs:
    indexes, parts = Parts(folder).indexes, []
    for batch in np.array_split(seeds, len(seeds) // BATCH + 1):
        pairs = _neighbours(indexes, batch)
        if pair_model and len(pairs.rows):
            features = pair_model_features(indexes, pairs.seeds, pairs.rows)
            pairs = pairs._replace(scores=pair_model.predict(features))
        pairs = pairs.where(np.flatnonzero(pairs.scores >= LEAST_SCORE))
        parts.append(_best(_branch_tops(indexes, pairs), KEPT_PER_SEED))
    return _joined(parts)


def _proposed_for_each(folder: Path, seeds: Rows) -> RelatedPairs:
    site, model = Parts(folder), SetModel.open(folder / "model", list(DIRECTIONS))
    return _joined([_proposed(site.indexes, site.reader, model, row) for row in seeds])


def _proposed(indexes: SiteIndexes, reader: Reader, model: SetModel, row: int) -> RelatedPairs:
    answers = Answers(included=np.array([row]))
    pool = build_pool(indexes, reader.read(Asked("", answers.included)), answers)
    probabilities = decide(indexes, model, pool, answers).probabilities
    ranked = np.argsort(-probabilities, kind="stable")
    ranked = ranked[~pool.candidates.is_inside[ranked]][: 10 * KEPT_PER_SEED]
    labels = len(LABELS) - 1 - (pool.feature("entry_f1")[ranked] > 0)
    return RelatedPairs(
        np.full(len(ranked), row), pool.candidates.rows[ranked], probabilities[ranked], labels
    )


def _joined(parts: list[RelatedPairs]) -> RelatedPairs:
    return RelatedPairs(*map(np.concatenate, zip([NO_ROWS] * 4, *parts, strict=True)))


def _best(pairs: RelatedPairs, count: int) -> RelatedPairs:
    pairs = pairs.where(np.lexsort((-pairs.scores, pairs.seeds)))
    place = np.arange(len(pairs.seeds)) - np.searchsorted(pairs.seeds, pairs.seeds)
    return pairs.where(np.flatnonzero(place < count))


def _branch_tops(indexes: SiteIndexes, pairs: RelatedPairs) -> RelatedPairs:
    """Without what lies under a better companion of the same seed, and so comes with it."""
    pairs = pairs.where(np.argsort(pairs.keys))
    owners, above = indexes.vocabulary.ancestors.pairs(pairs.rows)
    places = positions_in(pairs.keys, pairs.seeds[owners].astype(np.int64) << 32 | above)
    is_under = (
        (places >= 0) & (places != owners) & (pairs.scores[places] >= 0.8 * pairs.scores[owners])
    )
    return pairs.where(np.setdiff1d(np.arange(len(pairs.rows)), owners[is_under]))


def _neighbours(indexes: SiteIndexes, seeds: Rows) -> RelatedPairs:
    """Concepts outside each seed's subtree, with their first source, and scored by its order."""
    vocabulary = indexes.vocabulary
    domains = {
        code: vocabulary.domain_codes([name]) for code, name in enumerate(vocabulary.domains.names)
    }
    found = []
    for position, row in enumerate(seeds.tolist()):
        wanted = domains[vocabulary.domains.codes[row]]
        for label, rows in enumerate(_sources(indexes, row, wanted)):
            rows = rows[~among(vocabulary.descendants.of(row), rows)][:NEIGHBOURS_PER_SOURCE]
            found.append((position << 32 | rows.astype(int), label))
    keys = np.concatenate([np.empty(0, int), *(keys for keys, _ in found)])
    labels = np.repeat([label for _, label in found], [len(keys) for keys, _ in found]).astype(int)
    keys, first = np.unique(keys, return_index=True)
    owners, rows = keys >> 32, keys & 0xFFFFFFFF

    shares_domain = np.array([np.isin(list(domains), wanted) for wanted in domains.values()])
    fits = shares_domain[vocabulary.domains.codes[seeds[owners]], vocabulary.domains.codes[rows]]
    fits &= vocabulary.is_standard[rows] & vocabulary.is_valid[rows]
    labels = labels[first][fits]
    return RelatedPairs(seeds[owners[fits]], rows[fits], 0.5 / (1 + labels), labels)


def _sources(indexes: SiteIndexes, row: int, domains: Ints) -> Iterator[Rows]:
    """In the order of `related.LABELS`."""
    vocabulary, names, seed = indexes.vocabulary, indexes.names, np.array([row])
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
        yield rows[np.argsort(-indexes.usage[rows[:SEARCH_BUDGET]], kind="stable")]
    yield indexes.pairs.neighbours(seed, 2)
