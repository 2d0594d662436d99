"""How alike two concepts' names are, by rapidfuzz's definitions.

Every measure here is a table with a cell for each two letters. Pairs of like length stand side by
side in lanes, one byte each, and the innermost loops run over the lanes, so that the compiler
fills the same cell of many pairs with one instruction.
"""

from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from numba import njit
from numpy import float32, uint8

from conceptset.arrays import Floats, Ints, Links, Rows
from conceptset.vocabulary.concepts import Vocabulary

NAMES = ("levenshtein_distance", "levenshtein_ratio", "jaro", "jaro_winkler", "partial_ratio")

#: The CDM's limit for a name. It lets every position and distance fit a byte.
MAX_LETTERS = 255
LANES = 256
#: Just 0.7 earns no bonus, however its sum rounds.
LEAST_FOR_BONUS = 0.7 + 1e-9
#: What fills a lane after its name ends. Neither matches a letter, or the other.
SHORT_PADDING, LONG_PADDING = 0, 1


def build_spellings(vocabulary: Vocabulary, folder: Path) -> None:
    """Save each name in lower case, a byte a letter. Letters past Latin-1 share the upper 128."""
    letters, lengths = [np.zeros(0, uint8)], [np.zeros(1, np.int32)]
    for start in range(0, len(vocabulary), 100_000):
        names = pc.utf8_lower(vocabulary.concepts["concept_name"].slice(start, 100_000))
        names = pc.utf8_slice_codeunits(names, 0, MAX_LETTERS)
        points = np.frombuffer("".join(names.to_pylist()).encode("utf-32-le"), "<u4")
        codes = np.where(points < 128, points, points | 128).astype(uint8)
        letters.append(np.maximum(codes, LONG_PADDING + 1))
        lengths.append(pc.utf8_length(names).to_numpy())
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
        distances = _levenshtein(a, m, b)
        jaro = _jaro(a, m, b, n)
        ratio, partial = _ratios(_comb(a, b), m, n)
        for lane in range(len(block)):
            prefix = 0
            while prefix < min(4, m[lane]) and a[prefix, lane] == b[prefix, lane]:
                prefix += 1
            bonus = prefix * 0.1 * (1 - jaro[lane]) if jaro[lane] > LEAST_FOR_BONUS else 0.0
            pair = pairs[block[lane]]
            out[pair, 0] = distances[n[lane] - 1, lane]
            out[pair, 1] = ratio[lane]
            out[pair, 2] = jaro[lane]
            out[pair, 3] = jaro[lane] + bonus
            out[pair, 4] = np.fmax(out[pair, 4], partial[lane])


@njit(cache=True, nogil=True)
def _into_lanes(starts: Ints, letters: Ints, rows: Rows, padding: int) -> tuple[Ints, Ints]:
    """The names as columns, and their lengths."""
    lengths = np.zeros(LANES, uint8)
    for lane, row in enumerate(rows):
        lengths[lane] = starts[row + 1] - starts[row]
    columns = np.full((np.int64(lengths.max()), LANES), padding, uint8)
    for lane, row in enumerate(rows):
        start = np.uint64(starts[row])  # Unsigned, which spares a test for negative indexes.
        for position in range(np.uint64(lengths[lane])):
            columns[position, lane] = letters[start + position]
    return columns, lengths


@njit(cache=True, nogil=True)
def _levenshtein(a: Ints, m: Ints, b: Ints) -> Ints:
    """The edit distance from `a` to each prefix of `b`."""
    row = np.empty(b.shape, uint8)
    before, diagonal = np.empty(LANES, uint8), np.empty(LANES, uint8)
    for j in range(len(b)):
        for lane in range(LANES):
            row[j, lane] = j + 1
    for i in range(len(a)):
        for lane in range(LANES):
            diagonal[lane], before[lane] = i, i + 1
        for j in range(len(b)):
            for lane in range(LANES):
                above, corner = row[j, lane], diagonal[lane]
                costs = (a[i, lane] != b[j, lane]) & (min(above, before[lane]) >= corner)
                cell = uint8(corner + uint8(costs))
                diagonal[lane], before[lane] = above, cell
                row[j, lane] = cell if uint8(i) < m[lane] else above
    return row


