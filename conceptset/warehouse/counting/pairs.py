"""Counts the persons of pairs of concepts from histories, a slice of persons at a time.

One concept is taken at a time, with every history that holds it, and paired with the concepts
after it. Most pairs that occur stay under the threshold. So a `Screen` first spends one byte on
every possible pair, and a `Counter` then counts in all windows those that came through.
"""

from typing import NamedTuple, TypeVar

import numba
import numpy as np
from numpy import uintp  # An unsigned index spares numba its check for a negative one.

from conceptset.arrays import ABSENT, Ints, Rows
from conceptset.counts import DAY_WINDOWS, WINDOWS
from conceptset.warehouse.cdm import NO_DAY
from conceptset.warehouse.counting.histories import END, NO_VISIT

_GAPS = tuple(DAY_WINDOWS.values())
_WINDOWS = len(WINDOWS)
_FAR = 1 << 29

#: How near two events are is a mask, with a bit for each of WINDOWS but the last, which always
#: holds. The windows of days nest, so few masks occur. Each has a column in the table of partners.
_DAY_MASKS = [sum(2 << bit for bit in range(first, len(_GAPS))) for first in range(len(_GAPS) + 1)]
_MASKS = np.array([days | same_visit for days in _DAY_MASKS for same_visit in (0, 1)])
_COLUMNS = np.zeros(_MASKS.max() + 1, np.uint8)
_COLUMNS[_MASKS] = range(len(_MASKS))
#: Whether each column counts towards each of WINDOWS.
_IN_WINDOW = ((_MASKS[:, None] | 1 << _WINDOWS - 1) >> np.arange(_WINDOWS) & 1).astype(np.int32)

_MOST_SCREENED = np.iinfo(np.uint8).max


class Indexed(NamedTuple):
    """Histories of the frequent concepts, which are numbered from zero, and an index of them."""

    histories: Ints
    #: Each history's concepts once, and then END.
    held: Ints
    #: For each concept, its rows of `places`.
    starts: Ints
    #: Where a history that has the concept begins, where the concept first stands in it, and where
    #: it stands in `held`.
    places: Ints
    most_moments: int


def index(histories: Ints, numbers: Ints, concepts: int) -> Indexed:
    """Concepts whose number is ABSENT are dropped."""
    renumbered, persons = np.empty(histories.shape, np.int32), np.zeros(concepts, np.int64)
    visits = np.zeros(len(histories) + 1, np.int32)
    size, most_moments = _renumber(histories, numbers, visits, renumbered, persons)
    starts = np.concatenate([[0], np.cumsum(persons)])
    held, places = np.empty(size, np.int32), np.empty((starts[-1], 3), np.int32)
    _find_places(renumbered[:size], starts.copy(), held, places)
    return Indexed(renumbered[:size], held, starts, places, most_moments)


class Screen:
    """The persons, up to 255, that concepts `first` to `stop` share with each later concept."""

    def __init__(self, first: int, stop: int, concepts: int) -> None:
        self._first = first
        self._persons = np.zeros((stop - first, concepts - first), np.uint8)
        self.nbytes = self._persons.nbytes

    def add(self, indexed: Indexed) -> None:
        _screen(indexed.held, indexed.starts, indexed.places, self._first, self._persons)

    def reaching(self, threshold: int) -> Ints:
        """The pairs that may have so many persons, one a row, in order."""
        cells = np.flatnonzero(self._persons >= min(threshold, _MOST_SCREENED))
        found = np.column_stack(np.divmod(cells.astype(np.int32), self._persons.shape[1]))
        return found + np.int32(self._first)


class Counter:
    """The persons of the given pairs, by how near their two concepts came."""

    def __init__(self, pairs: Ints) -> None:
        self._pairs = pairs
        # The first row takes every other pair, which is quicker than asking whether it is wanted.
        self._table = np.zeros((1 + len(pairs), len(_MASKS)), np.int32)
        self.nbytes = pairs.nbytes + self._table.nbytes

    def add(self, indexed: Indexed) -> None:
        slots = np.zeros(len(indexed.starts), np.uint32)
        marks = np.zeros(indexed.most_moments + 1, np.int32)
        masks = np.empty(indexed.most_moments, np.uint8)
        _count(indexed, self._pairs, slots, marks, masks, self._table)

    def result(self, rows: Rows) -> Ints:
        """For each pair: its two concepts among `rows`, then its persons in each of WINDOWS."""
        return np.hstack([rows[self._pairs], self._table[1:] @ _IN_WINDOW])


Table = TypeVar("Table", Screen, Counter)


