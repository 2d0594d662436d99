"""Counts the persons of every pair of concepts, in all windows at once, from histories.

One concept is taken at a time, with every history that holds it. Its pairs add up in a small
dense table, so those under the threshold are dropped before they take any memory.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy import uintp  # An unsigned index spares numba its check for a negative one.

from conceptset.arrays import ABSENT, Ints
from conceptset.counts import DAY_WINDOWS, WINDOWS
from conceptset.warehouse.cdm import NO_DAY
from conceptset.warehouse.histories import END, NO_VISIT

_GAPS = tuple(DAY_WINDOWS.values())
_WINDOWS = len(WINDOWS)
_FAR = 1 << 29

#: How near two events are is a mask, with a bit for each of WINDOWS but the last, which always
#: holds. The windows of days nest, so few masks occur. Each has a column in the table of partners.
_DAY_MASKS = [sum(2 << bit for bit in range(first, len(_GAPS))) for first in range(len(_GAPS) + 1)]
_MASKS = np.array([days | same_visit for days in _DAY_MASKS for same_visit in (0, 1)])
_COLUMNS = np.zeros(_MASKS.max() + 1, np.uint8)
_COLUMNS[_MASKS] = range(len(_MASKS))

#: A found pair is a row: its two concepts, then its persons in each of WINDOWS.
NO_PAIRS: Ints = np.empty((0, 2 + _WINDOWS), np.int32)


class Batch(NamedTuple):
    """Histories of the frequent concepts, which are numbered from zero, and an index of them."""

    histories: Ints
    #: For each concept, its rows of `places`.
    starts: Ints
    #: Where a history that has the concept begins, and where the concept first stands in it.
    places: Ints
    most_moments: int
    last_visit: int


def index(histories: Ints, numbers: Ints, concepts: int) -> Batch:
    """Renumber the concepts in place, dropping those whose number is ABSENT."""
    persons = np.zeros(concepts, np.int64)
    most_moments, last_visit = _renumber(histories, numbers, persons)
    starts = np.concatenate([[0], np.cumsum(persons)])
    places = np.empty((starts[-1], 2), np.int32)
    _find_places(histories, starts.copy(), places)
    return Batch(histories, starts, places, most_moments, last_visit)


@numba.njit(cache=True, nogil=True)
def _renumber(histories: Ints, numbers: Ints, persons: Ints) -> tuple[int, int]:
    """Also counts each concept's persons, and notes each history's length in its first row."""
    begin = most_moments = last_visit = 0
    while begin < len(histories):
        most_moments = max(most_moments, histories[begin, 0])
        at = kept = begin + 1 + histories[begin, 0]
        for moment in range(begin + 1, at):
            last_visit = max(last_visit, histories[moment, 1])
        previous = END
        while histories[at, 0] != END:
            concept = numbers[histories[at, 0]]
            if concept != ABSENT:
                persons[concept] += concept != previous
                histories[kept, 0], histories[kept, 1] = concept, histories[at, 1]
                previous = concept
                kept += 1
            at += 1
        histories[kept, 0] = END
        histories[begin, 1] = at + 1 - begin
        begin = at + 1
    return most_moments, last_visit


@numba.njit(cache=True, nogil=True)
def _find_places(histories: Ints, starts: Ints, places: Ints) -> None:
    begin = 0
    while begin < len(histories):
        at, previous = begin + 1 + histories[begin, 0], END
        while histories[at, 0] != END:
            concept = histories[at, 0]
            if concept != previous:
                places[starts[concept], 0], places[starts[concept], 1] = begin, at
                starts[concept] += 1
            at, previous = at + 1, concept
        begin += histories[begin, 1]


@numba.njit(cache=True, nogil=True)
def count_pairs(batch: Batch, first: int, stop: int, earlier: Ints, fewest: int) -> Ints:
    """The pairs of concepts `first` to `stop` with later concepts, added to `earlier` ones.

    A pair is kept if it has `fewest` persons or more.
    """
    histories, starts, places, most_moments, last_visit = batch
    concepts = len(starts) - 1
    table = np.zeros((concepts, len(_MASKS)), np.int32)
    marks = np.zeros(last_visit + 1, np.int32)
    masks = np.empty(most_moments, np.uint8)
    found = np.empty(((stop - first) * (concepts - first), 2 + _WINDOWS), np.int32)
    size = taken = 0
    for concept in range(first, stop):
        for slot in range(starts[concept], starts[concept + 1]):
            end = _measure_moments(histories, places[slot, 0], places[slot, 1], marks, masks)
            _add_partners(histories, end, masks, table)
        for partner in range(concept + 1, concepts):
            persons = 0
            for column in range(len(_MASKS)):
                persons += table[uintp(partner), column]
            known = taken < len(earlier) and earlier[taken, 0] == concept
            known = known and earlier[taken, 1] == partner
            if persons + (earlier[taken, -1] if known else 0) >= fewest:
                found[size, 0], found[size, 1] = concept, partner
                for window in range(_WINDOWS):
                    within = earlier[taken, 2 + window] if known else 0
                    for column in range(len(_MASKS)):
                        if window == _WINDOWS - 1 or _MASKS[column] >> window & 1:
                            within += table[partner, column]
                    found[size, 2 + window] = within
                size += 1
            taken += known
            if persons:
                for column in range(len(_MASKS)):
                    table[uintp(partner), column] = 0
    return found[:size].copy()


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
def _add_partners(histories: Ints, at: int, masks: Ints, table: Ints) -> None:
    """Enter the person once for each later concept, under the nearest that its events come."""
    partner, mask = histories[uintp(at), 0], 0
    while partner != END:
        mask |= masks[uintp(histories[uintp(at), 1])]
        at += 1
        following = histories[uintp(at), 0]
        # Whether a partner's events end here is unpredictable, so no branch depends on it.
        is_last = following != partner
        table[uintp(partner), _COLUMNS[uintp(mask)]] += is_last
        partner, mask = following, mask * (not is_last)
