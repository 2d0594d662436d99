"""Finds concepts by their words: best first for people, or exactly as WebAPI would."""

import string
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptset.arrays import (
    ABSENT,
    Flags,
    Floats,
    Ints,
    Rows,
    among,
    distinct,
    first_of_each,
    joined,
    map_array,
    save_arrays,
)
from conceptset.errors import LimitError
from conceptset.search.general import general_concept
from conceptset.search.matching import FULL_MATCH, SAME_WORDS, Allowed, LabelMatcher, highest
from conceptset.search.substrings import holding
from conceptset.search.tokens import FILLERS, words_of
from conceptset.search.trigrams import TrigramIndex, build_trigram_index
from conceptset.search.wording import MAX_WORDS, parted, rewordings
from conceptset.vocabulary.codes import find_code_prefix, split_code
from conceptset.vocabulary.concepts import QUALIFYING_DOMAINS, Vocabulary
from conceptset.vocabulary.patterns import match_codes

MAX_QUERY_LENGTH = 1_000

_BLOCK = 50_000
_FEW_TO_READ = 1_000
_COMPARED = 300
_LEXICAL_LIMIT = 100

# Added to the score of a match.
_STANDARD = 0.8
_VALID = 0.5
_TENFOLD_USE = 0.2
_REWORDED = -0.5
_QUALIFIER = -2.0


def build_search_index(vocabulary: Vocabulary, folder: Path) -> None:
    names = vocabulary.concepts["concept_name"]
    labels = pa.chunked_array([*names.chunks, *vocabulary.synonym_names.chunks])
    build_trigram_index(labels, folder / "labels")
    build_trigram_index(vocabulary.concepts["concept_code"], folder / "codes")
    rows = np.arange(len(vocabulary), dtype=np.int32)
    name_ranks = np.empty_like(rows)
    name_ranks[pc.sort_indices(pc.utf8_lower(names)).to_numpy()] = rows
    label_rows = np.concatenate([rows, np.repeat(rows, vocabulary.synonyms.degrees(rows))])
    save_arrays(folder, name_ranks=name_ranks, label_rows=label_rows)


class Search:
    def __init__(self, vocabulary: Vocabulary, folder: Path) -> None:
        self._vocabulary = vocabulary
        self._labels = LabelMatcher(vocabulary, folder)
        self._codes = TrigramIndex(folder / "codes")
        self._name_ranks: Ints = map_array(folder, "name_ranks")

    def ranked(
        self,
        text: str,
        usage: Ints | None = None,
        *,
        domains: Sequence[str] | None = None,
        standard_only: bool = False,
        code_prefixes: bool = False,
        limit: int = 20,
    ) -> Rows:
        """The best concepts for words, a code or an id. `usage` holds the records of every row.

        `code_prefixes` adds the codes that begin with the text, for a person to choose among.
        """
        text = _checked(text).strip()
        vocabulary = self._vocabulary

        def allowed(rows: Rows) -> Flags:
            fits = vocabulary.domains.among(rows, domains) if domains else np.ones(len(rows), bool)
            return fits & vocabulary.is_standard[rows] if standard_only else fits

        code, vocabulary_id = split_code(vocabulary, text)
        named = np.append(self._with_id(text), match_codes(vocabulary, [code], vocabulary_id)[0])
        named = named[allowed(named)]
        coded = find_code_prefix(vocabulary, code, vocabulary_id) if code_prefixes else named
        coded = coded[allowed(coded)]
        rows, scores = self._worded(text, allowed)
        if not len(rows) and not len(named) and not len(coded):
            words = [word for word in words_of(text) if word not in FILLERS]
            rows, scores = self._labels.matches(words, allowed, typos=True)
            if not len(rows) and len(words) <= MAX_WORDS:
                apart = [half for word in words for half in parted(word, self._labels.is_common)]
                rows, scores = self._labels.matches(apart, allowed)

        rows = np.concatenate([named, rows])
        scores = np.append(np.full(len(named), FULL_MATCH), scores)
        scores += _STANDARD * vocabulary.is_standard[rows] + _VALID * vocabulary.is_valid[rows]
        scores += _QUALIFIER * vocabulary.domains.among(rows, QUALIFYING_DOMAINS)
        if usage is not None:
            scores += _TENFOLD_USE * np.log10(1.0 + usage[rows])
        best = _best(rows, scores, max(limit, _COMPARED))
        if len(best) and scores.max() < SAME_WORDS:
            above = vocabulary.ancestors.of(best[0])
            above = above[vocabulary.is_standard[above] & allowed(above)]
            best = np.append(general_concept(vocabulary, text, best[:_COMPARED], above), best)
        return first_of_each(np.append(best, coded))[:limit]

    def containing(self, text: str) -> Rows:
        """WebAPI's search: `text` is part of the name or the code, or it is the id. By name."""
        vocabulary, text = self._vocabulary, _lowered(text)
        # The index is exact for one plain word, but for the accents that it drops.
        is_word = text.isascii() and text.isalnum()
        words = [text] if is_word else _words_of_part(text)
        found = [self._with_id(text)]
        for index, texts, column in (
            (self._labels.index, vocabulary.name_texts, "concept_name"),
            (self._codes, vocabulary.code_texts, "concept_code"),
        ):
            rows = _might_contain(index, [words])
            rows = rows[rows < len(vocabulary)]  # The others are synonyms.
            if len(rows):
                is_accented = among(self._accented, rows)
                plain, read = rows[~is_accented], vocabulary.concepts[column].take
                found.append(plain if is_word else holding(texts, plain, text))
                found.append(_containing(rows[is_accented], read, [text]))
        return self.by_name(joined(found))

    def lexical(self, text: str, allowed: Allowed) -> Rows:
        """WebAPI's IS_LEXICAL search: standard concepts with a label that holds every word."""
        words = _lowered(text).split()
        stems = [word[:6] if len(word) >= 8 else word for word in words]
        labels = _might_contain(self._labels.index, list(map(_words_of_part, stems)))
        rows = self._labels.rows[labels]
        labels = labels[self._vocabulary.is_standard[rows] & allowed(rows)]
        labels = _containing(labels, self._labels.texts, stems)
        rows = self.by_name(distinct(self._labels.rows[labels]))

        uncovered = np.empty(len(rows))
        for block in (slice(begin, begin + _BLOCK) for begin in range(0, len(rows), _BLOCK)):
            rest = names = pc.utf8_lower(
                self._vocabulary.concepts["concept_name"].take(rows[block])
            )
            for part in sorted({*words, *stems}, key=lambda part: (-len(part), part)):
                rest = pc.replace_substring(rest, part, "")
            uncovered[block] = _letters(rest) / np.maximum(_letters(names), 1)
        return rows[np.argsort(uncovered, kind="stable")[:_LEXICAL_LIMIT]]

    def by_name(self, rows: Rows) -> Rows:
        """The rows in order of name, whatever its letter case."""
        return np.sort(self._name_ranks[rows].astype(np.int64) << 32 | rows) & 0xFFFFFFFF

    @cached_property
    def _accented(self) -> Rows:
        """The concepts whose name or code is not all ASCII."""
        columns = (self._vocabulary.concepts[each] for each in ("concept_name", "concept_code"))
        return np.flatnonzero(~pc.and_(*map(pc.string_is_ascii, columns)).to_numpy())

    def _with_id(self, text: str) -> Rows:
        is_id = text.isascii() and text.isdigit() and len(text) < 19
        rows = self._vocabulary.rows([int(text)] if is_id else [])
        return rows[rows != ABSENT]

    def _worded(self, text: str, allowed: Allowed) -> tuple[Rows, Floats]:
        """The matches as typed and, unless a standard concept is called just so, as reworded."""
        rows, scores = self._labels.matches(words_of(text), allowed)
        if self._vocabulary.is_standard[rows[scores >= SAME_WORDS]].any():
            return rows, scores
        for words in rewordings(text, self._labels.is_common):
            other_rows, other_scores = self._labels.matches(words, allowed)
            rows, scores = np.append(rows, other_rows), np.append(scores, other_scores + _REWORDED)
        return rows, scores


