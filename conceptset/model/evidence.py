"""Everything that a snapshot knows about concepts, before anything is learnt from sets."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conceptset.arrays import Ints, Rows, distinct
from conceptset.counts import Counts
from conceptset.features.names import NameIndex, described_rows
from conceptset.features.pairs import PairFeatures
from conceptset.vocabulary.concepts import Vocabulary

COMMONEST = 500


@dataclass(frozen=True)
class Evidence:
    vocabulary: Vocabulary
    counts: Counts
    #: Records of each row across the OHDSI network, if the site supplied them.
    network_records: Ints | None
    pairs: PairFeatures
    names: NameIndex

    @property
    def usage(self) -> Ints:
        """Records of each row, by the widest source that there is."""
        return self.counts.records if self.network_records is None else self.network_records

    @cached_property
    def commonest(self) -> Rows:
        """The most used concepts of each domain, in order of use."""
        rows = described_rows(self.vocabulary)
        rows = rows[np.argsort(-self.usage[rows], kind="stable")]
        domains = self.vocabulary.domains.codes[rows]
        firsts = [np.flatnonzero(domains == domain)[:COMMONEST] for domain in distinct(domains)]
        return rows[np.sort(np.concatenate([np.empty(0, int), *firsts]))]
