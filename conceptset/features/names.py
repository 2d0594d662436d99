"""What names and source codes say about concepts. It depends on the vocabulary alone."""

from pathlib import Path

import numpy as np

from conceptset.arrays import Rows
from conceptset.features.categories import Categories, build_categories
from conceptset.features.meaning import MeaningIndex, build_meaning_index
from conceptset.features.words import WordIndex, build_word_index
from conceptset.vocabulary.concepts import Vocabulary


class NameIndex:
    def __init__(self, folder: Path) -> None:
        self.words = WordIndex(folder)
        self.categories = Categories(folder)
        self.meaning = MeaningIndex(folder / "meaning") if (folder / "meaning").is_dir() else None


def build_name_index(
    vocabulary: Vocabulary,
    encoder_folder: Path | None,
    folder: Path,
    earlier: tuple[Vocabulary, NameIndex] | None = None,
) -> None:
    """Names that an `earlier` snapshot has are not encoded again, which is most of the work."""
    rows = described_rows(vocabulary)
    words = build_word_index(vocabulary, rows, folder)
    build_categories(vocabulary, folder)
    if encoder_folder is not None:
        encoded = None
        if earlier and (meaning := earlier[1].meaning):
            encoded = meaning.encoded_names(earlier[0])
        build_meaning_index(vocabulary, rows, words, encoder_folder, folder / "meaning", encoded)


def described_rows(vocabulary: Vocabulary) -> Rows:
    """The concepts whose names are worth indexing.

    Drug products are left out: they are most of the vocabulary, their names say only what their
    ingredients' do, and they enter a set with their ingredient.
    """
    rows = np.flatnonzero(vocabulary.is_standard & vocabulary.is_valid)
    is_product = vocabulary.domains.among(rows, ["Drug"])
    is_product &= ~vocabulary.classes.among(rows, ["Ingredient"])
    return rows[~is_product]
