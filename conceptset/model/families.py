"""Which library sets are versions of one phenotype."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from conceptset.arrays import Ints
from conceptset.model.examples import KnownSet

#: Sets that overlap this much (Jaccard) are one family.
FAMILY_OVERLAP = 0.3


def families(sets: Sequence[KnownSet]) -> Ints:
    """A number for each set, shared by those that overlap or start from one concept."""
    if not sets:
        return np.empty(0, int)
    sizes = np.array([len(known.members) for known in sets])
    columns = np.unique(np.concatenate([known.members for known in sets]), return_inverse=True)[1]
    holds = csr_array((np.ones(len(columns)), columns, np.append(0, sizes.cumsum())))
    shared = (holds @ holds.T).tocoo()
    left, right = shared.coords
    anchors = np.array([known.tops[0] for known in sets])
    overlap = shared.data / (sizes[left] + sizes[right] - shared.data)
    shared.data = (overlap >= FAMILY_OVERLAP) | (anchors[left] == anchors[right])
    shared.eliminate_zeros()
    return connected_components(shared, directed=False)[1]
