"""The vocabulary of a snapshot: every concept is a row, in order of concept id."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from conceptset.allowance import check_allowed
from conceptset.arrays import (
    NO_ROWS,
    Flags,
    Ints,
    Links,
    Rows,
    among,
    joined,
    map_array,
    map_table,
    positions_in,
)
from conceptset.errors import InputError

#: The vocabulary files a clinical finding under either of these.
FINDING_DOMAINS = ("Condition", "Observation")
#: Domains that only qualify a record. "Creatinine" means the test, and not "gram of creatinine".
QUALIFYING_DOMAINS = (
    *("Unit", "Meas Value", "Meas Value Operator", "Route", "Type Concept", "Metadata"),
    *("Geography", "Spec Anatomic Site"),
)


class Labels:
    """A column with few distinct values, such as the domain: `names[codes[row]]`."""

    def __init__(self, column: pa.ChunkedArray) -> None:
        encoded = column.chunk(0)
        self.codes: Ints = encoded.indices.to_numpy()
        self.names: list[str] = encoded.dictionary.to_pylist()

    def of(self, rows: Rows) -> list[str]:
        return [self.names[code] for code in self.codes[rows].tolist()]

    def among(self, rows: Rows, names: Sequence[str]) -> Flags:
        return np.array([name in names for name in self.names])[self.codes[rows]]


class Texts:
    """A column of text, read in place. Arrow's `take` costs as much as reading a hundred."""

    def __init__(self, column: pa.ChunkedArray) -> None:
        _, offsets, data = column.chunk(0).buffers()
        bounds = np.frombuffer(offsets, np.int32, len(column) + 1)
        self.starts, self.ends = bounds[:-1], bounds[1:]
        self.utf8 = memoryview(data).cast("B")

    def of(self, rows: Rows) -> list[str]:
        utf8, bounds = (
            self.utf8,
            zip(self.starts[rows].tolist(), self.ends[rows].tolist(), strict=True),
        )
        return [str(utf8[start:end], "utf-8") for start, end in bounds]


