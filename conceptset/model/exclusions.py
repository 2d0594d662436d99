"""The concepts that a title rules out in so many words."""

from collections.abc import Sequence

import numpy as np

from conceptset.arrays import Flags, Rows, among, distinct
from conceptset.features.words import split_words, stem, stems_of
from conceptset.model.brief import Brief
from conceptset.model.title import Title
from conceptset.vocabulary.concepts import Vocabulary


def ruled_out_or_under(vocabulary: Vocabulary, brief: Brief, rows: Rows) -> Flags:
    """Gestational diabetes does not say "pregnancy", but one of its ancestors does."""
    if not brief.title.ruled_out:
        return np.zeros(len(rows), bool)
    owners, above = vocabulary.ancestors.pairs(rows)
    # What is true of a seed cannot be what the title means to leave out.
    suspects = np.setdiff1d(above, vocabulary.ancestors.union(brief.seeds))
    barred = suspects[ruled_out(vocabulary, brief.title, brief.seed_names, suspects)]
    return np.bincount(owners, among(barred, above), len(rows)) > 0


def ruled_out(vocabulary: Vocabulary, title: Title, seed_names: Sequence[str], rows: Rows) -> Flags:
    """Whose name has all the words of a ruled-out phrase. It reads the names themselves, so it
    reaches drug products and concepts too deep to score."""
    found = np.zeros(len(rows), bool)
    owners, spellings = split_words(vocabulary.concepts["concept_name"].chunk(0).take(rows))
    encoded = spellings.dictionary_encode()
    stems, codes = (
        np.array([stem(word) for word in encoded.dictionary.to_pylist()], str),
        encoded.indices.to_numpy(),
    )
    # "Migraine excluding abdominal migraine" does not rule migraine out.
    wanted = stems_of(*title.parts, *seed_names)
    for phrase in title.ruled_out:
        if needed := stems_of(phrase) - wanted:
            holders = [distinct(owners[(stems == word)[codes]]) for word in needed]
            found |= np.bincount(np.concatenate(holders), minlength=len(rows)) == len(needed)
    return found
