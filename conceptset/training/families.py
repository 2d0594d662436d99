"""Which library sets are versions of one phenotype."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from conceptset.arrays import ABSENT, Ints
from conceptset.training.examples import KnownSet

#: Sets that overlap this much (Jaccard) are one family.
FAMILY_OVERLAP = 0.3
#: A set is learnt from as if the library had none that overlaps it this much.
TWIN_OVERLAP = 0.5


def overlaps(sets: Sequence[KnownSet]) -> csr_array:
    """The Jaccard index of each pair of sets."""
    sizes = np.array([len(known.members) for known in sets], int)
    members = np.concatenate([sizes[:0], *(known.members for known in sets)])
    used, columns = np.unique(members, return_inverse=True)
    holds = csr_array(
        (np.ones(len(columns)), columns, np.append(0, sizes.cumsum())), (len(sets), len(used))
    )
    shared = (holds @ holds.T).tocoo()
    shared.data /= sizes[shared.row] + sizes[shared.col] - shared.data
    return shared.tocsr()


def families(sets: Sequence[KnownSet]) -> Ints:
    """A number for each set, shared by those that overlap or start from one concept.

    A family forms around one set, so that a grouper's nested classes do not chain into one.
    """
    close = overlaps(sets) >= FAMILY_OVERLAP
    starts = np.array([known.tops[0] for known in sets], int)
    family = np.full(len(sets), ABSENT)
    for position in np.argsort(-np.diff(close.indptr), kind="stable").tolist():
        if family[position] == ABSENT:
            is_kin = starts == starts[position]
            is_kin[close.indices[close.indptr[position] : close.indptr[position + 1]]] = True
            family[is_kin & (family == ABSENT)] = family.max() + 1
    return family
