"""How well names and synonyms match some words."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptset.arrays import Flags, Floats, Ints, Rows, map_array
from conceptset.search.tokens import split_words
from conceptset.search.trigrams import TrigramIndex
from conceptset.search.wording import meanings
from conceptset.vocabulary.concepts import Vocabulary

Allowed = Callable[[Rows], Flags]

_READ_LABELS = 2_000
_COMMON_LABELS = 10

# What a match is worth. Each of the first two outweighs all that follow them.
_EXACT = 10.0
SAME_WORDS = 10.0
_ALL_LETTERS = 2.0
_WHOLE_WORDS = 0.8
_OWN_NAME = 0.5
_PHRASE = 0.4
_OPENING = 0.2
FULL_MATCH = _EXACT + SAME_WORDS + _ALL_LETTERS + _PHRASE + _WHOLE_WORDS + _OPENING


class LabelMatcher:
    """A label is a name or a synonym. Names come first, so the label of a name is its row."""

    def __init__(self, vocabulary: Vocabulary, folder: Path) -> None:
        self._vocabulary = vocabulary
        self.index = TrigramIndex(folder / "labels")
        #: The concept of each label.
        self.rows: Rows = map_array(folder, "label_rows")

    def matches(
        self, words: list[str], allowed: Allowed, *, typos: bool = False
    ) -> tuple[Rows, Floats]:
        """For each label that has all the words: its row, and how well it matches."""
        index, unique = self.index, list(dict.fromkeys(words))
        readings = [self._readings(word, typos) for word in unique]
        labels = index.holding_all(readings) if words else np.empty(0, np.int64)
        labels = labels[allowed(self.rows[labels])]
        if not len(labels):
            return labels, np.empty(0)

        whole = sum(index.holds(index.equal_to(word), labels) for word in unique)
        asked, letters = sum(map(len, words)), index.letters[labels]
        scores = _ALL_LETTERS * np.minimum(asked / letters, letters / asked)
        scores += _WHOLE_WORDS / len(unique) * whole + _OWN_NAME * (labels < len(self._vocabulary))
        # "Hip fracture" has the same words as "fracture of hip".
        with_of = index.holds(index.equal_to("of"), labels) & ("of" not in words)
        scores += SAME_WORDS * ((letters == asked + 2 * with_of) & (whole == len(unique)))

        # The index does not know the order of words, so the leading labels are read.
        phrase = " ".join(words)
        leading = highest(scores, _READ_LABELS)
        texts = pc.binary_join(split_words(self.texts(labels[leading])), " ")
        scores[leading] += _PHRASE * np.asarray(pc.match_substring(texts, phrase))
        scores[leading] += _OPENING * np.asarray(pc.starts_with(texts, phrase))
        scores[leading] += _EXACT * np.asarray(pc.equal(texts, phrase))
        return self.rows[labels], scores

    def is_common(self, word: str) -> bool:
        return self.index.texts.degrees(self.index.equal_to(word)).sum() >= _COMMON_LABELS

    def texts(self, labels: Ints) -> pa.Array:
        """The texts of labels in ascending order."""
        vocabulary = self._vocabulary
        names, synonyms = np.split(labels, [np.searchsorted(labels, len(vocabulary))])
        return pa.concat_arrays(
            [
                vocabulary.concepts["concept_name"].take(names).combine_chunks(),
                vocabulary.synonym_names.take(synonyms - len(vocabulary)).combine_chunks(),
            ]
        )

    def _readings(self, word: str, typos: bool) -> Ints:
        """The terms that a typed word may stand for. Numbers and initials mean only themselves."""
        if len(word) == 1 or word.isdigit():
            return self.index.equal_to(word)
        terms = self.index.starting_with(word)
        if typos and len(word) >= 4 and word.isalpha() and not meanings(word):
            return np.append(terms, self.index.resembling(word, 1 if len(word) < 9 else 2))
        return terms


def highest(scores: Floats, count: int) -> Ints:
    """The positions of so many of the highest scores, ascending."""
    if len(scores) <= count:
        return np.arange(len(scores))
    return np.sort(np.argpartition(scores, -count)[-count:])
