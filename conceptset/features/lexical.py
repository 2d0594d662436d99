"""How alike two concepts' names are, by rapidfuzz's definitions.

Every measure here is a table with a cell for each two letters. Pairs of like length stand side by
side in 64 lanes, one byte each, so that one instruction fills the same cell of all their tables.
`a` and `b` are the shorter and the longer names, `m` and `n` their lengths.
"""

from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from numba import njit
from numpy import float32, uint8

from conceptset.arrays import Floats, Ints, Links, Rows
from conceptset.features.lanes import (
    LANES,
    every,
    least,
    load,
    most,
    store,
    where,
    zip_high,
    zip_low,
)
from conceptset.vocabulary.concepts import Vocabulary

NAMES = ("levenshtein_distance", "levenshtein_ratio", "jaro", "jaro_winkler", "partial_ratio")

#: The CDM's limit for a name. It lets every position and distance fit a byte.
MAX_LETTERS = 255
#: What fills a lane after its name ends. Neither matches a letter, or the other.
SHORT_PADDING, LONG_PADDING = 0, 1


def build_spellings(vocabulary: Vocabulary, folder: Path) -> None:
    """Save each name in lower case, a byte a letter. Letters past Latin-1 share the upper 128."""
    letters, lengths = [], [np.zeros(1, np.int32)]
    for start in range(0, len(vocabulary), 100_000):
        names = pc.utf8_lower(vocabulary.concepts["concept_name"].slice(start, 100_000))
        names = pc.utf8_slice_codeunits(names, 0, MAX_LETTERS)
        points = np.frombuffer("".join(names.to_pylist()).encode("utf-32-le"), "<u4")
        codes = np.where(points < 128, points, points | 128).astype(uint8)
        letters.append(np.maximum(codes, LONG_PADDING + 1))
        lengths.append(pc.utf8_length(names).to_numpy())
    letters.append(np.zeros(MAX_LETTERS + LANES, uint8))  # Loads run past the end of a name.
    Links(np.cumsum(np.concatenate(lengths)), np.concatenate(letters)).save(folder, "spellings")


class Lexical:
    def __init__(self, folder: Path) -> None:
        self._spellings = Links.open(folder, "spellings")

    def fill(self, left: Rows, right: Rows, out: Floats) -> None:
        starts, letters = self._spellings.starts, self._spellings.targets
        pairs, short, long, shapes = _orient(starts, left, right)
        out[:] = np.nan
        _compare(starts, letters, pairs, short, long, np.argsort(shapes, kind="stable"), out)


