"""Finds concepts by their words: best first for people, or exactly as WebAPI would."""

from collections.abc import Callable, Sequence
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
    map_array,
    save_arrays,
)
from conceptset.errors import LimitError
from conceptset.vocabulary.codes import find_code_prefix, split_code
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.general import general_concept
from conceptset.vocabulary.patterns import match_codes
from conceptset.vocabulary.words import WordIndex, build_word_index, split_words, words_of

MAX_QUERY_LENGTH = 1_000

_BLOCK = 50_000
_COMPARED = 300
_LEXICAL_LIMIT = 100
_READ_LABELS = 2_000
_FILLERS = frozenset(("a", "an", "and", "in", "of", "s", "the", "to"))

# What a match is worth. Each of the first two outweighs all that follow them.
_EXACT = 10.0
_SAME_WORDS = 10.0
_ALL_LETTERS = 2.0
_STANDARD = 0.8
_WHOLE_WORDS = 0.8
_VALID = 0.5
_OWN_NAME = 0.5
_PHRASE = 0.4
_OPENING = 0.2
_TENFOLD_USE = 0.2
_FULL_MATCH = _EXACT + _SAME_WORDS + _ALL_LETTERS + _PHRASE + _WHOLE_WORDS + _OPENING


def build_search_index(vocabulary: Vocabulary, folder: Path) -> None:
    names = vocabulary.concepts["concept_name"]
    labels = pa.chunked_array([*names.chunks, *vocabulary.synonym_names.chunks])
    build_word_index(labels, folder / "labels")
    build_word_index(vocabulary.concepts["concept_code"], folder / "codes")
    rows = np.arange(len(vocabulary), dtype=np.int32)
    name_ranks = np.empty_like(rows)
    name_ranks[pc.sort_indices(pc.utf8_lower(names)).to_numpy()] = rows
    label_rows = np.concatenate([rows, np.repeat(rows, vocabulary.synonyms.degrees(rows))])
    save_arrays(folder, name_ranks=name_ranks, label_rows=label_rows)


class Search:
    """A label is a name or a synonym. Names come first, so the label of a name is its row."""

    def __init__(self, vocabulary: Vocabulary, folder: Path) -> None:
        self._vocabulary = vocabulary
        self._labels = WordIndex(folder / "labels")
        self._codes = WordIndex(folder / "codes")
        self._name_ranks: Ints = map_array(folder, "name_ranks")
        self._label_rows: Rows = map_array(folder, "label_rows")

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
        vocabulary, words = self._vocabulary, words_of(text)

        def allowed(rows: Rows) -> Flags:
            fits = vocabulary.domains.among(rows, domains) if domains else np.ones(len(rows), bool)
            return fits & vocabulary.is_standard[rows] if standard_only else fits

        code, vocabulary_id = split_code(vocabulary, text)
        named = np.append(self._with_id(text), match_codes(vocabulary, [code], vocabulary_id)[0])
        named = named[allowed(named)]
        coded = find_code_prefix(vocabulary, code, vocabulary_id) if code_prefixes else named
        coded = coded[allowed(coded)]
        rows, scores = self._matches(words, allowed, forgiving=False)
        if not len(rows) and not len(named) and not len(coded):
            words = [word for word in words if word not in _FILLERS]
            rows, scores = self._matches(words, allowed, forgiving=True)

        rows = np.concatenate([named, rows])
        scores = np.append(np.full(len(named), _FULL_MATCH), scores)
        scores += _STANDARD * vocabulary.is_standard[rows] + _VALID * vocabulary.is_valid[rows]
        if usage is not None:
            scores += _TENFOLD_USE * np.log10(1.0 + usage[rows])
        best = _best(rows, scores, max(limit, _COMPARED))
        if len(best) and scores.max() < _SAME_WORDS:
            above = vocabulary.ancestors.of(best[0])
            above = above[vocabulary.is_standard[above] & allowed(above)]
            best = np.append(general_concept(vocabulary, text, best[:_COMPARED], above), best)
        return _first_of_each(np.append(best, coded))[:limit]

    def containing(self, text: str) -> Rows:
        """WebAPI's search: `text` is part of the name or the code, or it is the id. By name."""
        text = _lowered(text)
        names, codes = (self._vocabulary.concepts[c] for c in ("concept_name", "concept_code"))
        labels = _might_contain(self._labels, [text])
        found = (
            self._with_id(text),
            _containing(labels[labels < len(names)], names.take, [text]),
            _containing(_might_contain(self._codes, [text]), codes.take, [text]),
        )
        return self.by_name(distinct(np.concatenate(found)))

    def lexical(self, text: str, allowed: Callable[[Rows], Flags]) -> Rows:
        """WebAPI's IS_LEXICAL search: standard concepts with a label that holds every word."""
        words = _lowered(text).split()
        stems = [word[:6] if len(word) >= 8 else word for word in words]
        labels = _might_contain(self._labels, stems)
        rows = self._label_rows[labels]
        labels = labels[self._vocabulary.is_standard[rows] & allowed(rows)]
        rows = self.by_name(distinct(self._label_rows[_containing(labels, self._texts, stems)]))

        names = pc.utf8_lower(self._vocabulary.concepts["concept_name"].take(rows))
        rest = names
        for part in sorted({*words, *stems}, key=lambda part: (-len(part), part)):
            rest = pc.replace_substring(rest, part, "")
        uncovered = _letters(rest) / np.maximum(_letters(names), 1)
        return rows[np.argsort(uncovered, kind="stable")[:_LEXICAL_LIMIT]]

    def by_name(self, rows: Rows) -> Rows:
        """The rows in order of name, whatever its letter case."""
        return np.sort(self._name_ranks[rows].astype(np.int64) << 32 | rows) & 0xFFFFFFFF

    def _with_id(self, text: str) -> Rows:
        is_id = text.isascii() and text.isdigit() and len(text) < 19
        rows = self._vocabulary.rows([int(text)] if is_id else [])
        return rows[rows != ABSENT]

    def _matches(
        self, words: list[str], allowed: Callable[[Rows], Flags], *, forgiving: bool
    ) -> tuple[Rows, Floats]:
        """For each label that has all the words: its row, and how well it matches."""
        index, unique = self._labels, list(dict.fromkeys(words))
        if not words:
            return np.empty(0, np.int64), np.empty(0)
        labels = _holding_all(index, [self._readings(word, forgiving) for word in unique])
        labels = labels[allowed(self._label_rows[labels])]

        whole = sum(_holds(index, index.equal_to(word), labels) for word in unique)
        asked, letters = sum(map(len, words)), index.letters[labels]
        scores = _ALL_LETTERS * np.minimum(asked / letters, letters / asked)
        scores += _WHOLE_WORDS / len(unique) * whole + _OWN_NAME * (labels < len(self._vocabulary))
        scores += _SAME_WORDS * ((letters == asked) & (whole == len(unique)))

        # The index does not know the order of words, so the leading labels are read.
        phrase = " ".join(words)
        leading = _highest(scores, _READ_LABELS)
        texts = pc.binary_join(split_words(self._texts(labels[leading])), " ")
        scores[leading] += _PHRASE * np.asarray(pc.match_substring(texts, phrase))
        scores[leading] += _OPENING * np.asarray(pc.starts_with(texts, phrase))
        scores[leading] += _EXACT * np.asarray(pc.equal(texts, phrase))
        return self._label_rows[labels], scores

    def _readings(self, word: str, forgiving: bool) -> Ints:
        """The terms that a typed word may stand for. Numbers and initials mean only themselves."""
        if len(word) == 1 or word.isdigit():
            return self._labels.equal_to(word)
        terms = self._labels.starting_with(word)
        if forgiving and len(word) >= 4 and word.isalpha():
            return np.append(terms, self._labels.resembling(word, 1 if len(word) < 8 else 2))
        return terms

    def _texts(self, labels: Ints) -> pa.Array:
        """The texts of labels in ascending order."""
        vocabulary = self._vocabulary
        names, synonyms = np.split(labels, [np.searchsorted(labels, len(vocabulary))])
        return pa.concat_arrays(
            [
                vocabulary.concepts["concept_name"].take(names).combine_chunks(),
                vocabulary.synonym_names.take(synonyms - len(vocabulary)).combine_chunks(),
            ]
        )


