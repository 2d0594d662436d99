"""Terms that tell sibling concepts apart, as "acute" and "chronic" do."""

from pathlib import Path

import numpy as np

from conceptset.arrays import Ints, Rows, map_array, positions_in, save_arrays
from conceptset.search.terms import TermIndex
from conceptset.search.tokens import is_numbered
from conceptset.vocabulary.concepts import Vocabulary


class Contrasts:
    def __init__(self, folder: Path) -> None:
        self._pairs: Ints = map_array(folder, "contrasts")
        self._counts: Ints = map_array(folder, "contrast_counts")

    def of(self, term: int) -> tuple[Ints, Ints]:
        """The terms that it contrasts with, and how often."""
        begin, end = np.searchsorted(self._pairs, [term << 32, (term + 1) << 32])
        return self._pairs[begin:end] & 0xFFFFFFFF, self._counts[begin:end]

    def between(self, left: Ints, right: Ints) -> Ints:
        """How often each pair of terms is all that two siblings' names differ by."""
        keys = left[:, None].astype(np.int64) << 32 | right[None, :]
        return self._counts[positions_in(self._pairs, keys.ravel())].reshape(keys.shape)


def build_contrasts(vocabulary: Vocabulary, rows: Rows, index: TermIndex, folder: Path) -> None:
    children, parents = vocabulary.parents.pairs(rows)
    edges, terms = index.name_terms(rows[children])
    is_single = ~np.isin(terms, index.ids(filter(is_numbered, index.terms)))
    edges, terms = edges[is_single], terms[is_single]
    # A sum of random codes identifies a name's other terms, whatever their order.
    codes = np.random.default_rng(0).integers(2**56, size=terms.max(initial=0) + 1)[terms]
    totals = np.zeros(len(children), np.int64)
    np.add.at(totals, edges, codes)
    has_others = totals[edges] != codes
    contexts = (totals[edges] - codes + parents[edges])[has_others]
    order = np.argsort(contexts, kind="stable")
    contexts, terms = contexts[order], terms[has_others][order].astype(np.int64)
    keys = []
    for gap in (1, 2, 3):  # Near neighbours only: a long list of siblings has no opposites.
        same = (contexts[gap:] == contexts[:-gap]) & (terms[gap:] != terms[:-gap])
        left, right = terms[gap:][same], terms[:-gap][same]
        keys += [left << 32 | right, right << 32 | left]
    pairs, counts = np.unique(np.concatenate(keys), return_counts=True)
    # The last count is where ABSENT leads.
    save_arrays(
        folder, contrasts=pairs[counts > 1], contrast_counts=np.append(counts[counts > 1], 0)
    )
