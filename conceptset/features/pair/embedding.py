"""Whether two concepts keep the same company: cosines in three word2vec spaces.

The sentences are random walks over the rounded pair counts, so no patient's history is learned
and the cost does not grow with patients.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from conceptset.arrays import ABSENT, Floats, Ints, Rows, distinct, map_array, save_arrays
from conceptset.counts import WINDOWS, Counts
from conceptset.kernels import kernel
from conceptset.vocabulary.concepts import Vocabulary

SPACES = ("visit", "years_5", "lifetime")
NAMES = tuple(f"cosine_{space}" for space in SPACES)

DIMENSIONS = 32
WALK_LENGTH = 8
WALKS_PER_CONCEPT = 60
#: Past this many concepts, the number of walks grows only with their square root.
FULLY_WALKED = 2_000
MAX_NEIGHBOURS = 32
#: Neighbours are drawn from this many of a domain's most recorded concepts.
NEIGHBOUR_POOL = 30_000


def build_embeddings(vocabulary: Vocabulary, counts: Counts, folder: Path, seed: int) -> None:
    recorded = np.flatnonzero(np.diff(counts.partners.starts))
    embedded = vocabulary.ancestors.union(recorded)
    # The last slot stays empty, and is where ABSENT leads.
    vectors = np.full((len(embedded) + 1, len(SPACES), DIMENSIONS), np.nan, np.float32)
    nearest = np.full((len(recorded) + 1, len(SPACES), MAX_NEIGHBOURS), ABSENT, np.int32)
    slots, nearest_slots = np.full((2, len(vocabulary)), ABSENT, np.int32)
    slots[embedded] = np.arange(len(embedded))
    nearest_slots[recorded] = np.arange(len(recorded))

    random = np.random.default_rng(seed)
    with ThreadPoolExecutor() as threads:
        learning = {
            space: threads.submit(_learn, walks, int(random.integers(2**31)))
            for space, window in enumerate(SPACES)
            if len(walks := _walk(counts, window, random))
        }
    for space, future in learning.items():
        rows, learned = future.result()
        groups, means = _group_means(vocabulary, counts, rows, learned)
        vectors[slots[groups], space] = means
        vectors[slots[rows], space] = learned
        nearest[nearest_slots[rows], space] = _nearest(vocabulary, counts, rows, learned)
    save_arrays(
        folder, vectors=vectors, vector_slots=slots, nearest=nearest, nearest_slots=nearest_slots
    )


class Embedding:
    def __init__(self, folder: Path) -> None:
        self._vectors: Floats = map_array(folder, "vectors")
        self._slots: Ints = map_array(folder, "vector_slots")
        self._nearest: Rows = map_array(folder, "nearest")
        self._nearest_slots: Ints = map_array(folder, "nearest_slots")

    def vectors(self, rows: Rows) -> Floats:
        """For each row and space, a unit vector or NaNs."""
        return self._vectors[self._slots[rows]]

    def nearest(self, recorded: Rows, k: int) -> Rows:
        found = self._nearest[self._nearest_slots[recorded], :, :k]
        return distinct(found[found != ABSENT])

    def fill(self, left: Rows, right: Rows, out: Floats) -> None:
        _cosines(self._vectors, self._slots, left, right, out)


def _walk(counts: Counts, window: str, random: np.random.Generator) -> Rows:
    """Walks, one a row, that start equally often from every concept with a partner."""
    partners, persons = counts.partners, counts.pair_persons[:, WINDOWS.index(window)]
    # Undamped, every walk would soon circle among the few commonest concepts.
    damping = np.maximum(counts.paired_persons, 1).astype(np.float32) ** -0.5

    def step(rows: Rows, draws: Floats) -> Rows:
        order = np.argsort(rows)
        return _step(partners.starts, partners.targets, persons, damping, rows, order, draws)

    origins = np.flatnonzero(np.diff(partners.starts)).astype(np.int32)
    origins = origins[step(origins, np.zeros(len(origins))) != ABSENT]
    repeats = math.ceil(WALKS_PER_CONCEPT * (FULLY_WALKED / max(len(origins), FULLY_WALKED)) ** 0.5)
    steps = [random.permutation(np.repeat(origins, repeats))]
    for _ in range(WALK_LENGTH - 1):
        steps.append(step(steps[-1], random.random(len(steps[-1]))))
    return np.column_stack(steps)


@kernel()
def _step(
    starts: Ints,
    targets: Rows,
    persons: Ints,
    damping: Floats,
    rows: Rows,
    order: Ints,
    draws: Floats,
) -> Rows:
    """A partner of each row, drawn by weight, or ABSENT. Only one concept's weights are held at a
    time, so memory does not grow with the pairs."""
    reached = np.full(len(rows), ABSENT, np.int32)
    held, running = ABSENT, np.zeros(0)
    for walk in order:
        if rows[walk] != held:
            held, total = rows[walk], 0.0
            running = np.empty(starts[held + 1] - starts[held])
            for place in range(len(running)):
                total += persons[starts[held] + place] * damping[targets[starts[held] + place]]
                running[place] = total
        if running[-1]:
            place = np.searchsorted(running, draws[walk] * running[-1], side="right")
            reached[walk] = targets[starts[held] + place]
    return reached


def _learn(walks: Rows, seed: int) -> tuple[Rows, Floats]:
    """The concepts on the walks, and their unit vectors."""
    from gensim.models import Word2Vec  # A server never trains, and need not load it.

    rows, visits = np.unique(walks, return_counts=True)
    # One worker, because several would update the vectors in no fixed order.
    model = Word2Vec(vector_size=DIMENSIONS, sg=1, window=2, min_count=1, workers=1, seed=seed)
    model.build_vocab_from_freq(dict(zip(rows.tolist(), visits.tolist(), strict=True)))
    model.train(_Sentences(walks), total_examples=len(walks), epochs=1)
    return rows, _unit(model.wv[rows.tolist()])


class _Sentences:
    """gensim refuses a generator, and lists of all the walks would take ten times the memory."""

    def __init__(self, walks: Rows) -> None:
        self._walks = walks

    def __iter__(self) -> "map[list[int]]":
        return map(np.ndarray.tolist, self._walks)


def _group_means(
    vocabulary: Vocabulary, counts: Counts, rows: Rows, vectors: Floats
) -> tuple[Rows, Floats]:
    """Each unrecorded ancestor of `rows`, and its descendants' mean vector, weighted by persons."""
    from scipy.sparse import csr_array

    owners, above = vocabulary.ancestors.pairs(rows)
    unrecorded = counts.paired_persons[above] == 0
    owners, above = owners[unrecorded], above[unrecorded]
    groups, positions = np.unique(above, return_inverse=True)
    persons = counts.paired_persons[rows[owners]].astype(np.float32)
    weights = csr_array((persons, (positions, owners)), shape=(len(groups), len(rows)))
    return groups, _unit(weights @ vectors)


