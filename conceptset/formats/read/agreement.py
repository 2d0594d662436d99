"""Whether the names that a file gives its concepts are like the vocabulary's own."""

import re
from collections.abc import Sequence

import numpy as np

from conceptset.search.tokens import FILLERS, NOT, spelled_terms
from conceptset.search.wording import meanings
from conceptset.vocabulary.concepts import Vocabulary

#: Two unrelated names often share one of these.
_COMMON = FILLERS | frozenset(
    "acute chronic disease diseases disorder disorders syndrome left right open closed "  # noqa: SIM905
    "without not type mention site part one two more elsewhere classified".split()
)
_WORD = re.compile(r"[^\W_]+")
_MAX_LETTERS = 300
_MAX_SYNONYMS = 20


def agreement(
    vocabulary: Vocabulary, names: Sequence[str], rows: Sequence[int]
) -> list[bool | None]:
    """For each name, whether it may be its row's. None where that cannot be told."""
    names = [name[:_MAX_LETTERS] for name in names]
    return [
        True
        if name and (name == own or _starts(name) & _starts(own))
        else _on_a_closer_look(vocabulary, name, own, row)
        for name, own, row in zip(names, vocabulary.names(np.array(rows, int)), rows, strict=True)
    ]


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _starts(text: str) -> set[str]:
    return {word[:5] for word in _words(text) if len(word) > 2 and word not in _COMMON}


def _terms(text: str) -> set[str]:
    terms = spelled_terms(text).items()
    return {term.lstrip(NOT) for term, word in terms if len(word) > 2 and word not in _COMMON}


def _on_a_closer_look(vocabulary: Vocabulary, name: str, own: str, row: int) -> bool | None:
    """By synonyms, by what the code maps to, and by abbreviations."""
    # Another code page costs a name its accented letters, and so perhaps its only telling word.
    if not own or "\ufffd" in name or not any(map(str.isalpha, name)):
        return None
    synonyms = vocabulary.synonym_names.take(vocabulary.synonyms.of(row)[:_MAX_SYNONYMS])
    labels = " ; ".join([own, *synonyms.to_pylist(), *vocabulary.names(vocabulary.maps_to.of(row))])
    words = [word for word in _words(name) if word not in _COMMON]
    in_full = " ; ".join([name, *(each for word in words for each in meanings(word))])
    if _starts(in_full) & _starts(labels) or _terms(in_full) & _terms(labels):
        return True
    theirs = [word for word in _words(labels) if word not in _COMMON]
    initials = "".join(word[0] for word in _words(own) if word not in FILLERS)
    if any(word in initials for word in words if len(word) > 1):
        return True
    if any(_abbreviates(word, other) for word in words for other in theirs):
        return True
    # "Other" or "Unspecified site" continues the name of the code above.
    return False if words else None


def _abbreviates(short: str, word: str) -> bool:
    """As "hrt" does "heart"."""
    letters = iter(word)
    return len(short) > 2 and short[0] == word[0] and all(letter in letters for letter in short)
