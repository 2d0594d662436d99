"""Other ways to say what was typed: abbreviations in full, and a terminology's words for ours."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations, islice, pairwise, product

from conceptset.search.tokens import american, lexicon, words_of

MAX_REWORDINGS = 12
MAX_WORDS = 6


def rewordings(text: str, is_common: Callable[[str], bool]) -> Iterator[list[str]]:
    """The words of each, fewest changes first. `is_common` tells a word that many names have."""
    words = words_of(text)
    if not 0 < len(words) <= MAX_WORDS:
        return iter(())
    capitals = set(words_of(" ".join(re.findall(r"\S*[A-Z]\S*[A-Z]\S*", text))))
    # In small letters, "cold" and "arm" are only themselves.
    others = [_others(word, word in capitals or not is_common(word)) for word in words]
    found = (
        " ".join(dict(zip(places, choice, strict=True)).get(n, w) for n, w in enumerate(words))
        for changes in range(1, len(words) + 1)
        for places in combinations(range(len(words)), changes)
        for choice in product(*(others[place] for place in places))
    )
    joined = meanings("".join(words)) if words[1:] and " " not in text else []  # a-fib
    closed = (  # post-partum
        " ".join([*words[:n], one + other, *words[n + 2 :]])
        for n, (one, other) in enumerate(pairwise(words))
        if is_common(one + other)
    )
    return map(words_of, [*joined, *closed, *islice(found, MAX_REWORDINGS)])


def parted(word: str, is_common: Callable[[str], bool]) -> list[str]:
    """As the two common words that were run together in it, if there are such."""
    halves = ([word[:n], word[n:]] for n in range(3, min(len(word), 40) - 2))
    return next((each for each in halves if all(map(is_common, each))), [word])


def meanings(abbreviation: str) -> list[str]:
    """What a word in small letters may stand for, the usual meaning first."""
    known = _abbreviations()
    if abbreviation in known:
        return known[abbreviation]
    if re.fullmatch(r"[a-z]+\d", abbreviation):  # CKD3
        return [f"{each} {abbreviation[-1]}" for each in known.get(abbreviation[:-1], ())]
    return []


def _others(word: str, may_abbreviate: bool) -> list[str]:
    plain = _singular(american(word))
    found = [plain, *(meanings(word) if may_abbreviate else ())]
    found += [other for each in found for other in _synonyms().get(each, ())]
    return [each for each in dict.fromkeys(found) if each != word]


def _singular(word: str) -> str:
    return re.sub(r"(?<=\w{3}[^isu])s$", "", re.sub(r"(?<=\w{3})ies$", "y", word))


@cache
def _synonyms() -> dict[str, list[str]]:
    return {form: forms for forms in lexicon("synonyms") for form in forms}


@cache
def _abbreviations() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for abbreviation, *spelled in lexicon("abbreviations"):
        found.setdefault(re.sub(r"\W", "", abbreviation.lower()), []).extend(spelled)
    return {key: spelled for key, spelled in found.items() if len(key) > 1}
