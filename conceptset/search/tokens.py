"""The one tokenizer: a text's words, and the terms by which two texts are compared.

A term is a stem in American spelling, with synonyms made one. What a text denies is a term of its
own, so that "migraine without aura" is no match for "aura".
"""

import re
import threading
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files

import pyarrow as pa
import pyarrow.compute as pc
from Stemmer import Stemmer

Terms = frozenset[str]

#: Marks a denied term.
NOT = "!"
#: Words that carry no meaning in a name.
FILLERS = frozenset(
    "a an and any as at by due for from in is its nec nos of on or other s specified the to "  # noqa: SIM905
    "unspecified with".split()
)
_DENIALS = frozenset(("without", "excluding", "except", "not"))
#: A denial ends at these.
_PAUSES = frozenset((",", ";", ")", "]", "with"))
_TOKEN = re.compile(r"[^\W_]+|[,;)\]]")
_ACCENT = re.compile("[\u0300-\u036f]")
#: Ways to deny, and phrases that only sound like one.
_SAME_DENIAL = re.compile(r"\b(w/o|other than|but not|not including|excl)\b")
_NO_DENIAL = re.compile(r"\b(with or without|not (otherwise specified|elsewhere classified))\b")
#: The stemmer would take these for aid, malignancy, medication and test, as it
#: would hepatitis for hepatic.
_UNSTEMMED = frozenset(("aids", "malignant", "medical", "testes"))
_NUMBERED = frozenset(("type", "stage", "class", "grade", "schedule", "factor"))
_NUMBERED_TERM = re.compile(rf"{NOT}?({'|'.join(_NUMBERED)})\d")
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5"}

_EMPTY = FILLERS | _DENIALS | _PAUSES | {"", "non"}

_stemmers = threading.local()


def split_words(texts: pa.Array) -> pa.ListArray:
    """The words of each text, in small letters, without accents or punctuation."""
    folded = pc.utf8_lower(pc.utf8_normalize(texts, "NFKD"))
    bare = pc.replace_substring_regex(folded, r"[\x{300}-\x{36f}]", "")
    spaced = pc.replace_substring_regex(bare, r"[[:punct:]\x{2010}-\x{201f}]", " ")
    return pc.utf8_split_whitespace(pc.utf8_trim_whitespace(spaced))


def words_of(text: str) -> list[str]:
    return [word for word in split_words(pa.array([text], pa.string()))[0].as_py() if word]


def terms_of(*texts: str) -> list[Terms]:
    return [frozenset(spelled_terms(text)) for text in texts]


def spelled_terms(text: str) -> dict[str, str]:
    """The terms of a text, each with a word that spells it."""
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    text = _SAME_DENIAL.sub("without", _NO_DENIAL.sub(" ", text.lower()))
    return _terms(_TOKEN.findall(text))


def is_numbered(term: str) -> bool:
    """Whether it is a term such as "type2", which stands beside "type" and "2"."""
    return _NUMBERED_TERM.match(term) is not None


def american(word: str) -> str:
    word = re.sub(r"(?<=\w{3})our(?=s?$)", "or", re.sub(r"[ao]e(?=\w\w|as?$)", "e", word))
    return re.sub(r"(?<=\w{4})is(?=ations?$|ed$|ing$)", "iz", word)


@lru_cache(2**18)
def stem(word: str) -> str:
    word = american(word)
    if word.endswith("itis") or word in _UNSTEMMED:
        return word
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer("english")
    return str(_stemmers.english.stemWord(word))


@cache
def lexicon(name: str) -> list[list[str]]:
    """The lines of a .tsv file beside this one. They are model-labelled."""
    text = files(__package__).joinpath(f"{name}.tsv").read_text("utf-8")
    return [line.split("\t") for line in text.splitlines()]


@cache
def _synonyms() -> dict[str, list[tuple[list[str], dict[str, str]]]]:
    """By first stem: the stems of each phrase, longest first, and the terms that stand for it."""
    found: dict[str, list[tuple[list[str], dict[str, str]]]] = {}
    for line in lexicon("synonyms"):
        usual, *_ = forms = list(map(_TOKEN.findall, line))
        terms = {stem(word): word for word in usual if word not in FILLERS}
        for words in forms:
            found.setdefault(stem(words[0]), []).append((list(map(stem, words)), terms))
    return {first: sorted(each, key=lambda pair: -len(pair[0])) for first, each in found.items()}


def _terms(words: Sequence[str]) -> dict[str, str]:
    synonyms, terms = _synonyms(), {}
    is_denied, position, before = False, 0, ""
    while position < len(words):
        word, length = words[position], 1
        mark = NOT if is_denied or before == "non" else ""
        if word.startswith("non") and len(word) > len("nonxx"):
            word, mark = word[3:], NOT
        if word in _ROMAN and (before in _NUMBERED or word in ("ii", "iii")):
            word = _ROMAN[word]
        found = {(first := stem(word)): word}
        if before in _NUMBERED and word[0].isdigit():
            # Stage 1 of type 2 is neither type 1 nor stage 2.
            found[before + word] = f"{before} {word}"
        for stems, usual in synonyms.get(first, ()):
            if list(map(stem, words[position + 1 : position + len(stems)])) == stems[1:]:
                found, length = usual, len(stems)
                break
        if word in _DENIALS or word in _PAUSES:
            is_denied = word in _DENIALS
        elif length > 1 or _is_meaningful(word, before) or (mark and before == "non"):
            for term, spelling in found.items():
                terms[mark + term] = f"non {spelling}" if mark else spelling
        before, position = word, position + length
    return terms


def _is_meaningful(word: str, before: str) -> bool:
    if word in ("a", "s"):  # Hepatitis A and protein S, but not "of a" or "Crohn's".
        return before == "protein" if word == "s" else bool(before) and _is_meaningful(before, "")
    return word not in _EMPTY