class Vocabulary:
    """Concepts and their links, mapped from the folder that `build_vocabulary` wrote."""

    def __init__(self, folder: Path) -> None:
        #: The CONCEPT table. Only `standard_concept` and `invalid_reason` hold nulls.
        self.concepts = map_table(folder, "concept")
        self.ids: Ints = self.concepts["concept_id"].chunk(0).to_numpy()
        self.name_texts = Texts(self.concepts["concept_name"])
        self.code_texts = Texts(self.concepts["concept_code"])
        self.domains = Labels(self.concepts["domain_id"])
        self.vocabularies = Labels(self.concepts["vocabulary_id"])
        self.classes = Labels(self.concepts["concept_class_id"])
        #: Days since 1970.
        self.valid_from, self.valid_until = (
            self.concepts[column].chunk(0).view(pa.int32()).to_numpy()
            for column in ("valid_start_date", "valid_end_date")
        )
        self.is_valid: Flags = map_array(folder, "is_valid")
        self.is_standard: Flags = map_array(folder, "is_standard")
        self.is_classification: Flags = map_array(folder, "is_classification")
        #: The first row that differs from this one in nothing but id, name and code.
        self.first_alike: Rows = map_array(folder, "first_alike")

        #: Every concept is its own ancestor and descendant. Levels align with `targets`.
        self.ancestors = Links.open(folder, "ancestors")
        self.ancestor_levels: Ints = map_array(folder, "ancestors_levels")
        self.descendants = Links.open(folder, "descendants")
        self.descendant_levels: Ints = map_array(folder, "descendants_levels")
        self.parents = Links.open(folder, "parents")
        self.children = Links.open(folder, "children")

        #: Valid "Maps to" rows. A standard concept usually maps to itself.
        self.maps_to = Links.open(folder, "maps_to")
        self.mapped_from = Links.open(folder, "mapped_from")

        #: From a concept to positions in `synonym_names`.
        self.synonyms = Links.open(folder, "synonyms")
        self.synonym_names = map_table(folder, "synonyms")["concept_synonym_name"]
        #: The positions of those that are not English. A concept's English ones come first.
        self.foreign_synonyms = _map_if_any(folder, "foreign_synonyms")

        #: Concepts for whose name a synonym or the code stands in.
        self.nameless: Rows = _map_if_any(folder, "nameless")
        #: Concepts that are ancestors of their own ancestors. `parents` and `children` never loop.
        self.looped: Rows = _map_if_any(folder, "looped")
        #: Whether CONCEPT_ANCESTOR was empty, so that SQL on it finds no descendants.
        self.has_derived_ancestry = bool(len(_map_if_any(folder, "derived")))

        #: From a concept to positions in `local_code_table`, the valid SOURCE_TO_CONCEPT_MAP rows.
        self.local_codes = Links.open(folder, "local_codes")
        self.local_code_table = map_table(folder, "local_codes")

        #: All valid relationships. Kinds align with `targets` and point into the two lists.
        self.relations = Links.open(folder, "relations")
        self.relation_kinds: Ints = map_array(folder, "relation_kinds")
        relationships = map_table(folder, "relationship")
        self.relationship_ids: list[str] = relationships["id"].to_pylist()
        self.relationship_names: list[str] = relationships["name"].to_pylist()

        #: The start of every code as `codes` simplifies it, ascending, and the row of each.
        self.code_keys = map_array(folder, "code_keys")
        self.code_rows: Rows = map_array(folder, "code_rows")

        self.domain_table = map_table(folder, "domain")
        self.vocabulary_table = map_table(folder, "vocabulary")
        releases = {
            row["vocabulary_id"]: row["vocabulary_version"]
            for row in self.vocabulary_table.to_pylist()
        }
        self.version: str = releases.get("None") or "unknown"

    def __len__(self) -> int:
        return len(self.ids)

    def rows(self, concept_ids: Sequence[int] | Ints) -> Rows:
        """The row of each concept id, or ABSENT."""
        return positions_in(self.ids, np.asarray(concept_ids, np.int64))

    def domains_named(self, texts: Sequence[str]) -> list[str]:
        """The domains that a user names, in any letter case."""
        known = {name.lower(): name for name in sorted(self.domains.names) if name}
        if unknown := [text for text in texts if text.lower() not in known]:
            choices = ", ".join(known.values())
            raise InputError(f'There is no domain "{unknown[0][:60]}". Choose among {choices}.')
        return [known[text.lower()] for text in texts]

    def domain_codes(self, domains: Iterable[str]) -> Ints:
        """Where to look for concepts of these domains. Findings count as one."""
        wanted = set(domains)
        if wanted.intersection(FINDING_DOMAINS):
            wanted.update(FINDING_DOMAINS)
        return np.flatnonzero([domain in wanted for domain in self.domains.names])

    def is_current(self, rows: Rows) -> Flags:
        """Standard and valid: what a record may be stored as."""
        return self.is_standard[rows] & self.is_valid[rows]

    def subtree(self, rows: Rows) -> Rows:
        """The rows and their valid descendants."""
        below = self.descendants.union(rows)
        return joined([rows, below[self.is_valid[below]]])

    def tops(self, members: Rows) -> Rows:
        """Those of some ascending rows that have no parent among them."""
        owners, parents = self.parents.pairs(members)
        is_top = np.ones(len(members), bool)
        is_top[owners[among(members, parents)]] = False
        return members[is_top]

    def linked(self, rows: Rows, relationship_ids: Collection[str]) -> tuple[Ints, Rows]:
        """For every relationship of these kinds: the position of its row, and its target."""
        is_wanted = np.array([each in relationship_ids for each in self.relationship_ids])
        owners, slots = self.relations.slots(rows if is_wanted.any() else NO_ROWS)
        kept = is_wanted[self.relation_kinds[slots]]
        return owners[kept], self.relations.targets[slots[kept]]

    def names(self, rows: Rows) -> list[str]:
        check_allowed(len(rows), "listed concepts")
        return self.name_texts.of(rows)

    def codes(self, rows: Rows) -> list[str]:
        check_allowed(len(rows), "listed concepts")
        return self.code_texts.of(rows)


def _map_if_any(folder: Path, name: str) -> Ints:
    """Earlier snapshots lack some lists."""
    return map_array(folder, name) if (folder / f"{name}.npy").exists() else NO_ROWS
