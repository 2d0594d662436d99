"""Turns the event rows of a slice of persons into their histories, counting single concepts.

Histories are rows of two numbers, one person after another, with no person id or visit id:

    (moments, 0)        how many rows of the next kind follow
    (day, visit)        each moment at which something was recorded, in order of day
    (concept, moment)   each event, in order of concept and then of day
    (END, 0)
"""

from collections.abc import Iterator, Sequence

import numba
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptset.arrays import ABSENT, Flags, Ints, Links, Rows
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.warehouse.cdm import EVENT_ROWS, NO_DAY
from conceptset.warehouse.counting.tally import ALL_TABLES, Tally

END = -1
NO_VISIT = 0

_LAST_DAY = 2_932_896  # 9999-12-31
#: Multiplying by 2**64 over the golden ratio spreads ids evenly, whatever steps they take.
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


def lineage(vocabulary: Vocabulary, rows: Rows) -> tuple[Ints, Rows, Flags]:
    """For each link from a concept to itself or an ancestor: the concept's position, the ancestor,
    and whether pairs count the concept's events there, as they do at itself and its ingredients.
    """
    owners, above = vocabulary.ancestors.pairs(rows)
    return owners, above, (above == rows[owners]) | vocabulary.classes.among(above, ["Ingredient"])


def deal(events: pa.Table, slices: int) -> Iterator[Ints]:
    """Each slice's events, with a row for each of EVENT_ROWS. A person is always in one slice."""
    columns = np.empty((events.num_columns, len(events)), np.int64)
    for column, values in zip(columns, events.columns, strict=True):
        np.concatenate([chunk.to_numpy() for chunk in values.chunks], out=column)
    homes = ((columns[0].view(np.uint64) * _SPREAD >> 32) * slices >> 32).view(np.int64)
    ends = np.cumsum(np.bincount(homes, minlength=slices))
    return (columns.take(own, axis=1) for own in np.split(_sorted_by(homes), ends[:-1]))


class Slice:
    """Every event of some persons, with small numbers in place of ids."""

    def __init__(self, tables: dict[str, list[Ints]], vocabulary: Vocabulary) -> None:
        """`tables` holds what `deal` gave for each event table."""
        self._sizes = {name: sum(p.shape[1] for p in pieces) for name, pieces in tables.items()}
        nothing = np.empty((len(EVENT_ROWS), 0), np.int64)
        pieces = [nothing, *(piece for pieces in tables.values() for piece in pieces)]
        persons, days, visits, concepts, sources = zip(*pieces, strict=True)
        self._persons, person_ids = _encode(persons)
        self._person_count = len(person_ids)
        # Visit 0 comes first, and so gets the number NO_VISIT.
        self._visits = _encode([np.zeros(1, np.int64), *visits])[0][1:]
        self._days = np.concatenate(days).clip(NO_DAY, _LAST_DAY).astype(np.int32)
        mentions, ids = _encode(concepts + sources)
        # In order of id, every look into the vocabulary runs forward through its memory.
        ids, ranks = np.unique(ids, return_inverse=True)
        self._concepts, self._sources = np.split(ranks.astype(np.int32).take(mentions), 2)

        self._rows = np.where(ids == 0, ABSENT, vocabulary.rows(ids))
        known = np.flatnonzero(self._rows != ABSENT)
        owners, above, is_paired = lineage(vocabulary, self._rows[known])
        self._ancestors, self._ancestor_rows = _renumbered(known[owners], above, len(ids))
        self._roles, self._role_rows = _renumbered(
            known[owners[is_paired]], above[is_paired], len(ids)
        )

    def histories(self) -> tuple[Ints, Ints]:
        """Each event stands under its own concept, and again under each of its ingredients.

        Also gives the persons of each concept so counted, for `add_to`.
        """
        order = _sorted_by(self._days)
        persons, concepts = self._persons.take(order), self._concepts.take(order)
        days, visits = self._days.take(order), self._visits.take(order)
        moments = np.empty(len(order), np.int32)
        last = np.zeros((self._person_count, 3), np.int32)
        _number_moments(persons, days, visits, last, moments)

        owners, roles = self._roles.pairs(concepts)
        moment_counts = last[:, 2]
        sizes = moment_counts + np.bincount(persons[owners], minlength=self._person_count) + 2
        starts = np.cumsum(sizes) - sizes
        histories = np.zeros((sizes.sum(), 2), np.int32)
        histories[starts, 0] = moment_counts
        histories[starts + sizes - 1, 0] = END
        _write_moments(histories, starts + 1, persons, moments, days, visits)

        by_role = _sorted_by(roles)
        events = owners.take(by_role)
        paired_persons = np.zeros(len(self._role_rows), np.int64)
        mentions = (persons.take(events), roles.take(by_role), moments.take(events))
        first_events = starts + 1 + moment_counts
        _write_events(histories, first_events, *mentions, self._role_rows, paired_persons)
        return histories, paired_persons

    def add_to(self, tally: Tally, paired_persons: Ints) -> None:
        """Add these persons' counts of single concepts. No other slice has any of them."""
        start = 0
        for name, size in self._sizes.items():
            present = int(np.count_nonzero(np.bincount(self._persons[start : start + size])))
            tally.totals[name] += size, present
            start += size
        tally.totals[ALL_TABLES] += start, self._person_count

        order = _sorted_by(self._persons)
        mentions = (self._persons[order], self._concepts[order], self._sources[order])
        own = np.zeros((len(self._rows), 3), np.int64)
        below = np.zeros((len(self._ancestor_rows), 3), np.int64)
        _count_concepts(*mentions, self._ancestors.starts, self._ancestors.targets, own, below)
        known = self._rows != ABSENT
        for column, name in enumerate(("records", "persons")):
            tally.concepts[name][self._rows[known]] += own[known, column]
            tally.concepts[f"descendant_{name}"][self._ancestor_rows] += below[:, column]
        tally.concepts["paired_persons"][self._role_rows] += paired_persons


