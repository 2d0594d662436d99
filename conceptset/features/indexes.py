"""Everything that a snapshot knows about concepts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conceptset.arrays import Rows, distinct
from conceptset.counts import Counts
from conceptset.features.pairs import PairFeatures
from conceptset.reading.sources import Sources
from conceptset.search.names import described_rows

COMMONEST = 500


@dataclass(frozen=True)
class SiteIndexes(Sources):
    counts: Counts
    pairs: PairFeatures

    @cached_property
    def commonest(self) -> Rows:
        """The most used concepts of each domain, in order of use."""
        rows = described_rows(self.vocabulary)
        rows = rows[np.argsort(-self.usage[rows], kind="stable")]
        domains = self.vocabulary.domains.codes[rows]
        firsts = [np.flatnonzero(domains == domain)[:COMMONEST] for domain in distinct(domains)]
        return rows[np.sort(np.concatenate([np.empty(0, int), *firsts]))]
