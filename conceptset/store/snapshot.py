"""A snapshot: the immutable folder that every answer comes from."""

import fcntl
import os
import weakref
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from conceptset.arrays import Ints, Rows, map_array
from conceptset.counts import Counts
from conceptset.errors import OutdatedSnapshotError
from conceptset.store.files import find_damage
from conceptset.store.manifest import FORMAT_VERSION, Manifest, damaged
from conceptset.totals import total_records
from conceptset.vocabulary.concepts import Vocabulary

if TYPE_CHECKING:
    from conceptset.catalogue.index import Catalogue
    from conceptset.features.indexes import SiteIndexes
    from conceptset.features.pairs import PairFeatures
    from conceptset.formats.imported import ImportedSet
    from conceptset.model.library import LibraryIndex
    from conceptset.reading.reader import Reader
    from conceptset.search.concepts import Search
    from conceptset.search.names import NameIndex


class Parts:
    """The parts of a snapshot, finished or being built. Each is opened when first used."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.folder / "vocabulary")

    @cached_property
    def counts(self) -> Counts:
        return Counts(self.folder / "counts")

    @cached_property
    def network_records(self) -> Ints | None:
        """Each concept's records across the OHDSI network, if the refresh was given them."""
        folder = self.folder / "network"
        return map_array(folder, "records") if folder.exists() else None

    @cached_property
    def library(self) -> "list[ImportedSet]":
        from conceptset.formats.read.library import load_library

        return load_library(self.folder / "library")

    @cached_property
    def search(self) -> "Search":
        from conceptset.search.concepts import Search

        return Search(self.vocabulary, self.folder / "search")

    @cached_property
    def names(self) -> "NameIndex":
        from conceptset.search.names import NameIndex

        self.require_current()
        return NameIndex(self.vocabulary, self.folder / "names")

    @cached_property
    def catalogue(self) -> "Catalogue":
        from conceptset.catalogue.index import Catalogue

        self.require_current()
        return Catalogue(self.folder / "catalogue")

    @cached_property
    def library_index(self) -> "LibraryIndex":
        from conceptset.model.library import LibraryIndex

        return LibraryIndex(self.folder / "library_index")

    @cached_property
    def pairs(self) -> "PairFeatures":
        from conceptset.features.pairs import PairFeatures

        return PairFeatures(self.vocabulary, self.counts, self.folder / "pairs")

    @cached_property
    def indexes(self) -> "SiteIndexes":
        from conceptset.features.indexes import SiteIndexes

        sources = self.vocabulary, self.names, self.catalogue, self.library_index, self.usage
        return SiteIndexes(*sources, self.counts, self.pairs)

    @cached_property
    def reader(self) -> "Reader":
        from conceptset.model.set_model import open_sense_forests
        from conceptset.reading.reader import Reader
        from conceptset.reading.weighing import SENSE_FEATURES

        indexes = self.indexes
        return Reader(indexes, open_sense_forests(self.folder / "model", list(SENSE_FEATURES)))

    @property
    def usage(self) -> Ints:
        """Records of each row, by the widest source that there is."""
        return self.counts.records if self.network_records is None else self.network_records

    def require_current(self) -> None:
        """Raise OutdatedSnapshotError if the indexes and the model are not this release's."""

    def close_parts(self) -> None:
        """Unmap what was opened. Pages that were once read count as the process's memory."""
        for name, member in vars(Parts).items():
            if isinstance(member, cached_property):
                vars(self).pop(name, None)

    def total_records(self, rows: Rows) -> int | None:
        return total_records(self.vocabulary, self.counts, rows)


class Snapshot(Parts):
    """A finished snapshot. It cannot be pruned until this object is closed or collected."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.id = folder.name
        descriptor = os.open(folder, os.O_RDONLY)
        self.close = weakref.finalize(self, os.close, descriptor)
        # The kernel drops the lock with the process, so a killed server holds nothing.
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        try:
            self.manifest = Manifest.read(folder)
            self.verify(thorough=False)
        except Exception:
            self.close()
            raise

    def require_current(self) -> None:
        if (found := self.manifest.format_version) < FORMAT_VERSION:
            raise OutdatedSnapshotError(
                f"It has format {found}, and this one needs {FORMAT_VERSION}."
            )

    def verify(self, *, thorough: bool = True) -> None:
        """Raise StoreError if a file is not as the refresh wrote it."""
        for name, stage in self.manifest.stages.items():
            if cause := find_damage(self.folder / name, stage.files, thorough=thorough):
                raise damaged(self.folder, cause)
