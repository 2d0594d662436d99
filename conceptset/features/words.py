"""The words by which each concept is known: its name, its synonyms and its source codes' names."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from conceptset.arrays import (
    ABSENT,
    Floats,
    Ints,
    Links,
    Rows,
    distinct,
    map_array,
    map_table,
    positions_in,
    save_arrays,
    save_table,
)
from conceptset.vocabulary.concepts import Vocabulary

#: Synonyms, and source names, that are kept for one concept. A drug can have thousands.
MAX_ALIASES = 6
#: A search reads the concepts of its rarest words first, and no more than this many.
MAX_POSTINGS = 20_000
#: Words that carry no meaning in a concept's name.
FILLERS = frozenset(
    "a an and as at by due for from in is its nec nos of on or other s specified the to "  # noqa: SIM905
    "unspecified with".split()
)
_SEPARATORS = r"[^\pL\pN]+"
#: "Migraine without aura" is no match for "aura", nor is "non-viral" for "viral".
_DENIED = r"\b(without|w/o|excluding|except)\b.*?( with |,|$)"
_STEMMER = (
    TextAnalyzerBuilder(Tokenizer.raw())
    .filter(Filter.ascii_fold())
    .filter(Filter.stemmer("english"))
    .build()
)


def split_words(texts: pa.Array) -> tuple[Ints, pa.Array]:
    """Every meaningful word in lower case, and the position of the text that it stands in."""
    asserted = pc.replace_substring_regex(pc.utf8_lower(texts), _DENIED, " without ")
    asserted = pc.replace_substring_regex(asserted, r"\bnon[- ]", "non")
    lists = pc.split_pattern_regex(asserted, _SEPARATORS)
    words = pc.list_flatten(lists)
    keep = pc.invert(pc.is_in(words, pa.array(["", *FILLERS])))
    return pc.list_parent_indices(lists).filter(keep).to_numpy(), words.filter(keep)


def stem(word: str) -> str:
    return "".join(_STEMMER.analyze(word))


def stems_of(*texts: str) -> set[str]:
    return set(map(stem, split_words(pa.array(texts, pa.string()))[1].to_pylist()))


class WordIndex:
    """A word is a stem's position in `spellings`. A concept's first text is its name."""

    def __init__(self, folder: Path) -> None:
        self.texts = Links.open(folder, "texts")
        self.text_words = Links.open(folder, "text_words")
        self._concepts = Links.open(folder, "word_concepts")
        self.rarity: Floats = map_array(folder, "rarity")
        table = map_table(folder, "words")
        self.spellings = table["spelling"]
        self._by_stem = {text: word for word, text in enumerate(table["stem"].to_pylist())}
        self._contrasts: Ints = map_array(folder, "contrasts")
        self._contrast_counts: Ints = map_array(folder, "contrast_counts")

    def words_of_texts(self, texts: Sequence[str]) -> list[Ints]:
        """The known words of each text. A word that no concept uses can match nothing."""
        owners, spellings = split_words(pa.array(texts, pa.string()))
        words = np.array([self._by_stem.get(stem(s), ABSENT) for s in spellings.to_pylist()], int)
        return [distinct(words[(owners == text) & (words != ABSENT)]) for text in range(len(texts))]

    def name_words(self, rows: Rows) -> tuple[Ints, Ints]:
        """For every word of the concepts' names: the concept's position, and the word."""
        named = np.flatnonzero(self.texts.degrees(rows))
        owners, words = self.text_words.pairs(self.texts.starts[rows[named]])
        return named[owners], words

    def search(self, words: Ints, budget: int = MAX_POSTINGS) -> tuple[Rows, Floats]:
        """Concepts that use any of the words, scored by the words' rarity; shorter names lead."""
        words = words[np.argsort(-self.rarity[words], kind="stable")]
        words = words[np.cumsum(self._concepts.degrees(words)) <= budget]
        owners, hits = self._concepts.pairs(words)
        rows, slots = np.unique(hits, return_inverse=True)
        lengths = self.text_words.degrees(self.texts.starts[rows])
        return rows, np.bincount(slots, self.rarity[words][owners]) / (lengths + 4) ** 0.5

    def contrast(self, left: Ints, right: Ints) -> Ints:
        """How often two words alone tell siblings apart, as "acute" and "chronic" do."""
        keys = left[:, None].astype(np.int64) << 32 | right[None, :]
        slots = positions_in(self._contrasts, keys.ravel())
        return np.append(self._contrast_counts, 0)[slots].reshape(keys.shape)


