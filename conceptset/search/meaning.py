"""Sentence-encoder vectors of names and words, and the search for the nearest concepts."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptset.arrays import ABSENT, Floats, Ints, Links, Rows, map_array, save_arrays
from conceptset.kernels import kernel
from conceptset.progress import track
from conceptset.search.encoder import Encoder, copy_encoder
from conceptset.search.terms import TermIndex
from conceptset.vocabulary.concepts import Vocabulary

#: Vectors are stored as bytes. No component of a unit vector of this size comes near 127 / SCALE.
SCALE = 400
#: A domain of up to this many concepts is searched exactly; a larger one is split into cells.
EXACT_SEARCH_LIMIT = 20_000
CELL_SIZE = 500
#: Words are ordered by use, and the rarer ones match by spelling only.
ENCODED_WORDS = 50_000
ENCODING_BATCH = 10_000
REMEMBERED = 1_000
#: Earlier vectors are taken over if this many of them come out again with such a cosine.
RECHECKED, ALIKE = 32, 0.96


@dataclass(frozen=True)
class Encoded:
    """Texts with their stored vectors."""

    texts: pa.ChunkedArray
    vectors: Ints


class MeaningIndex:
    def __init__(self, folder: Path) -> None:
        self.encoder_folder = folder / "encoder"
        self._vectors: Ints = map_array(folder, "name_vectors")
        self._slots: Ints = map_array(folder, "name_slots")
        self._word_vectors: Ints = map_array(folder, "word_vectors")
        self._cells = Links.open(folder, "cells")
        self._cell_domains: Ints = map_array(folder, "cell_domains")
        self._centres: Floats = map_array(folder, "cell_centres")
        #: A review reads its name again at every step.
        self.of_text = lru_cache(REMEMBERED)(lambda text: self._encoder.encode([text])[0])
        self._cells_of = lru_cache(16)(self._cells_and_centres)

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.encoder_folder, quick=True)

    @cached_property
    def exact_encoder(self) -> Encoder:
        """For study variables, which the quick one maps a little less well."""
        return Encoder(self.encoder_folder)

    def of_concept(self, row: int, name: str) -> Floats:
        """A drug product's name is encoded only now."""
        if self._slots[row] == ABSENT:
            return self.of_text(name)
        return self.vectors(np.array([row]))[0]

    def stored(self, texts: pa.ChunkedArray, earlier: Encoded | None) -> Ints:
        """Vectors of many texts, in the form in which they are stored."""
        return _encode(self._encoder, texts, earlier)

    def vectors(self, rows: Rows, unknown: float = np.nan) -> Floats:
        """Unit vectors of the concepts' names; `unknown` for a concept that was not encoded."""
        slots = self._slots[rows]
        vectors = self._vectors[slots] * np.float32(1 / SCALE)
        vectors[slots == ABSENT] = unknown
        return vectors

    def sums(self, owners: Ints, rows: Rows, weights: Floats, size: int) -> Floats:
        """For each of `size` owners, the weighted sum of its concepts' vectors."""
        scaled = (weights / SCALE).astype(np.float32)
        return _sums(self._vectors, owners.astype(np.int64), self._slots[rows], scaled, size)

    def grouped(self, rows: Rows) -> Rows:
        """In an order that keeps concepts of like meaning together."""
        return rows[np.argsort(self._slots[rows], kind="stable")]

    def encoded_names(self, vocabulary: Vocabulary) -> Encoded:
        """Vectors are stored cell by cell."""
        return Encoded(vocabulary.concepts["concept_name"].take(self._cells.targets), self._vectors)

    def word_similarity(self, left: Ints, right: Ints) -> Floats:
        """Cosines of words; zero where either was not encoded."""
        unknown = len(self._word_vectors) - 1
        wanted = self._word_vectors[np.minimum(right, unknown)]
        return _dots(self._word_vectors, np.minimum(left, unknown), wanted) / np.float32(SCALE**2)

    def nearest(
        self, vector: Floats, domains: Ints, count: int, budget: int = EXACT_SEARCH_LIMIT
    ) -> Rows:
        """The most similar concepts, best first, among about `budget` in the nearest cells."""
        cells, centres = self._cells_of(*domains.tolist())
        cells = cells[np.argsort(-(centres @ vector), kind="stable")]
        sizes = self._cells.degrees(cells)
        _, slots = self._cells.slots(cells[np.cumsum(sizes) - sizes < budget])
        scores = cosines(self._vectors, slots, vector[None])[:, 0]
        best = (
            np.argpartition(-scores, count)[:count] if len(slots) > count else np.arange(len(slots))
        )
        return self._cells.targets[slots[best[np.argsort(-scores[best], kind="stable")]]]

    def _cells_and_centres(self, *domains: int) -> tuple[Ints, Floats]:
        cells = np.flatnonzero(np.isin(self._cell_domains, domains))
        return cells, self._centres[cells]


def cosines(stored: Ints, slots: Ints, vectors: Floats) -> Floats:
    """Of some stored vectors, by row, with each of `vectors`."""
    return _dots(stored, slots.astype(np.int32), _quantise(vectors)) / np.float32(SCALE**2)


