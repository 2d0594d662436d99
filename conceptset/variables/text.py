"""Breaks the terse wording of data dictionaries into words and phrases."""

import re
from functools import cache
from unicodedata import normalize

_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_DOTTED_LETTER = re.compile(r"\b(\w)\.(?=\w\b)")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_PHRASE_BREAK = re.compile(r"[\[\]]|: | - |[?.] ")


@cache
def stop_words() -> frozenset[str]:
    # Here and in this package's other modules, scikit-learn is imported on first use: at the top,
    # it would double the time that a server takes to start.
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return ENGLISH_STOP_WORDS


def words(text: str) -> list[str]:
    """In lower case: "H.D.L. SampleYear2" gives hdl, sample, year and 2."""
    undotted = _DOTTED_LETTER.sub(r"\1", normalize("NFKC", text))
    return _WORD.findall(_CAMEL_CASE.sub(" ", undotted).lower())


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word.isalpha() and word not in stop_words()]


def phrases(text: str) -> list[str]:
    """The parts of "[Section]. Question? [Form]", each as its words."""
    return [" ".join(found) for part in _PHRASE_BREAK.split(text) if (found := words(part))]


def acronyms(description: str, name: str) -> list[str]:
    """Short words, and the initials of runs of words: "WBC" meets "white blood cells"."""
    content = content_words(description)
    initials = "".join(word[0] for word in content if len(word) > 2)
    return [word for word in content + content_words(name) if 2 <= len(word) <= 4] + [
        initials[start : start + length]
        for length in (2, 3, 4)
        for start in range(len(initials) - length + 1)
    ]
