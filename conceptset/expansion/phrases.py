"""The concept that some words mean, where no concept has just that name."""

import numpy as np

from conceptset.arrays import Flags, Ints, Rows
from conceptset.features.words import WordIndex
from conceptset.store.snapshot import Snapshot

NEAREST = 40
#: Under this cosine a name is no paraphrase.
PARAPHRASE = 0.75
#: Added to the cosine: for having the words themselves, and for each tenfold of records and of
#: descendants. People who type few words mean the general concept.
SAME_WORDS, TENFOLD_USE, TENFOLD_BRANCH = 0.05, 0.01, 0.06
LARGEST_BRANCH = 300


def paraphrases(snapshot: Snapshot, text: str, hits: Rows) -> Rows:
    """Standard concepts whose names mean the text, best first; none without an encoder.

    `hits` are what a search for its words found: "Familial cancer of breast" has those of "breast
    cancer", but "Malignant tumor of breast" is what they mean.
    """
    vocabulary, words, meaning = snapshot.vocabulary, snapshot.names.words, snapshot.names.meaning
    if meaning is None:
        return np.empty(0, int)
    [vector] = meaning.encode([text.lower()])
    domains = np.arange(len(vocabulary.domains.names))
    if len(hits):
        domains = np.unique(vocabulary.domains.codes[hits])
    rows = np.union1d(hits, meaning.nearest(vector, domains, NEAREST))
    cosines, is_hit = meaning.vectors(rows) @ vector, np.isin(rows, hits)
    sizes = np.minimum(vocabulary.descendants.degrees(rows), LARGEST_BRANCH)
    scores = cosines + SAME_WORDS * is_hit + TENFOLD_BRANCH * np.log10(sizes)
    scores += TENFOLD_USE * np.log10(1.0 + snapshot.counts.descendant_records[rows])
    is_opposite, says_less = _against(words, rows, *words.words_of_texts([text]))
    fits = (cosines >= PARAPHRASE) & (is_hit | ~(is_opposite | (says_less & is_hit.any())))
    return rows[fits][np.argsort(-scores[fits], kind="stable")]


def is_known_as(words: WordIndex, row: int, text: str) -> bool:
    """Whether a name, synonym or source name of the concept has just the text's words."""
    [asked] = words.words_of_texts([text])
    return any(np.array_equal(words.text_words.of(own), asked) for own in words.texts.of(row))


def _against(words: WordIndex, rows: Rows, asked: Ints) -> tuple[Flags, Flags]:
    """Which names swap an asked word for its opposite, and which merely drop one.

    To the encoder, low blood pressure is much like high, and an ulcer like a stomach ulcer.
    """
    owners, own = words.name_words(rows)
    has, is_other = np.zeros((len(rows), len(asked)), bool), ~np.isin(own, asked)
    np.logical_or.at(has, owners, own[:, None] == asked)
    swaps = ((words.contrast(own, asked) > 0) & ~has[owners]).any(axis=1) & is_other
    adds_nothing = np.bincount(owners, is_other, len(rows)) == 0
    return np.bincount(owners, swaps, len(rows)) > 0, adds_nothing & ~has.all(axis=1)
