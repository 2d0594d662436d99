"""What the reader can look words up in."""

from dataclasses import dataclass

from conceptset.arrays import Ints
from conceptset.catalogue.index import Catalogue
from conceptset.model.library import LibraryIndex
from conceptset.search.names import NameIndex
from conceptset.search.tokens import Terms
from conceptset.vocabulary.concepts import Vocabulary


@dataclass(frozen=True)
class Sources:
    vocabulary: Vocabulary
    names: NameIndex
    catalogue: Catalogue
    library: LibraryIndex
    #: Records of each row: across the OHDSI network if the site supplied those, else its own.
    usage: Ints

    def is_name(self, terms: Terms) -> bool:
        """Whether a concept or an entry is called just so."""
        return any(
            len(index.called(terms)) for index in (self.catalogue.sets.terms, self.names.terms)
        )
