"""Everything that a snapshot knows about concepts, before anything is learnt from sets."""

from dataclasses import dataclass

from conceptset.arrays import Ints
from conceptset.counts import Counts
from conceptset.features.names import NameIndex
from conceptset.features.pairs import PairFeatures
from conceptset.vocabulary.concepts import Vocabulary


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