def _encode(pieces: Sequence[Ints]) -> tuple[Ints, Ints]:
    """A number for each value, from zero in order of appearance, and the value of each number."""
    encoded = pc.dictionary_encode(pa.array(np.concatenate(pieces)))
    return encoded.indices.to_numpy(), encoded.dictionary.to_numpy()


def _renumbered(ascending_sources: Ints, targets: Rows, size: int) -> tuple[Links, Rows]:
    """Links to the positions of the targets among the distinct ones, which stay in the cache."""
    is_target = np.zeros(targets.max(initial=0) + 1, bool)
    is_target[targets] = True
    rows = np.flatnonzero(is_target)
    positions = np.empty(len(is_target), np.int32)
    positions[rows] = np.arange(len(rows))
    starts = np.concatenate([[0], np.cumsum(np.bincount(ascending_sources, minlength=size))])
    return Links(starts, positions[targets]), rows


def _sorted_by(keys: Ints) -> Ints:
    """A stable argsort, in linear time because the keys lie close together."""
    keys = np.subtract(keys, keys.min() if len(keys) else 0, dtype=np.intp)
    sizes = np.bincount(keys)
    order = np.empty(len(keys), np.intp)
    _counting_sort(keys, np.cumsum(sizes) - sizes, order)
    return order


@numba.njit(cache=True, nogil=True)
def _counting_sort(keys: Ints, starts: Ints, order: Ints) -> None:
    for at, key in enumerate(keys):
        order[starts[key]] = at
        starts[key] += 1


@numba.njit(cache=True, nogil=True)
def _number_moments(persons: Ints, days: Ints, visits: Ints, last: Ints, moments: Ints) -> None:
    """`last` follows each person's latest day and visit, and their number of moments."""
    for at, person in enumerate(persons):
        if not last[person, 2] or last[person, 0] != days[at] or last[person, 1] != visits[at]:
            last[person, 0], last[person, 1] = days[at], visits[at]
            last[person, 2] += 1
        moments[at] = last[person, 2] - 1


@numba.njit(cache=True, nogil=True)
def _write_moments(
    histories: Ints, starts: Ints, persons: Ints, moments: Ints, days: Ints, visits: Ints
) -> None:
    for at, person in enumerate(persons):
        place = starts[person] + moments[at]
        histories[place, 0], histories[place, 1] = days[at], visits[at]


@numba.njit(cache=True, nogil=True)
def _write_events(
    histories: Ints,
    starts: Ints,
    persons: Ints,
    roles: Ints,
    moments: Ints,
    role_rows: Rows,
    paired_persons: Ints,
) -> None:
    places = starts.copy()
    for at, person in enumerate(persons):
        place, row = places[person], role_rows[roles[at]]
        paired_persons[roles[at]] += place == starts[person] or histories[place - 1, 0] != row
        histories[place, 0], histories[place, 1] = row, moments[at]
        places[person] += 1


@numba.njit(cache=True, nogil=True)
def _count_concepts(
    persons: Ints,
    concepts: Ints,
    sources: Ints,
    ancestor_starts: Ints,
    ancestors: Ints,
    own: Ints,
    below: Ints,
) -> None:
    """Events come grouped by person. The tables' columns are records, persons, and the last person
    counted plus one. An event with the same concept in both of its columns counts once.
    """
    for at, person in enumerate(persons):
        for column in range(1 + (sources[at] != concepts[at])):
            concept = sources[at] if column else concepts[at]
            own[concept, 0] += 1
            if own[concept, 2] > person:
                continue
            own[concept, 1] += 1
            own[concept, 2] = person + 1
            for slot in range(ancestor_starts[concept], ancestor_starts[concept + 1]):
                above = np.uintp(ancestors[np.uintp(slot)])
                below[above, 1] += below[above, 2] <= person
                below[above, 2] = person + 1
    for concept in range(len(own)):
        for slot in range(ancestor_starts[concept], ancestor_starts[concept + 1]):
            below[ancestors[slot], 0] += own[concept, 0]