def _checked(text: str) -> str:
    if len(text) > MAX_QUERY_LENGTH:
        raise LimitError(f"A search has at most {MAX_QUERY_LENGTH:,} characters. Shorten it.")
    return text.encode(errors="replace").decode()


def _lowered(text: str) -> str:
    text = _checked(text)
    # As the texts are lowered: Python's own rules differ for a few letters.
    return text.lower() if text.isascii() else pc.utf8_lower(pa.scalar(text, pa.string())).as_py()


def _best(rows: Rows, scores: Floats, limit: int) -> Rows:
    """The distinct rows of highest score. A row comes once for each of its matching labels."""
    high = highest(scores, 100 * limit)
    return first_of_each(rows[high][np.lexsort((rows[high], -scores[high]))])[:limit]


def _words_of_part(text: str) -> list[str]:
    """The first may be the end of a longer word. It is empty if the text begins with a mark."""
    words = words_of(text)
    return ["", *words] if words and text[0] in string.punctuation else words


def _might_contain(index: TrigramIndex, parts: list[list[str]]) -> Ints:
    """Texts among which are all that contain every part, ascending. A part is its words."""
    choices = [index.equal_to(word) for words in parts for word in words[1:-1]]
    choices += [index.starting_with(words[-1]) for words in parts if len(words) > 1]
    sizes = [index.texts.degrees(terms).sum() for terms in choices]
    for first, *others in sorted(filter(None, parts), key=lambda words: -len(words[0])):
        # One letter has no trigram, so it is the last resort.
        if not sizes or (len(first) > 1 and min(sizes) > _FEW_TO_READ):
            choices.append(index.ending_with(first) if others else index.containing(first))
            sizes.append(index.texts.degrees(choices[-1]).sum())
    if not choices:
        return np.arange(len(index.letters), dtype=np.int32)
    # Reading the few candidates costs less than merging the lists of a very common word.
    useful = [terms for terms, size in zip(choices, sizes, strict=True) if size <= 20 * min(sizes)]
    return index.holding_all(useful)


def _containing(candidates: Ints, read: Callable[[Ints], pa.Array], parts: list[str]) -> Ints:
    """The candidates whose text has every part. Few texts are in memory at once."""
    found = np.ones(len(candidates), bool)
    for begin in range(0, len(candidates), _BLOCK):
        texts = pc.utf8_lower(read(candidates[begin : begin + _BLOCK]))
        for part in parts:
            found[begin : begin + _BLOCK] &= np.asarray(pc.match_substring(texts, part))
    return candidates[found]


def _letters(texts: pa.ChunkedArray) -> Ints:
    return pc.utf8_length(texts).to_numpy() - pc.count_substring(texts, " ").to_numpy()