def _nearest(vocabulary: Vocabulary, counts: Counts, rows: Rows, vectors: Floats) -> Rows:
    """For each of `rows`, the nearest others in its domain, best first, padded with ABSENT."""
    from sklearn.neighbors import NearestNeighbors

    nearest = np.full((len(rows), MAX_NEIGHBOURS), ABSENT, np.int32)
    domains = vocabulary.domains.codes[rows]
    for domain in distinct(domains):
        members = np.flatnonzero(domains == domain)
        by_persons = np.argsort(counts.paired_persons[rows[members]], kind="stable")
        pool = members[by_persons[-NEIGHBOUR_POOL:]]
        search = NearestNeighbors(n_neighbors=min(MAX_NEIGHBOURS + 1, len(pool)), algorithm="brute")
        found = pool[search.fit(vectors[pool]).kneighbors(vectors[members], return_distance=False)]
        itself_last = np.argsort(found == members[:, None], axis=1, kind="stable")
        others = np.take_along_axis(found, itself_last[:, :-1], axis=1)
        nearest[members, : others.shape[1]] = rows[others]
    return nearest


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@kernel(fastmath={"reassoc", "contract"})
def _cosines(vectors: Floats, slots: Ints, left: Rows, right: Rows, out: Floats) -> None:
    for pair in range(len(left)):
        a, b = slots[left[pair]], slots[right[pair]]
        for space in range(len(SPACES)):
            total = np.float32(0)
            # Given a constant length, the compiler unrolls this instead of vectorising it.
            for dimension in range(vectors.shape[2]):
                total += vectors[a, space, dimension] * vectors[b, space, dimension]
            out[pair, space] = total