@njit(cache=True, nogil=True, error_model="numpy")
def _jaro(a: Ints, m: Ints, b: Ints, n: Ints) -> Floats:
    reach, matches, in_order = np.zeros((3, LANES), uint8)
    for lane in range(LANES):
        reach[lane] = max(n[lane] // 2 - 1, 0)
    widest = int(np.int64(reach.max()))

    # A letter of `a` takes the first free one like it within reach; both become padding.
    a_free, b_free = a.copy(), b.copy()
    for i in range(len(a)):
        for j in range(max(0, i - widest), min(len(b), i + widest + 1)):
            gap = uint8(abs(i - j))
            for lane in range(LANES):
                x, y = a_free[i, lane], b_free[j, lane]
                taken = (x == y) & (gap <= reach[lane])
                a_free[i, lane] = uint8(SHORT_PADDING) if taken else x
                b_free[j, lane] = uint8(LONG_PADDING) if taken else y

    a_ranks, b_ranks = _rank_taken(a, a_free), _rank_taken(b, b_free)
    for i in range(len(a)):
        for lane in range(LANES):
            matches[lane] = max(matches[lane], a_ranks[i, lane])
        for j in range(max(0, i - widest), min(len(b), i + widest + 1)):
            for lane in range(LANES):
                rank = a_ranks[i, lane]
                agree = (rank != 0) & (rank == b_ranks[j, lane]) & (a[i, lane] == b[j, lane])
                in_order[lane] += uint8(agree)

    jaro = np.empty(LANES)
    for lane in range(LANES):
        found = np.int32(matches[lane])
        kept = found - (found - np.int32(in_order[lane])) // 2
        jaro[lane] = (found / m[lane] + found / n[lane] + kept / found) / 3 if found else 0.0
    return jaro


@njit(cache=True, nogil=True)
def _rank_taken(letters: Ints, free: Ints) -> Ints:
    """Number the matched letters of each name from 1; the others get 0."""
    ranks, count = np.empty(letters.shape, uint8), np.zeros(LANES, uint8)
    for i in range(len(letters)):
        for lane in range(LANES):
            taken = letters[i, lane] != free[i, lane]
            count[lane] += uint8(taken)
            ranks[i, lane] = count[lane] * uint8(taken)
    return ranks


@njit(cache=True, nogil=True)
def _comb(a: Ints, b: Ints) -> Ints:
    """Seaweed combing, which answers for every window of `b` at once.

    The longest common subsequence of `a` and `b[start:end]` has as many letters as
    `origins[start:end]` has values of at most `start`.
    """
    origins, carried = np.empty(b.shape, uint8), np.empty(LANES, uint8)
    for j in range(len(b)):
        for lane in range(LANES):
            origins[j, lane] = j + 1
    for i in range(len(a)):
        carried[:] = 0
        for j in range(len(b)):
            for lane in range(LANES):
                across, down = carried[lane], origins[j, lane]
                turn = (a[i, lane] == b[j, lane]) | (across > down)
                carried[lane] = down if turn else across
                origins[j, lane] = across if turn else down
    return origins


@njit(cache=True, nogil=True, error_model="numpy")
def _ratios(origins: Ints, m: Ints, n: Ints) -> tuple[Floats, Floats]:
    """The ratio of the whole names, and the best over windows of the shorter one's length.

    A window may hang over either end of the longer name.
    """
    common, width = np.zeros(LANES, uint8), np.zeros(LANES, uint8)
    whole, best = np.empty(LANES, float32), np.zeros(LANES, float32)
    for j in range(len(origins)):
        for lane in range(LANES):
            common[lane] += uint8((origins[j, lane] == 0) & (uint8(j) < n[lane]))
            score = _ratio(common[lane], m[lane], uint8(j + 1))
            best[lane] = max(best[lane], score if uint8(j) < m[lane] else float32(0))
    for lane in range(LANES):
        whole[lane] = _ratio(common[lane], m[lane], n[lane])

    longest = np.int64(m.max())
    for start in range(1, len(origins)):
        for lane in range(LANES):
            common[lane] = 0
            width[lane] = min(m[lane], uint8(max(n[lane], uint8(start)) - uint8(start)))
        window = origins[start : start + longest]
        for j in range(len(window)):
            for lane in range(LANES):
                common[lane] += uint8((window[j, lane] <= uint8(start)) & (uint8(j) < width[lane]))
        for lane in range(LANES):
            best[lane] = max(best[lane], _ratio(common[lane], m[lane], width[lane]))
    return whole, best


@njit(cache=True, nogil=True, error_model="numpy")
def _ratio(common: uint8, first: uint8, second: uint8) -> float32:
    return float32(2) * float32(common) / (float32(first) + float32(second))
