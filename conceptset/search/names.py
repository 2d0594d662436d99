"""What names and source codes say about concepts. It depends on the vocabulary alone."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptset.arrays import Flags, Ints, Rows, among, map_array, save_arrays
from conceptset.search.contrasts import Contrasts, build_contrasts
from conceptset.search.meaning import Encoded, MeaningIndex, build_meaning_index
from conceptset.search.terms import TermIndex, build_term_index
from conceptset.vocabulary.categories import Categories, build_categories
from conceptset.vocabulary.concepts import QUALIFYING_DOMAINS, Vocabulary
from conceptset.vocabulary.drugs import Drugs, build_drugs, is_product
from conceptset.vocabulary.lab_tests import LabTests, build_lab_tests
from conceptset.vocabulary.relations import needs_value

#: English synonyms, and source names, that are kept for one concept.
MAX_ALIASES = 6
#: The kinds of a concept's labels.
NAME, SYNONYM, SOURCE_NAME = range(3)


class NameIndex:
    def __init__(self, vocabulary: Vocabulary, folder: Path) -> None:
        self.terms = TermIndex(folder)
        self.label_kinds: Ints = map_array(folder, "label_kinds")
        #: Whether a concept's name joins two things, with "and" or "or".
        self.is_list: Flags = map_array(folder, "is_list")
        self.contrasts = Contrasts(folder)
        self.categories = Categories(folder)
        self.drugs = Drugs(vocabulary, folder / "drugs")
        self.lab_tests = LabTests(folder / "lab_tests")
        self.meaning = MeaningIndex(folder / "meaning") if (folder / "meaning").is_dir() else None


def build_name_index(
    vocabulary: Vocabulary, encoder: Path | None, folder: Path, earlier: Encoded | None = None
) -> None:
    """Names that were encoded `earlier` are not encoded again, which is most of the work."""
    rows = described_rows(vocabulary)
    owners, kinds, labels = _labels(vocabulary, rows)
    is_described = np.zeros(len(vocabulary), bool)
    is_described[rows] = True
    build_term_index(owners, labels, is_described, folder)
    del labels
    is_list = pc.match_substring_regex(vocabulary.concepts["concept_name"], r"(?i)\b(and|or)\b")
    save_arrays(folder, label_kinds=kinds, is_list=is_list.to_numpy())
    terms = TermIndex(folder)
    build_contrasts(vocabulary, rows, terms, folder)
    build_categories(vocabulary, folder)
    build_drugs(vocabulary, folder / "drugs")
    build_lab_tests(vocabulary, folder / "lab_tests")
    if encoder is not None:
        # Places, units and the like are searched only on request, and then by their words.
        rows = rows[~vocabulary.domains.among(rows, QUALIFYING_DOMAINS)]
        build_meaning_index(vocabulary, rows, terms, encoder, folder / "meaning", earlier)


def described_rows(vocabulary: Vocabulary) -> Rows:
    """The concepts whose names are worth searching: the standard ones, and drug classes.

    Drug products are left out: they are most of the vocabulary, their names say little more than
    their ingredients' do, and they enter a set with their ingredient.
    """
    rows = np.flatnonzero(
        vocabulary.is_valid & (vocabulary.is_standard | vocabulary.is_classification)
    )
    is_class = vocabulary.vocabularies.among(rows, ["ATC"])
    return rows[is_class | (vocabulary.is_standard[rows] & ~is_product(vocabulary, rows))]


def _labels(vocabulary: Vocabulary, described: Rows) -> tuple[Rows, Ints, pa.Array]:
    """The concept, kind and text of each label. A drug product has only its name."""
    names = vocabulary.concepts["concept_name"]
    named = np.union1d(described, np.flatnonzero(vocabulary.is_standard & vocabulary.is_valid))
    owners, texts = [named], [names.take(named)]
    for links, column in (
        (vocabulary.synonyms, vocabulary.synonym_names),
        (vocabulary.mapped_from, names),
    ):
        places, slots = links.slots(described)
        keep = slots - links.starts[described][places] < MAX_ALIASES
        rows, aliases = described[places[keep]], links.targets[slots[keep]]
        if links is vocabulary.mapped_from:
            keep = (aliases != rows) & ~needs_value(vocabulary, aliases)
        else:
            keep = ~among(vocabulary.foreign_synonyms, aliases)
        owners.append(rows[keep])
        texts.append(column.take(aliases[keep]))
    kinds = np.repeat(np.array([NAME, SYNONYM, SOURCE_NAME], np.int8), list(map(len, owners)))
    order = np.argsort(np.concatenate(owners), kind="stable")
    labels = pa.chunked_array([chunk for text in texts for chunk in text.chunks], pa.string())
    return np.concatenate(owners)[order], kinds[order], labels.take(order).combine_chunks()
