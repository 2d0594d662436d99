"""Arrays on disk that processes share by memory map, and sparse links between their rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from conceptset.allowance import check_allowed

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
#: Whole, fractional or true-and-false.
Numbers = NDArray[Any]

#: Positions in the vocabulary's arrays. Concept ids appear only where users meet them.
Rows = Ints

ABSENT = -1
NO_ROWS: Rows = np.empty(0, np.int32)
LINKS_AT_ONCE = 2**20


def save_arrays(folder: Path, **arrays: NDArray[Any]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)


def map_array(folder: Path, name: str) -> NDArray[Any]:
    # A plain view, because the memmap subclass slows every slice.
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r", allow_pickle=False))


def save_table(folder: Path, name: str, table: pa.Table) -> None:
    """Write one chunk, so that taking rows from the mapped table copies only those rows."""
    folder.mkdir(parents=True, exist_ok=True)
    with pa.ipc.new_file(str(folder / f"{name}.arrow"), table.schema) as writer:
        writer.write_table(table.unify_dictionaries().combine_chunks())


def map_table(folder: Path, name: str) -> pa.Table:
    return pa.ipc.open_file(pa.memory_map(str(folder / f"{name}.arrow"))).read_all()


def positions_in(ascending: Ints, values: Ints) -> Ints:
    """Where each value stands in a sorted array, or ABSENT."""
    if not len(ascending):
        return np.full(len(values), ABSENT)
    if _table_pays(ascending, values, span_per_value=25):
        before = np.int64(ascending[0]) - 1
        table = np.full(ascending[-1] - before + 2, ABSENT)
        table[ascending[::-1] - before] = np.arange(len(ascending))[::-1]
        return table.take(values - before, mode="clip")
    found, is_there = _search(ascending, values)
    return np.where(is_there, found, ABSENT)


def among(ascending: Ints, values: Ints) -> Flags:
    """Which of the values a sorted array holds."""
    if _table_pays(ascending, values, span_per_value=1_000):
        return np.isin(values, ascending, kind="table")
    return _search(ascending, values)[1] if len(ascending) else np.zeros(len(values), bool)


def _search(ascending: Ints, values: Ints) -> tuple[Ints, Flags]:
    # For values of a wider type, numpy would first copy all that is searched.
    found = ascending.searchsorted(np.asarray(values).astype(ascending.dtype, copy=False))
    return found, ascending.take(found, mode="clip") == values


def _table_pays(ascending: Ints, values: Ints, span_per_value: int) -> bool:
    """For many values, a table of the span is several times quicker than a search for each."""
    if len(values) < 3_000 or not 0 < len(ascending) < 10 * len(values):
        return False
    return int(ascending[-1]) - int(ascending[0]) < span_per_value * len(values)


def distinct(values: Ints) -> Ints:
    """Sorted distinct values. Sorting is several times faster than np.unique's hashing."""
    ordered = np.sort(values)
    first = np.ones(len(ordered), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return ordered[first]


def first_of_each(values: Ints) -> Ints:
    """Distinct values, in the order in which they first occur."""
    return values[np.sort(np.unique(values, return_index=True)[1])]


def joined(parts: Iterable[Ints]) -> Ints:
    """The sorted distinct values of any number of arrays."""
    return distinct(np.concatenate([NO_ROWS, *parts]))


def group_max(owners: Ints, values: Numbers, size: int, empty: float = 0.0) -> Floats:
    best = np.full(size, -np.inf, np.float32)
    np.maximum.at(best, owners, values.astype(np.float32, copy=False))
    best[best == -np.inf] = empty
    return best


def group_mean(owners: Ints, values: Numbers, size: int) -> Floats:
    counts = np.bincount(owners, minlength=size)
    return np.where(counts, np.bincount(owners, values, size) / np.maximum(counts, 1), np.nan)


@dataclass(frozen=True)
class Links:
    """For each source, its targets in ascending order (compressed sparse rows)."""

    starts: Ints
    targets: Ints

    @classmethod
    def from_pairs(cls, sources: Ints, targets: Ints, size: int) -> tuple[Self, Ints]:
        """The links, and the order that aligns an array of pair values with `targets`."""
        order = np.argsort(sources.astype(np.int64) << 32 | targets, kind="stable")
        starts = np.zeros(size + 1, np.int64)
        np.cumsum(np.bincount(sources, minlength=size), out=starts[1:])
        return cls(starts, targets[order].astype(np.int32, copy=False)), order

    @classmethod
    def from_distinct_pairs(cls, sources: Ints, targets: Ints, size: int) -> Self:
        """A pair that is given several times is one link."""
        keys = distinct(sources.astype(np.int64) << 32 | targets)
        return cls.from_pairs(keys >> 32, keys & 0xFFFFFFFF, size)[0]

    @classmethod
    def from_lists(cls, lists: Sequence[Ints]) -> Self:
        """The links from each list's position to its values."""
        sources = np.repeat(np.arange(len(lists)), [len(targets) for targets in lists])
        return cls.from_pairs(sources, np.concatenate([np.empty(0, int), *lists]), len(lists))[0]

    @classmethod
    def open(cls, folder: Path, name: str) -> Self:
        return cls(map_array(folder, f"{name}_starts"), map_array(folder, f"{name}_targets"))

    def save(self, folder: Path, name: str) -> None:
        save_arrays(folder, **{f"{name}_starts": self.starts, f"{name}_targets": self.targets})

    def of(self, source: int) -> Ints:
        return self.targets[self.starts[source] : self.starts[source + 1]]

    def degrees(self, sources: Ints) -> Ints:
        return self.starts[sources + 1] - self.starts[sources]

    def slots(self, sources: Ints) -> tuple[Ints, Ints]:
        """For every link out of `sources`: the position of its source, and its own slot."""
        ends = self.starts[sources + 1]
        degrees = ends - self.starts[sources]
        check_allowed(int(degrees.sum()), "links between concepts")
        owners = np.arange(len(sources)).repeat(degrees)
        return owners, np.arange(len(owners)) + (ends - degrees.cumsum())[owners]

    def pairs(self, sources: Ints) -> tuple[Ints, Ints]:
        """For every link out of `sources`: the position of its source, and its target."""
        owners, slots = self.slots(sources)
        return owners, self.targets[slots]

    def reversed(self, size: int) -> "Links":
        """The links from each of `size` targets to its sources."""
        sources = np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
        return Links.from_pairs(self.targets, sources, size)[0]

    def union(self, sources: Ints) -> Ints:
        """The distinct targets of all `sources`, ascending."""
        if len(sources) == 1:
            return self.of(sources[0])
        reached = np.cumsum(self.degrees(sources))
        if not len(sources) or reached[-1] <= LINKS_AT_ONCE:
            return distinct(self.pairs(sources)[1])
        # Sources may share most of their targets, so the links are never all in memory.
        is_target = np.zeros(0, bool)
        for block in np.split(sources, np.flatnonzero(np.diff(reached // LINKS_AT_ONCE)) + 1):
            for targets in (self.of(block[0]), self.pairs(block[1:])[1]):
                if (lacking := targets.max(initial=-1) + 1 - len(is_target)) > 0:
                    is_target = np.pad(is_target, (0, lacking))
                is_target[targets] = True
        return np.flatnonzero(is_target).astype(self.targets.dtype)
