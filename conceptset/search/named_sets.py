"""Sets of concepts that can be found by name: the catalogue's entries, or a library's sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from conceptset.arrays import (
    NO_ROWS,
    Floats,
    Ints,
    Links,
    Rows,
    first_of_each,
    group_max,
    map_array,
    map_table,
    save_arrays,
    save_table,
)
from conceptset.search.meaning import Encoded, MeaningIndex, cosines
from conceptset.search.terms import TermIndex, build_term_index
from conceptset.vocabulary.concepts import Vocabulary


@dataclass(frozen=True)
class NamedSet:
    name: str
    members: Rows
    other_names: Sequence[str] = ()


class NamedSets:
    """A set is known by its position. Each has a member."""

    def __init__(self, folder: Path) -> None:
        self.terms = TermIndex(folder)
        self.members = Links.open(folder, "members")
        #: The members that have no parent in the set, and the sets of each such concept.
        self.tops = Links.open(folder, "tops")
        self._sets_of_top = Links.open(folder, "sets_of_top")
        self._labels = map_table(folder, "label_texts")["label"]
        self._vectors: Ints = map_array(folder, "label_vectors")
        self.domains: Ints = map_array(folder, "domains")

    def __len__(self) -> int:
        return len(self.domains)

    def name(self, position: int) -> str:
        return str(self._labels[self.terms.labels.starts[position]].as_py())

    def encoded(self) -> Encoded | None:
        return Encoded(self._labels, self._vectors) if len(self._vectors) else None

    def topped_by(self, rows: Rows) -> Ints:
        return self._sets_of_top.union(rows)

    def nearest(self, vector: Floats, count: int) -> Ints:
        """The sets with a name closest in meaning, best first."""
        scores = cosines(self._vectors, np.arange(len(self._vectors)), vector[None])[:, 0]
        best = np.argpartition(-scores, min(5 * count, len(scores)) - 1)[: 5 * count]
        best = best[np.argsort(-scores[best], kind="stable")]
        return first_of_each(self.terms.label_owners[best])[:count]

    def closeness(self, positions: Ints, vectors: Floats) -> Floats:
        """For each set and vector, the cosine of the set's closest name."""
        owners, labels = self.terms.labels.pairs(positions)
        columns = cosines(self._vectors, labels, vectors).T
        return np.stack([group_max(owners, each, len(positions)) for each in columns], axis=1)


def build_named_sets(
    vocabulary: Vocabulary,
    meaning: MeaningIndex | None,
    sets: Sequence[NamedSet],
    folder: Path,
    earlier: Encoded | None = None,
) -> None:
    labels = pa.array([text for each in sets for text in (each.name, *each.other_names)], "string")
    owners = np.repeat(np.arange(len(sets)), [1 + len(each.other_names) for each in sets])
    build_term_index(owners, labels, np.ones(len(sets), bool), folder)
    save_table(folder, "label_texts", pa.table({"label": labels}))
    Links.from_lists([each.members for each in sets]).save(folder, "members")
    tops = [vocabulary.tops(each.members) for each in sets]
    Links.from_lists(tops).save(folder, "tops")
    Links.from_lists(tops).reversed(len(vocabulary)).save(folder, "sets_of_top")
    domains = [np.bincount(vocabulary.domains.codes[rows]).argmax() for rows in tops]
    save_arrays(
        folder,
        domains=np.array(domains, np.int32),
        label_vectors=meaning.stored(pa.chunked_array([labels]), earlier) if meaning else NO_ROWS,
    )