@njit(cache=True, nogil=True)
def _orient(starts: Ints, left: Rows, right: Rows) -> tuple[Ints, Rows, Rows, Ints]:
    """The comparisons to make: the pair, its shorter and longer name, and a key to group them by.

    Partial ratio slides the shorter name along the longer, so names of one length are compared
    both ways. A pair with an empty name is not compared.
    """
    pairs, short, long = np.empty((3, 2 * len(left)), np.int64)
    shapes = np.empty(2 * len(left), np.uint16)
    count = 0
    for pair in range(len(left)):
        for a, b in ((left[pair], right[pair]), (right[pair], left[pair])):
            m, n = starts[a + 1] - starts[a], starts[b + 1] - starts[b]
            pairs[count], short[count], long[count] = pair, a, b
            shapes[count] = (n // 8) << 8 | m
            count += (m > 0) & (m <= n)
    return pairs[:count], short[:count], long[:count], shapes[:count]


@njit(cache=True, nogil=True, error_model="numpy")
def _compare(
    starts: Ints, letters: Ints, pairs: Ints, short: Rows, long: Rows, order: Ints, out: Floats
) -> None:
    for first in range(0, len(order), LANES):
        block = order[first : first + LANES]
        a, m = _into_lanes(starts, letters, short[block], SHORT_PADDING)
        b, n = _into_lanes(starts, letters, long[block], LONG_PADDING)
        distance, origins, a_free, b_free = _fill_tables(a, m, b, n)
        jaro, winkler = _jaro(a, a_free, m, b, b_free, n)
        ratio, partial = _ratios(origins, m, n)
        for lane in range(len(block)):
            pair = np.uint64(pairs[block[lane]])
            out[pair, 0], out[pair, 1] = distance[lane], ratio[lane]
            out[pair, 2], out[pair, 3] = jaro[lane], winkler[lane]
            out[pair, 4] = np.fmax(partial[lane], out[pair, 4])


@njit(cache=True, nogil=True)
def _into_lanes(starts: Ints, letters: Ints, rows: Rows, padding: int) -> tuple[Ints, Ints]:
    """The names' first letters, then their second letters and so on; and the names' lengths."""
    firsts, lengths = np.zeros(LANES, np.int64), np.zeros(LANES, uint8)
    for lane, row in enumerate(rows):
        firsts[lane], lengths[lane] = starts[row], starts[row + 1] - starts[row]
    longest = int(np.int64(lengths.max()))
    columns = np.empty(longest * LANES, uint8)
    square, spare = np.empty(LANES * LANES, uint8), np.empty(LANES * LANES, uint8)
    for offset in range(0, longest, LANES):
        for lane in range(LANES):
            store(square, lane * LANES, load(letters, firsts[lane] + offset))
        # Six perfect shuffles of its rows transpose a square of 64 by 64.
        for _ in range(6):
            for row in range(0, len(square) // 2, LANES):
                upper, lower = load(square, row), load(square, row + len(square) // 2)
                store(spare, 2 * row, zip_low(upper, lower))
                store(spare, 2 * row + LANES, zip_high(upper, lower))
            square, spare = spare, square
        for position in range(offset, min(offset + LANES, longest)):
            letter = load(square, (position - offset) * LANES)
            store(columns, position * LANES, where(load(lengths, 0) > position, letter, padding))
    return columns, lengths


@njit(cache=True, nogil=True)
def _fill_tables(a: Ints, m: Ints, b: Ints, n: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """Three tables in one sweep, because each alone would leave the processor waiting.

    Levenshtein's cells are kept as their differences from their neighbours, plus one. In Jaro's, a
    letter takes the first free one like it within reach, and both become padding. The third is
    seaweed combing: the longest common subsequence of `a` and `b[start:end]` has as many letters
    as `origins[start:end]` has values of at most `start`.
    """
    rises, origins = np.full(len(b), 2, uint8), np.empty(len(b), uint8)
    for j in range(0, len(b), LANES):
        store(origins, j, every(j // LANES + 1))
    a_free, b_free = a.copy(), b.copy()
    reach = load(_reach(n), 0)

    for i in range(0, len(a), LANES):
        letter = free = load(a, i)
        drop, carried = every(2), every(0)
        for j in range(0, len(b), LANES):
            same = letter == load(b, j)

            rise = load(rises, j)
            step = least(least(where(same, 0, 1), rise), drop)
            store(rises, j, where(letter == SHORT_PADDING, rise, step - drop + 2))
            drop = step + (every(2) - rise)

            other = load(b_free, j)
            taken = (free == other) & (reach >= abs(i - j) // LANES)
            store(b_free, j, where(taken, LONG_PADDING, other))
            free = where(taken, SHORT_PADDING, free)

            origin = load(origins, j)
            store(origins, j, where(same, carried, most(carried, origin)))
            carried = where(same, origin, least(carried, origin))
        store(a_free, i, free)

    total, distance = load(m, 0), np.empty(LANES, uint8)
    for j in range(0, len(b), LANES):
        total = where(load(b, j) == LONG_PADDING, total, total + load(rises, j) - 1)
    store(distance, 0, total)
    return distance, origins, a_free, b_free


@njit(cache=True, nogil=True)
def _reach(n: Ints) -> Ints:
    """How far apart Jaro lets two matching letters be."""
    reach = np.empty(LANES, uint8)
    for lane in range(LANES):
        reach[lane] = max(n[lane] // 2 - 1, 0)
    return reach


@njit(cache=True, nogil=True, error_model="numpy")
def _jaro(a: Ints, a_free: Ints, m: Ints, b: Ints, b_free: Ints, n: Ints) -> tuple[Floats, Floats]:
    """Jaro and Jaro-Winkler. The k-th matched letters of the two names are in order if alike."""
    ranks, rank = np.empty(len(b), uint8), every(0)
    for j in range(0, len(b), LANES):
        untouched = load(b, j) == load(b_free, j)
        rank = where(untouched, rank, rank + 1)
        store(ranks, j, where(untouched, 0, rank))

    widest = int(np.int64(n.max())) // 2 * LANES
    rank = ordered = every(0)
    for i in range(0, len(a), LANES):
        letter, partner = load(a, i), every(0)
        untouched = letter == load(a_free, i)
        rank = where(untouched, rank, rank + 1)
        for j in range(max(0, i - widest), min(len(b), i + widest + LANES), LANES):
            partner = partner | (load(b, j) & (load(ranks, j) == rank))
        ordered = where(untouched, ordered, ordered + ((partner == letter) & 1))

    prefix, unbroken = every(0), every(1)
    for i in range(0, min(len(a), 4 * LANES), LANES):
        unbroken = unbroken & (load(a, i) == load(b, i))
        prefix = prefix + unbroken

    counts, (jaro, winkler) = np.empty((3, LANES), uint8), np.empty((2, LANES))
    for row, lanes in enumerate((rank, ordered, prefix)):
        store(counts, row * LANES, lanes)
    for lane in range(LANES):
        found = np.int32(counts[0, lane])
        kept = found - (found - np.int32(counts[1, lane])) // 2
        score = (found / m[lane] + found / n[lane] + kept / found) / 3 if found else 0.0
        jaro[lane] = score
        winkler[lane] = score + counts[2, lane] * 0.1 * (1 - score) if score > 0.7 else score
    return jaro, winkler


@njit(cache=True, nogil=True, error_model="numpy")
def _ratios(origins: Ints, m: Ints, n: Ints) -> tuple[Floats, Floats]:
    """The ratio of the whole names, and the best over windows of the shorter one's length.

    A window may hang over either end of the longer name.
    """
    # What each prefix of the longer name has in common with the shorter; then each later window.
    commons, widths = np.empty(2 * len(origins), uint8), np.empty(2 * len(origins), uint8)
    short, long, whole = load(m, 0), load(n, 0), every(0)
    longest = int(np.int64(m.max())) * LANES
    for j in range(0, len(origins), LANES):
        start = j // LANES
        whole = whole + ((load(origins, j) == 0) & (long > start) & 1)
        store(commons, j, whole & (short > start))
        store(widths, j, every(start + 1))

        common, width = every(0), least(short, most(long, start) - start)
        for offset in range(0, min(longest, len(origins) - j), LANES):
            inside = (every(start) >= load(origins, j + offset)) & (width > offset // LANES)
            common = common - inside
        store(commons, len(origins) + j, common)
        store(widths, len(origins) + j, width)

    best = np.zeros(LANES, float32)
    for window in range(0, len(commons), LANES):
        for lane in range(LANES):
            cell = np.uint64(window + lane)
            best[lane] = max(best[lane], _ratio(commons[cell], m[lane], widths[cell]))
    store(commons, 0, whole)
    ratio = np.empty(LANES, float32)
    for lane in range(LANES):
        ratio[lane] = _ratio(commons[lane], m[lane], n[lane])
    return ratio, best


@njit(cache=True, nogil=True, error_model="numpy")
def _ratio(common: uint8, first: uint8, second: uint8) -> float32:
    return float32(2) * float32(common) / (float32(first) + float32(second))
