"""Writes pairs as each concept's partners, in both directions, without holding them all."""

from collections.abc import Iterable
from pathlib import Path
from typing import IO

import numba
import numpy as np

from conceptset.arrays import Ints, Links, among, save_arrays
from conceptset.counts import WINDOWS
from conceptset.errors import InputError
from conceptset.warehouse.counting.spool import Kept, Spool

#: What a partner and its counts take in memory.
_LINK_BYTES = 4 * (1 + len(WINDOWS))


def save_partners(parts: Iterable[Ints], concepts: int, folder: Path, memory_bytes: int) -> None:
    """Write what `Counts` opens as `partners` and `pair_persons`, from the parts of a `Tally`."""
    # Counting is still under way, and has the rest of the memory.
    spool, kept = Spool(folder, memory_bytes // 8), []
    starts = np.zeros(concepts + 1, np.int64)
    for part in parts:
        np.add.at(starts, part[:, :2].ravel() + 1, 1)
        kept.append(spool.keep(part))
    np.cumsum(starts, out=starts)
    save_arrays(folder, partners_starts=starts)

    links, links_at_once = int(starts[-1]), memory_bytes // 4 // _LINK_BYTES
    with (
        (folder / "partners_targets.npy").open("wb") as partners_file,
        (folder / "pair_persons.npy").open("wb") as persons_file,
    ):
        _write_header(partners_file, (links,))
        _write_header(persons_file, (links, len(WINDOWS)))
        first = 0
        while first < concepts:
            fitting = np.searchsorted(starts, starts[first] + links_at_once, side="right") - 1
            stop = max(int(fitting), first + 1)
            partners, persons = _collect(kept, first, starts[first : stop + 1] - starts[first])
            partners_file.write(partners.data)
            persons_file.write(persons.ravel().data)
            del partners, persons
            first = stop


def _write_header(file: IO[bytes], shape: tuple[int, ...]) -> None:
    header = {"descr": np.dtype(np.int32).str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)


def _collect(parts: list[Kept], first: int, starts: Ints) -> tuple[Ints, Ints]:
    """The partners of the concepts from `first` on that `starts` covers, and their counts."""
    partners = np.empty(starts[-1], np.int32)
    persons = np.empty((starts[-1], len(WINDOWS)), np.int32)
    slots = starts[:-1].copy()
    for part in parts:
        _place(part(), first, slots, partners, persons)
    if _ascend(partners, starts):  # Our own pairs come in order, and a warehouse's need not.
        return partners, persons
    owners = np.repeat(np.arange(len(slots), dtype=np.int32), np.diff(starts))
    links, order = Links.from_pairs(owners, partners, len(slots))
    if not _ascend(links.targets, starts):
        raise InputError(
            "The aggregates hold a pair of concepts twice. Export each query's answer once, "
            "and check that CONCEPT has one row for each concept."
        )
    return links.targets, persons.take(order, axis=0)


def _ascend(partners: Ints, starts: Ints) -> bool:
    """Whether the numbers fall only where another concept's partners begin."""
    return bool(among(starts, np.flatnonzero(partners[1:] <= partners[:-1]) + 1).all())


@numba.njit(cache=True, nogil=True)
def _place(pairs: Ints, first: int, slots: Ints, partners: Ints, persons: Ints) -> None:
    for pair in range(len(pairs)):
        for side in range(2):
            owner = pairs[pair, side] - first
            if 0 <= owner < len(slots):
                partners[slots[owner]] = pairs[pair, 1 - side]
                for window in range(persons.shape[1]):
                    persons[slots[owner], window] = pairs[pair, 2 + window]
                slots[owner] += 1