def build_word_index(vocabulary: Vocabulary, rows: Rows, folder: Path) -> WordIndex:
    text_rows, texts = _texts(vocabulary, rows)
    owners, spellings = split_words(texts)
    words, table = _stems(spellings)
    save_table(folder, "words", table)

    Links.from_pairs(text_rows, np.arange(len(texts)), len(vocabulary))[0].save(folder, "texts")
    text_words = Links.from_distinct_pairs(owners, words, len(texts))
    text_words.save(folder, "text_words")
    word_concepts = Links.from_distinct_pairs(words, text_rows[owners], len(table))
    word_concepts.save(folder, "word_concepts")
    rarity = np.log1p(len(rows) / np.diff(word_concepts.starts)).astype(np.float32)

    contrasts, counts = _contrasts(vocabulary, rows, text_words, np.searchsorted(text_rows, rows))
    save_arrays(folder, rarity=rarity, contrasts=contrasts, contrast_counts=counts)
    return WordIndex(folder)


def _texts(vocabulary: Vocabulary, rows: Rows) -> tuple[Rows, pa.Array]:
    names = vocabulary.concepts["concept_name"]
    owners: list[Ints] = [np.arange(len(rows))]
    texts = [names.take(rows)]
    for links, column in (
        (vocabulary.synonyms, vocabulary.synonym_names),
        (vocabulary.mapped_from, names),
    ):
        owner, slots = links.slots(rows)
        keep = slots - links.starts[rows][owner] < MAX_ALIASES
        if links is vocabulary.mapped_from:
            keep &= links.targets[slots] != rows[owner]
        owners.append(owner[keep])
        texts.append(column.take(links.targets[slots[keep]]))
    text_rows = rows[np.concatenate(owners)]
    order = np.argsort(text_rows, kind="stable")
    joined = pa.chunked_array([chunk for text in texts for chunk in text.chunks], pa.string())
    return text_rows[order], joined.take(order).combine_chunks()


def _stems(spellings: pa.Array) -> tuple[Ints, pa.Table]:
    """The word of each spelling, and each word's stem and commonest spelling."""
    encoded = spellings.dictionary_encode()
    codes, forms = encoded.indices.to_numpy(), encoded.dictionary
    common_first = np.argsort(-np.bincount(codes, minlength=len(forms)), kind="stable")
    stems = pa.array([stem(form) for form in forms.take(common_first).to_pylist()], pa.string())
    by_stem = stems.dictionary_encode()
    form_words = np.empty(len(forms), np.int32)
    form_words[common_first] = by_stem.indices.to_numpy()
    firsts = np.unique(by_stem.indices.to_numpy(), return_index=True)[1]
    table = pa.table({"stem": by_stem.dictionary, "spelling": forms.take(common_first[firsts])})
    return form_words[codes], table


def _contrasts(
    vocabulary: Vocabulary, rows: Rows, text_words: Links, names: Ints
) -> tuple[Ints, Ints]:
    """Count the word pairs by which two names under one parent differ, all else being equal."""
    children, parents = vocabulary.parents.pairs(rows)
    edges, words = text_words.pairs(names[children])
    # A sum of random codes identifies a name's other words, whatever their order.
    codes = np.random.default_rng(0).integers(2**56, size=words.max(initial=0) + 1)[words]
    totals = np.zeros(len(children), np.int64)
    np.add.at(totals, edges, codes)
    has_others = totals[edges] != codes
    contexts = (totals[edges] - codes + parents[edges])[has_others]
    order = np.argsort(contexts, kind="stable")
    contexts, words = contexts[order], words[has_others][order].astype(np.int64)
    keys = []
    for gap in (1, 2, 3):  # Near neighbours only: a long list of siblings has no opposites.
        same = (contexts[gap:] == contexts[:-gap]) & (words[gap:] != words[:-gap])
        left, right = words[gap:][same], words[:-gap][same]
        keys += [left << 32 | right, right << 32 | left]
    pairs, counts = np.unique(np.concatenate(keys), return_counts=True)
    return pairs[counts > 1], counts[counts > 1]
