"""From a piece of text to a phrase: in plain words, and with the concepts closest to it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from conceptset.arrays import Ints, Rows
from conceptset.reading.extents import telling
from conceptset.reading.reading import Phrase
from conceptset.reading.sources import Sources
from conceptset.reading.title import completions, is_adjective, shortenings, unframed
from conceptset.search.tokens import NOT, Terms, terms_of
from conceptset.search.wording import meanings

NEAREST = 300
#: A shorter word is too like other words to be respelled.
LEAST_RESPELLED = 5
#: Abbreviations that are English words too, and so are spelled out only where they stand alone.
_ALSO_WORDS = frozenset("add age all as cart et fit gas hit map mg net pad ten us".split())  # noqa: SIM905
_WORD = re.compile(r"[^\W_]+(?:-(?=\w{1,3}\b)[^\W_]+)?")


class Phraser:
    def __init__(self, sources: Sources) -> None:
        self._sources, self._index = sources, sources.names.terms

    def phrases(self, texts: Sequence[str], others: Sequence[str] = ()) -> list[Phrase]:
        """The `others` are further ways to read the first text."""
        plain = [self.plain(unframed(text)) for text in texts]
        meaning, found = self._sources.names.meaning, []
        for number, (text, spelled) in enumerate(zip(texts, plain, strict=True)):
            typed = [text, unframed(text), *(() if number else others)]
            first, *rest = terms_of(spelled, *typed, *map(self.plain, typed[2:]))
            wordings = dict.fromkeys([self._respelled(first), *filter(None, rest)])
            ids = self._index.ids(next(iter(wordings)))
            shorter = terms_of(*(self.plain(unframed(each)) for each in shortenings(text)))
            shorter.append(frozenset(term for term in first if term[0] != NOT))
            looser = dict.fromkeys(each for each in shorter if each and each not in wordings)
            encode = partial(meaning.of_text, spelled.lower()) if meaning else None
            found.append(Phrase(text, tuple(wordings), ids, encode, tuple(looser)))
        return found

    def of_concepts(self, rows: Rows) -> list[Phrase]:
        """Their names, which were read when the vocabulary was indexed."""
        vocabulary, meaning, found = self._sources.vocabulary, self._sources.names.meaning, []
        names = vocabulary.names(rows)
        for row, name, terms in zip(rows, names, terms_of(*names), strict=True):
            encode = partial(meaning.of_concept, row, name) if meaning else None
            found.append(Phrase(name, (terms,), self._index.ids(terms), encode))
        return found

    def searched(self, phrase: Phrase, domains: Ints) -> Phrase:
        vocabulary, meaning = self._sources.vocabulary, self._sources.names.meaning
        rows = self._index.search(phrase.ids, 2 * NEAREST)
        phrase = replace(phrase, by_terms=rows[np.isin(vocabulary.domains.codes[rows], domains)])
        if meaning is None or phrase.vector is None:
            return phrase
        return replace(phrase, by_meaning=meaning.nearest(phrase.vector, domains, NEAREST))

    def plain(self, text: str) -> str:
        """With abbreviations in full, and ingredients in place of brands. Case plays no part."""
        if text.lower() in _ALSO_WORDS:
            return meanings(text.lower())[0]
        return _WORD.sub(lambda word: self._plain_word(word[0].lower()), text)

    def completed(self, listed: tuple[str, ...]) -> list[str]:
        """Each piece of a list, with the words that it shares with the others."""
        return [self._completed(listed, position) for position in range(len(listed))]

    def _plain_word(self, word: str) -> str:
        sources, key = self._sources, word.replace("-", "")
        if "-" in word and not meanings(key):
            return "-".join(map(self._plain_word, word.split("-")))
        [terms] = terms_of(word)
        if not terms or key in _ALSO_WORDS or all(map(self._is_common, terms)):
            return word
        is_plural = key[-1] == "s" and len(key) > 3 and key[:-1] not in _ALSO_WORDS
        if spelled := meanings(key) or (meanings(key[:-1]) if is_plural else []):
            return spelled[0]
        if not any(map(self._index.is_searchable, terms)):
            ingredients = sources.names.drugs.brand_ingredients(word)
            return " + ".join(sources.vocabulary.names(ingredients)) or word
        return word

    def _is_common(self, term: str) -> bool:
        return len(self._index.holding(frozenset([term]))) >= 10

    def _respelled(self, terms: Terms) -> Terms:
        catalogue = self._sources.catalogue

        def respelled(term: str) -> str:
            is_known = catalogue.knows(term) or term in self._index.id_of
            if is_known or len(term) < LEAST_RESPELLED or not term.isalpha() or NOT in term:
                return term
            return catalogue.sets.terms.respelled(term) or self._index.respelled(term) or term

        return frozenset(map(respelled, terms))

    def _completed(self, listed: tuple[str, ...], position: int) -> str:
        own, sources = listed[position], self._sources
        options = dict(completions(listed, position))
        if not options:
            return own
        alone, *wordings = terms_of(*map(self.plain, [own, *options]))
        others = terms_of(*(self.plain(piece) for piece in listed))
        stands_alone = sources.is_name(alone) and not is_adjective(own)
        # Completing a piece must give something new, and not another piece again.
        new = [
            (text, terms, is_after)
            for (text, is_after), terms in zip(options.items(), wordings, strict=True)
            if terms not in others and telling(terms) != telling(alone)
        ]
        for text, terms, is_after in new:
            # A name in itself shares only what describes it: "diabetic retinopathy or neuropathy".
            head = text.removesuffix(own).strip()
            is_described = is_after and (
                is_adjective(head) or head.lower().endswith((" of", " the"))
            )
            if (is_described or not stands_alone) and sources.is_name(terms):
                return text
        return own