@numba.njit(cache=True, nogil=True)
def _renumber(
    histories: Ints, numbers: Ints, visits: Ints, out: Ints, persons: Ints
) -> tuple[int, int]:
    """Also counts each concept's persons, and notes each history's length in its first row.

    A visit takes the number of its first moment, so that a table of visits stays in the cache.
    """
    at = size = most_moments = 0
    while at < len(histories):
        begin, moments = size, histories[at, 0]
        most_moments = max(most_moments, moments)
        for number in range(1, moments + 1):
            visit = histories[at + number, 1]
            if visits[visit] <= begin:
                visits[visit] = begin + number
            out[begin + number, 0] = histories[at + number, 0]
            out[begin + number, 1] = NO_VISIT if visit == NO_VISIT else visits[visit] - begin
        at, size, previous = at + 1 + moments, size + 1 + moments, END
        while histories[at, 0] != END:
            concept = numbers[histories[at, 0]]
            if concept != ABSENT:
                persons[concept] += concept != previous
                out[size, 0], out[size, 1] = concept, histories[at, 1]
                size, previous = size + 1, concept
            at += 1
        out[size, 0] = END
        at, size = at + 1, size + 1
        out[begin, 0], out[begin, 1] = moments, size - begin
    return size, most_moments


@numba.njit(cache=True, nogil=True)
def _find_places(histories: Ints, starts: Ints, held: Ints, places: Ints) -> None:
    begin = size = 0
    while begin < len(histories):
        at, previous = begin + 1 + histories[begin, 0], END
        while histories[at, 0] != END:
            concept = histories[at, 0]
            if concept != previous:
                place = starts[concept]
                places[place, 0], places[place, 1], places[place, 2] = begin, at, size
                held[size] = concept
                starts[concept], size = place + 1, size + 1
            at, previous = at + 1, concept
        held[size] = END
        begin, size = begin + histories[begin, 1], size + 1


@numba.njit(cache=True, nogil=True)
def _screen(held: Ints, starts: Ints, places: Ints, first: int, persons: Ints) -> None:
    for number in range(len(persons)):
        row = persons[number]
        for place in range(starts[first + number], starts[first + number + 1]):
            at = places[place, 2] + 1
            while held[uintp(at)] != END:
                partner = uintp(held[uintp(at)] - first)
                row[partner] += row[partner] < _MOST_SCREENED
                at += 1


@numba.njit(cache=True, nogil=True)
def _count(
    indexed: Indexed, pairs: Ints, slots: Ints, marks: Ints, masks: Ints, table: Ints
) -> None:
    """`slots` gives the row of the table for each partner of the concept in hand."""
    histories, _, starts, places, _ = indexed
    first = stop = 0
    while first < len(pairs):
        concept = pairs[first, 0]
        while stop < len(pairs) and pairs[stop, 0] == concept:
            slots[uintp(pairs[stop, 1])] = stop + 1
            stop += 1
        for place in range(starts[concept], starts[concept + 1]):
            end = _measure_moments(histories, places[place, 0], places[place, 1], marks, masks)
            _add_partners(histories, end, masks, slots, table)
        for pair in range(first, stop):
            slots[uintp(pairs[pair, 1])] = 0
        first = stop


@numba.njit(cache=True, nogil=True)
def _measure_moments(histories: Ints, begin: int, place: int, marks: Ints, masks: Ints) -> int:
    """How near each of a person's moments is to the concept at `place`. Gives its events' end."""
    moments = begin + 1
    dated = end = place
    while histories[uintp(end), 0] == histories[uintp(place), 0]:
        moment = uintp(moments + histories[uintp(end), 1])
        marks[uintp(histories[moment, 1])] = place
        dated += histories[moment, 0] == NO_DAY
        end += 1
    marks[NO_VISIT] = 0

    # Moments and the concept's events are both in order of day, so its nearest days move forward.
    before = after = -_FAR
    for number in range(histories[begin, 0]):
        day, visit = histories[uintp(moments + number), 0], histories[uintp(moments + number), 1]
        while after < day and dated < end:
            before, after = after, histories[uintp(moments + histories[uintp(dated), 1]), 0]
            dated += 1
        gap = min(day - before, abs(day - after))
        mask = int(marks[uintp(visit)] == place)
        for window in range(len(_GAPS)):
            mask |= (gap <= _GAPS[window]) << (window + 1)
        masks[uintp(number)] = mask
    return end


@numba.njit(cache=True, nogil=True)
def _add_partners(histories: Ints, at: int, masks: Ints, slots: Ints, table: Ints) -> None:
    """Enter the person once for each later concept, under the nearest that its events come."""
    partner, mask = histories[uintp(at), 0], 0
    while partner != END:
        mask |= masks[uintp(histories[uintp(at), 1])]
        at += 1
        following = histories[uintp(at), 0]
        # Whether a partner's events end here is unpredictable, so no branch depends on it.
        is_last = following != partner
        table[slots[uintp(partner)], _COLUMNS[uintp(mask)]] += is_last
        partner, mask = following, mask * (not is_last)