def _checked(text: str) -> str:
    if len(text) > MAX_QUERY_LENGTH:
        raise LimitError(f"A search has at most {MAX_QUERY_LENGTH:,} characters. Shorten it.")
    return text.encode(errors="replace").decode()


def _lowered(text: str) -> str:
    # As the texts are lowered: Python's own rules differ for a few letters.
    return pc.utf8_lower(pa.scalar(_checked(text), pa.string())).as_py()


def _best(rows: Rows, scores: Floats, limit: int) -> Rows:
    """The distinct rows of highest score. A row comes once for each of its matching labels."""
    high = _highest(scores, 100 * limit)
    return _first_of_each(rows[high][np.lexsort((rows[high], -scores[high]))])[:limit]


def _first_of_each(rows: Rows) -> Rows:
    return rows[np.sort(np.unique(rows, return_index=True)[1])]


def _highest(scores: Floats, count: int) -> Ints:
    """The positions of so many of the highest scores, ascending."""
    if len(scores) <= count:
        return np.arange(len(scores))
    return np.sort(np.argpartition(scores, -count)[-count:])


def _might_contain(index: WordIndex, parts: list[str]) -> Ints:
    """Texts among which are all that contain every part, ascending."""
    firsts, choices = [], []
    for words in filter(None, map(words_of, parts)):
        # Only the first word of a part can begin in the middle of a word of the text.
        firsts.append(words[0])
        choices += [index.equal_to(word) for word in words[1:-1]]
        choices += [index.starting_with(word) for word in words[1:][-1:]]
    # One or two letters have no trigram, so they are the last resort.
    choices += [index.containing(word) for word in firsts if len(word) >= 3]
    choices = choices or [index.containing(word) for word in firsts[:1]]
    if not choices:
        return np.arange(len(index.letters), dtype=np.int32)
    sizes = [index.texts.degrees(terms).sum() for terms in choices]
    # Reading the few candidates costs less than merging the lists of a very common word.
    useful = [terms for terms, size in zip(choices, sizes, strict=True) if size <= 20 * min(sizes)]
    return _holding_all(index, useful)


def _holding_all(index: WordIndex, choices: list[Ints]) -> Ints:
    """The texts that hold one term of each choice, ascending."""
    rarest, *others = sorted(choices, key=lambda terms: index.texts.degrees(terms).sum())
    texts = index.texts.union(rarest)
    for terms in others:
        texts = texts[_holds(index, terms, texts)] if len(texts) else texts
    return texts


def _holds(index: WordIndex, terms: Ints, texts: Ints) -> Flags:
    return among(index.texts.union(terms), texts)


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
