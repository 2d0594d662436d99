"""Counts the persons of every pair of concepts, in all windows at once, from histories.

One concept is taken at a time, with every history that holds it. Its pairs add up in a small
dense table, so those under the threshold are dropped before they take any memory.
"""

from typing import NamedTuple

import numba
import numpy as np

from conceptset.arrays import ABSENT, Ints
from conceptset.counts import DAY_WINDOWS, WINDOWS
from conceptset.warehouse.cdm import NO_DAY
from conceptset.warehouse.histories import CONCEPT, DAY, END, VISIT

_GAPS = tuple(DAY_WINDOWS.values())
_COLUMNS = len(WINDOWS)
_FAR = 1 << 30

#: A found pair is a row: its two concepts, then its persons in each of WINDOWS.
NO_PAIRS: Ints = np.empty((0, 2 + _COLUMNS), np.int32)


class Batch(NamedTuple):
    """Histories of the frequent concepts, which are numbered from zero, and an index of them."""

    histories: Ints
    #: For each concept, where it first stands in each history that has it.
    starts: Ints
    places: Ints
    visits: int


def index(histories: Ints, numbers: Ints, concepts: int) -> Batch:
    """Renumber the concepts in place, dropping those whose number is ABSENT."""
    persons = np.zeros(concepts, np.int64)
    histories = histories[: _renumber(histories, numbers, persons)]
    starts = np.concatenate([[0], np.cumsum(persons)])
    places = np.empty(starts[-1], np.int32)
    _find_places(histories, starts.copy(), places)
    return Batch(histories, starts, places, int(histories[:, VISIT].max(initial=ABSENT)) + 1)


@numba.njit(cache=True, nogil=True)
def _renumber(histories: Ints, numbers: Ints, persons: Ints) -> int:
    """Also drops repeated rows and counts each concept's persons. Gives the rows that are left."""
    size = 0
    last_concept = last_day = last_visit = END
    for at in range(len(histories)):
        row, day, visit = histories[at, CONCEPT], histories[at, DAY], histories[at, VISIT]
        concept = END if row == END else numbers[row]
        if row != END and concept == ABSENT:
            continue
        if concept == last_concept and day == last_day and visit == last_visit:
            continue
        if concept != END and concept != last_concept:
            persons[concept] += 1
        histories[size, CONCEPT] = last_concept = concept
        histories[size, DAY] = last_day = day
        histories[size, VISIT] = last_visit = visit
        size += 1
    return size


@numba.njit(cache=True, nogil=True)
def _find_places(histories: Ints, starts: Ints, places: Ints) -> None:
    previous = END
    for at in range(len(histories)):
        concept = histories[at, CONCEPT]
        if concept != END and concept != previous:
            places[starts[concept]] = at
            starts[concept] += 1
        previous = concept


@numba.njit(cache=True, nogil=True)
def count_pairs(batch: Batch, first: int, stop: int, earlier: Ints, fewest: int) -> Ints:
    """The pairs of concepts `first` to `stop` with later concepts, added to `earlier` ones.

    A pair is kept if it has `fewest` persons or more.
    """
    concepts = len(batch.starts) - 1
    # A person is entered only in the narrowest window; the wider ones are summed at the end.
    table = np.zeros((concepts, _COLUMNS), np.int32)
    # The last entry stands for "no visit", and is never marked.
    marks = np.zeros(batch.visits + 1, np.int32)
    found = np.empty(((stop - first) * (concepts - first), 2 + _COLUMNS), np.int32)
    size = taken = 0
    for concept in range(first, stop):
        for place in batch.places[batch.starts[concept] : batch.starts[concept + 1]]:
            _add_person(batch.histories, place, marks, table)
        for partner in range(concept + 1, concepts):
            persons = 0
            for column in range(1, _COLUMNS):
                persons += table[partner, column]
            known = taken < len(earlier) and earlier[taken, 0] == concept
            known = known and earlier[taken, 1] == partner
            if not persons and not known:
                continue
            pair = found[size]
            pair[0], pair[1], pair[2] = concept, partner, table[partner, 0]
            table[partner, 0] = persons = 0
            for column in range(1, _COLUMNS):
                persons += table[partner, column]
                pair[2 + column] = persons
                table[partner, column] = 0
            if known:
                for column in range(2, 2 + _COLUMNS):
                    pair[column] += earlier[taken, column]
                taken += 1
            size += pair[-1] >= fewest
    return found[:size].copy()


@numba.njit(cache=True, nogil=True, inline="always")
def _add_person(histories: Ints, place: int, marks: Ints, table: Ints) -> None:
    """Enter the pairs of the concept at `place` with each later concept of the same person."""
    mark = place + 1
    dated = end = place
    while histories[end, CONCEPT] == histories[place, CONCEPT]:
        if histories[end, VISIT] != ABSENT:
            marks[histories[end, VISIT]] = mark
        dated += histories[end, DAY] == NO_DAY
        end += 1

    at = end
    while histories[at, CONCEPT] != END:
        partner = histories[at, CONCEPT]
        gap, shares_visit, near = _FAR, False, dated
        while histories[at, CONCEPT] == partner:
            shares_visit |= marks[histories[at, VISIT]] == mark
            if near < end:
                # Both runs are in order of day, so the nearest day only moves forward.
                day = histories[at, DAY]
                while near + 1 < end and histories[near + 1, DAY] <= day:
                    near += 1
                after = min(near + 1, end - 1)
                gap = min(gap, abs(day - histories[near, DAY]), abs(day - histories[after, DAY]))
            at += 1
        window = 1
        for longest in _GAPS:
            window += gap > longest
        table[partner, 0] += shares_visit
        table[partner, window] += 1
