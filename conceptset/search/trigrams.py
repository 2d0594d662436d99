"""An index from words, and from parts of words, to the texts that hold them.

Trigrams lead to words and words to texts, which takes a fifth of the room of trigrams of texts.
"""

from bisect import bisect_left
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import process
from rapidfuzz.distance import OSA

from conceptset.arrays import (
    Flags,
    Ints,
    Links,
    among,
    distinct,
    joined,
    map_array,
    map_table,
    save_arrays,
    save_table,
)
from conceptset.search.substrings import holding
from conceptset.search.tokens import split_words
from conceptset.vocabulary.concepts import Texts
from conceptset.vocabulary.packing import merge, pack, to_links

#: Modulo 39, no two ASCII digits or small letters are alike.
_BASE = 39
_BLOCK = 200_000


def build_trigram_index(texts: pa.ChunkedArray, folder: Path) -> None:
    owners, words, letters = [], [], []
    for begin in range(0, len(texts), _BLOCK):
        block = split_words(texts.slice(begin, _BLOCK).combine_chunks())
        parents = block.value_parent_indices().to_numpy()
        owners.append((parents + begin).astype(np.int32))
        words.append(block.flatten())
        letters.append(np.bincount(parents, pc.utf8_length(words[-1]).to_numpy(), len(block)))
    save_arrays(folder, letters=np.concatenate(letters).clip(1, 2**15 - 1).astype(np.int16))

    encoded = pa.chunked_array(words).dictionary_encode().chunks
    del words
    order = pc.sort_indices(encoded[0].dictionary)
    terms, ranks = encoded[0].dictionary.take(order), np.argsort(order.to_numpy())
    save_table(folder, "terms", pa.table({"term": terms}))
    keys = [pack(ranks[c.indices.to_numpy()], o) for c, o in zip(encoded, owners, strict=True)]
    del encoded, owners
    to_links(merge(keys), len(terms)).save(folder, "texts")

    for begin in range(0, len(terms), _BLOCK):
        holders, trigrams = _trigrams(terms.slice(begin, _BLOCK))
        keys.append(pack(trigrams, holders + begin))
    to_links(merge(keys), _BASE**3).save(folder, "trigrams")


class TrigramIndex:
    """A term is the position of a word among all the distinct words, in alphabetical order."""

    def __init__(self, folder: Path) -> None:
        words = map_table(folder, "terms")["term"]
        self._words, self._spellings = words.chunk(0), Texts(words)
        self._trigrams = Links.open(folder, "trigrams")
        #: From a term to the texts that hold it.
        self.texts = Links.open(folder, "texts")
        #: How many letters and digits each text has.
        self.letters: Ints = map_array(folder, "letters")

    def equal_to(self, word: str) -> Ints:
        return self._between(word, word + "\0")

    def starting_with(self, prefix: str) -> Ints:
        return self._between(prefix, prefix + "\U0010ffff")

    def containing(self, part: str) -> Ints:
        symbols = _symbols(np.frombuffer(part.encode(), np.uint8))
        if len(symbols) == 1:
            return np.flatnonzero(pc.match_substring(self._words, part))
        if len(symbols) == 2:
            pair, third = symbols[0] * _BASE + symbols[1], np.arange(_BASE)
            trigrams = np.append(pair * _BASE + third, third * _BASE**2 + pair)
            terms = joined([self.equal_to(part), self._trigrams.union(trigrams)])
        else:
            trigrams = _numbered(symbols)
            terms = self._trigrams.of(trigrams[self._trigrams.degrees(trigrams).argmin()])
        return holding(self._spellings, terms, part)

    def ending_with(self, suffix: str) -> Ints:
        terms = self.containing(suffix)
        return terms[np.asarray(pc.ends_with(self._words.take(terms), suffix))]

    def resembling(self, word: str, typos: int) -> Ints:
        """The terms within so many edits of `word` that share its first letter or a trigram."""
        sharing = self._trigrams.union(_trigrams(pa.array([word]))[1])
        terms = distinct(np.concatenate([self.starting_with(word[0]), sharing]))
        lengths = pc.utf8_length(self._words.take(terms)).to_numpy()
        terms = terms[np.abs(lengths - len(word)) <= typos]
        words = self._words.take(terms).to_pylist()
        edits = process.cdist([word], words, scorer=OSA.distance, score_cutoff=typos)[0]
        return terms[edits <= typos]

    def holding_all(self, choices: list[Ints]) -> Ints:
        """The texts that hold one term of each choice, ascending."""
        rarest, *others = sorted(choices, key=lambda terms: self.texts.degrees(terms).sum())
        texts = self.texts.union(rarest)
        for terms in others:
            texts = texts[self.holds(terms, texts)] if len(texts) else texts
        return texts

    def holds(self, terms: Ints, texts: Ints) -> Flags:
        return among(self.texts.union(terms), texts)

    def _between(self, low: str, high: str) -> Ints:
        begin = bisect_left(self._words, low, key=pa.StringScalar.as_py)
        return np.arange(begin, bisect_left(self._words, high, begin, key=pa.StringScalar.as_py))


def _trigrams(words: pa.Array) -> tuple[Ints, Ints]:
    """For every three bytes in a row: the position of their word, and their number."""
    _, offsets, data = words.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(words) + 1, words.offset * 4)
    symbols = _symbols(np.frombuffer(data, np.uint8)[bounds[0] : bounds[-1]])
    owners = np.repeat(np.arange(len(words)), np.diff(bounds))
    within = owners[:-2] == owners[2:]
    return owners[2:][within], _numbered(symbols)[within]


def _symbols(utf8: Ints) -> Ints:
    return utf8.astype(np.int32) % _BASE


def _numbered(symbols: Ints) -> Ints:
    return (symbols[:-2] * _BASE + symbols[1:-1]) * _BASE + symbols[2:]