@kernel(fastmath=True)
def _dots(vectors: Ints, slots: Ints, wanted: Ints) -> Floats:
    """numpy has no fast product of bytes, and converting them costs more than multiplying."""
    dots = np.empty((len(slots), len(wanted)), np.float32)
    for position, slot in enumerate(slots):
        vector = vectors[slot]
        for column in range(len(wanted)):
            other = wanted[column]
            total = np.int32(0)
            for dimension in range(len(vector)):
                total = np.int32(total + np.int32(vector[dimension]) * np.int32(other[dimension]))
            dots[position, column] = total
    return dots


@kernel(fastmath=True)
def _sums(vectors: Ints, owners: Ints, slots: Ints, weights: Floats, size: int) -> Floats:
    sums = np.zeros((size, vectors.shape[1]), np.float32)
    for link, slot in enumerate(slots):
        if slot != ABSENT:
            total, vector, weight = sums[owners[link]], vectors[slot], weights[link]
            for dimension in range(len(vector)):
                total[dimension] += weight * np.float32(vector[dimension])
    return sums


def build_meaning_index(
    vocabulary: Vocabulary,
    rows: Rows,
    terms: TermIndex,
    encoder_folder: Path,
    folder: Path,
    earlier: Encoded | None,
) -> None:
    copy_encoder(encoder_folder, folder / "encoder")
    encoder = Encoder(encoder_folder, quick=True)
    names = vocabulary.concepts["concept_name"].take(rows)
    vectors = _encode(encoder, names, earlier)
    word_vectors = _encode(encoder, terms.spellings[:ENCODED_WORDS])

    domains = vocabulary.domains.codes[rows]
    cells, cell_domains = np.zeros(len(rows), np.int64), []
    centres: list[Floats] = []
    for domain in np.unique(domains):
        positions = np.flatnonzero(domains == domain)
        labels, domain_centres = _cluster(vectors[positions])
        cells[positions] = labels + len(centres)
        centres += list(domain_centres)
        cell_domains += [domain] * len(domain_centres)
    links, order = Links.from_pairs(cells, rows, len(centres))
    links.save(folder, "cells")

    slots = np.full(len(vocabulary), ABSENT, np.int32)
    slots[rows[order]] = np.arange(len(rows))
    blank = np.zeros((1, encoder.dimensions), np.int8)
    save_arrays(
        folder,
        name_vectors=np.vstack([vectors[order], blank]),
        name_slots=slots,
        word_vectors=np.vstack([word_vectors, blank]),
        cell_centres=np.array(centres, np.float32).reshape(-1, encoder.dimensions),
        cell_domains=np.array(cell_domains, np.int32),
    )


def _encodes_alike(encoder: Encoder, earlier: Encoded) -> bool:
    """False after a change in our use of the model."""
    sample = earlier.texts[:RECHECKED].to_pylist()
    again, stored = encoder.encode(sample), earlier.vectors[: len(sample)] / SCALE
    return again.shape == stored.shape and bool(((again * stored).sum(axis=1) > ALIKE).all())


def _encode(encoder: Encoder, texts: pa.ChunkedArray, earlier: Encoded | None = None) -> Ints:
    unique = pc.unique(texts)
    vectors = np.empty((len(unique), encoder.dimensions), np.int8)
    new = np.arange(len(unique))
    if earlier is not None and _encodes_alike(encoder, earlier):
        slots = pc.index_in(unique, earlier.texts).fill_null(ABSENT).to_numpy()
        vectors, new = earlier.vectors[slots], np.flatnonzero(slots == ABSENT)
    for start in track(range(0, len(new), ENCODING_BATCH), "Encoding names"):
        batch = new[start : start + ENCODING_BATCH]
        vectors[batch] = _quantise(encoder.encode(unique.take(batch).to_pylist()))
    return vectors[pc.index_in(texts, unique).to_numpy()]


def _quantise(vectors: Floats) -> Ints:
    return np.clip(np.rint(vectors * SCALE), -127, 127).astype(np.int8)


def _cluster(vectors: Ints) -> tuple[Ints, Floats]:
    """Each vector's cell, and the cells' directions."""
    from sklearn.cluster import MiniBatchKMeans

    if len(vectors) <= EXACT_SEARCH_LIMIT:
        return np.zeros(len(vectors), np.int64), np.zeros((1, vectors.shape[1]), np.float32)
    cells = len(vectors) // CELL_SIZE
    sample = vectors[:: CELL_SIZE // 50].astype(np.float32)
    means = MiniBatchKMeans(cells, init="random", n_init=1, max_iter=10, random_state=0).fit(sample)
    centres = means.cluster_centers_ / np.linalg.norm(means.cluster_centers_, axis=1, keepdims=True)
    batches = np.array_split(vectors, len(vectors) // ENCODING_BATCH + 1)
    return np.concatenate([(batch @ centres.T).argmax(axis=1) for batch in batches]), centres
