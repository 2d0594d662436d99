"""Turns the event rows of a slice of persons into their histories, counting single concepts."""

import numba
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptset.arrays import ABSENT, Flags, Ints, Links, Rows
from conceptset.counts import CONCEPT_COUNTS
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.warehouse.cdm import NO_DAY
from conceptset.warehouse.tally import ALL_TABLES, Tally

#: Histories are rows of these three columns: one person after another, each in order of concept
#: and day, and closed by a row whose concept is END. They hold no person id and no visit id.
CONCEPT, DAY, VISIT = 0, 1, 2
END = -1

_LAST_DAY = 2_932_896  # 9999-12-31


def is_ingredient(vocabulary: Vocabulary, rows: Rows) -> Flags:
    return vocabulary.classes.among(rows, ["Ingredient"])


class Slice:
    """Every event of some persons, with small numbers in place of ids."""

    def __init__(self, tables: dict[str, pa.Table], vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._sizes = {name: len(table) for name, table in tables.items()}
        events = pa.concat_tables(tables.values())
        self._persons, person_ids = _encode(events["person_id"])
        self._person_count = len(person_ids)
        visits, visit_ids = _encode(events["visit_id"])
        self._visits = np.where(visit_ids == 0, ABSENT, np.arange(len(visit_ids), dtype="i4"))[
            visits
        ]
        self._days = events["day_number"].to_numpy().clip(NO_DAY, _LAST_DAY)
        self._concepts, self._concept_rows = self._encode_concepts(events["concept_id"])
        sources, source_rows = self._encode_concepts(events["source_concept_id"])
        self._sources = source_rows[sources]

    def _encode_concepts(self, column: pa.ChunkedArray) -> tuple[Ints, Rows]:
        codes, ids = _encode(column)
        return codes, np.where(ids == 0, ABSENT, self._vocabulary.rows(ids)).astype(np.int32)

    def add_to(self, tally: Tally, histories: Ints) -> None:
        """Add these persons' counts of single concepts. No other slice has any of them."""
        start = 0
        for name, size in self._sizes.items():
            persons = int(np.count_nonzero(np.bincount(self._persons[start : start + size])))
            tally.totals[name] += size, persons
            start += size
        tally.totals[ALL_TABLES] += start, self._person_count

        ancestors = self._vocabulary.ancestors
        *counts, paired_persons = [tally.concepts[name] for name in CONCEPT_COUNTS]
        order = _sorted_by(self._persons)
        concepts = self._concept_rows[self._concepts]
        mentions = (self._persons[order], concepts[order], self._sources[order])
        _count_concepts(*mentions, ancestors.starts, ancestors.targets, *counts)
        _count_paired(histories, paired_persons)

    def histories(self) -> Ints:
        """Each event under its own concept, and again under each of its ingredients."""
        known = np.flatnonzero(self._concept_rows != ABSENT)
        rows = self._concept_rows[known]
        owners, above = self._vocabulary.ancestors.pairs(rows)
        paired = (above == rows[owners]) | is_ingredient(self._vocabulary, above)
        roles, _ = Links.from_pairs(known[owners[paired]], above[paired], len(self._concept_rows))
        by_day = _sorted_by(self._days)
        owners, concepts = roles.pairs(self._concepts[by_day])
        events = by_day[owners]
        for_concept = _sorted_by(concepts)
        order = for_concept[_sorted_by(self._persons[events[for_concept]])]
        events = events[order]

        histories = np.full((len(events) + self._person_count, 3), END, np.int32)
        # Each earlier person's closing row moves an event down by one.
        places = np.arange(len(events)) + self._persons[events]
        histories[places, CONCEPT] = concepts[order]
        histories[places, DAY] = self._days[events]
        histories[places, VISIT] = self._visits[events]
        return histories


def _encode(column: pa.ChunkedArray) -> tuple[Ints, Ints]:
    """A number from zero for each value, and the value of each number."""
    encoded = pc.dictionary_encode(column.combine_chunks())
    return encoded.indices.to_numpy(), encoded.dictionary.to_numpy()


def _sorted_by(keys: Ints) -> Ints:
    """A stable argsort, in linear time because the keys lie close together."""
    keys = keys - (keys.min() if len(keys) else 0)
    sizes = np.bincount(keys)
    order = np.empty(len(keys), np.int32)
    _counting_sort(keys, np.cumsum(sizes) - sizes, order)
    return order


@numba.njit(cache=True, nogil=True)
def _counting_sort(keys: Ints, starts: Ints, order: Ints) -> None:
    for at in range(len(keys)):
        order[starts[keys[at]]] = at
        starts[keys[at]] += 1


@numba.njit(cache=True, nogil=True)
def _count_concepts(
    owners: Ints,
    concepts: Rows,
    sources: Rows,
    ancestor_starts: Ints,
    ancestors: Rows,
    records: Ints,
    persons: Ints,
    descendant_records: Ints,
    descendant_persons: Ints,
) -> None:
    """Events come grouped by person. One with the same concept in both columns counts once."""
    last_owner = np.full(len(records), -1, np.int32)
    last_owner_below = np.full(len(records), -1, np.int32)
    found = np.zeros(len(records), np.int32)
    for at, owner in enumerate(owners):
        for column, row in enumerate((concepts[at], sources[at])):
            if row == ABSENT or (column and row == concepts[at]):
                continue
            found[row] += 1
            if last_owner[row] == owner:
                continue
            last_owner[row] = owner
            persons[row] += 1
            for slot in range(ancestor_starts[row], ancestor_starts[row + 1]):
                above = ancestors[slot]
                descendant_persons[above] += last_owner_below[above] != owner
                last_owner_below[above] = owner
    for row in range(len(found)):
        if not found[row]:
            continue
        records[row] += found[row]
        for slot in range(ancestor_starts[row], ancestor_starts[row + 1]):
            descendant_records[ancestors[slot]] += found[row]


@numba.njit(cache=True, nogil=True)
def _count_paired(histories: Ints, paired_persons: Ints) -> None:
    previous = END
    for row in histories[:, CONCEPT]:
        if row != END and row != previous:
            paired_persons[row] += 1
        previous = row
