"""Which of some concepts lie in an extent, by their own names or by their ancestors'."""

from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from conceptset.arrays import ABSENT, Flags, Floats, Ints, Rows, among, distinct, positions_in
from conceptset.reading.reading import Extent, Posting
from conceptset.reading.sources import Sources
from conceptset.search.names import SOURCE_NAME
from conceptset.vocabulary.drugs import is_product

#: Of more concepts than this, only the names are read, and not their meaning.
MAX_COMPARED = 20_000
#: Among so many concepts, it is quicker to look down from a rare term than up from them all.
MANY = 2_000


def holders(sources: Sources, posting: Posting) -> Rows:
    """The concepts that have the term in a name of their own. Ascending, and some repeat."""
    labels = posting.labels[sources.names.label_kinds[posting.labels] != SOURCE_NAME]
    rows = sources.names.terms.label_owners[labels]
    return rows if posting.within is None else rows[among(posting.within, rows)]


class WithAncestors:
    """Some concepts with their ancestors. Gestational diabetes need not say "pregnancy", if one of
    its ancestors does."""

    def __init__(self, sources: Sources, rows: Rows) -> None:
        self._sources, self._rows = sources, rows

    def within(self, extent: Extent) -> Flags:
        found = among(extent.rows, self._rows)
        if extent.pattern:
            names = self._sources.vocabulary.concepts["concept_name"].take(self._rows)
            found |= pc.match_substring_regex(names, extent.pattern).to_numpy()
        if extent.postings:
            found |= self._have_all(extent.postings)
        if extent.postings and len(extent.terms):
            owners, terms = self._product_terms
            shared = np.bincount(owners[among(extent.terms, terms)], minlength=len(found))
            found |= shared == len(extent.terms)
        if extent.vector is not None and self._vectors is not None:
            found |= self._under(self._vectors @ extent.vector >= extent.least_cosine)
        return found

    def _have_all(self, postings: tuple[Posting, ...]) -> Flags:
        has_all, size = np.ones(len(self._rows), bool), len(self._rows)
        descendants = self._sources.vocabulary.descendants
        for number, posting in enumerate(postings):
            if not has_all.any():
                break
            if size >= MANY and has_all.sum() < size / 4:
                rest = WithAncestors(self._sources, self._rows[has_all])
                has_all[has_all] = rest._have_all(postings[number:])
                break
            if size >= MANY and len(posting.labels) < 4 * size:
                above = self._telling(holders(self._sources, posting))
                if descendants.degrees(above).sum() < 8 * size:
                    has_all &= among(descendants.union(above), self._rows)
                    continue
            has_all &= self._under(self._have(posting))
        return has_all

    def _have(self, posting: Posting) -> Flags:
        """For each of the distinct ancestors."""
        ancestors, (owners, labels) = self._links[2], self._labels
        found = np.zeros(len(ancestors), bool)
        found[owners[among(posting.labels, labels)]] = True
        if posting.within is not None:
            found[found] = among(posting.within, ancestors[found])
        return found

    def _under(self, is_named: Flags) -> Flags:
        owners, places, _ = self._links
        found = np.zeros(len(self._rows), bool)
        if is_named.any():
            found[owners[is_named[places]]] = True
        return found

    def _telling(self, rows: Rows) -> Rows:
        """ "Bone and skin" has the word, but not all that is under it is of the skin."""
        vocabulary = self._sources.vocabulary
        is_telling = (vocabulary.descendants.degrees(rows) == 1) | ~self._sources.names.is_list[
            rows
        ]
        return rows[is_telling & ~is_product(vocabulary, rows)]

    @cached_property
    def _links(self) -> tuple[Ints, Ints, Rows]:
        """For each link the row's position, and the ancestor's among the distinct ancestors."""
        owners, above = self._sources.vocabulary.ancestors.pairs(self._rows)
        ancestors = self._telling(distinct(above))
        places = positions_in(ancestors, above)
        return owners[places != ABSENT], places[places != ABSENT], ancestors

    @cached_property
    def _labels(self) -> tuple[Ints, Ints]:
        """The ancestors' own names and synonyms, each with its ancestor's position."""
        owners, labels = self._sources.names.terms.labels.pairs(self._links[2])
        is_own = self._sources.names.label_kinds[labels] != SOURCE_NAME
        return owners[is_own], labels[is_own]

    @cached_property
    def _product_terms(self) -> tuple[Ints, Ints]:
        products = np.flatnonzero(is_product(self._sources.vocabulary, self._rows))
        owners, terms = self._sources.names.terms.name_terms(self._rows[products])
        return products[owners], terms

    @cached_property
    def _vectors(self) -> Floats | None:
        meaning = self._sources.names.meaning
        # A concept is its own ancestor, so too many are known before their ancestors are.
        if meaning is None or len(self._telling(self._rows)) > MAX_COMPARED:
            return None
        ancestors = self._links[2]
        return meaning.vectors(ancestors, unknown=0) if len(ancestors) <= MAX_COMPARED else None
