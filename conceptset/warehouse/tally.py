"""Counts on their way to a snapshot, and the suppression and rounding that they all go through."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy import sparse

from conceptset.arrays import Ints, Links, Rows, save_arrays
from conceptset.counts import CONCEPT_COUNTS, WINDOWS, Counts
from conceptset.errors import InputError

#: The entry of `Tally.totals` for all event tables together.
ALL_TABLES = "all"

_ROWS_AT_A_TIME = 1 << 14


def protect(values: Ints, persons: Ints, threshold: int) -> Ints:
    """Zero where too few persons stand behind a value; else its nearest multiple of the threshold.

    Every stored count is then a multiple of the threshold, and so is any sum or difference of
    them: subtracting two gives no small cell. sql/_macros.sql does the same in the warehouse.
    """
    shown = persons >= threshold
    rounded = np.zeros(values.shape, values.dtype)
    rounded[shown] = (values[shown] + threshold // 2) // threshold * threshold
    return rounded


@dataclass
class Tally:
    """Exact or already rounded counts. They stay in memory until `save` has protected them."""

    #: Each of CONCEPT_COUNTS, by vocabulary row.
    concepts: dict[str, Ints]
    #: Records and persons of each event table.
    totals: dict[str, Ints]
    #: Each pair once, in parts: its two rows, and its persons in each of WINDOWS.
    pairs: list[tuple[Rows, Rows, Ints]] = field(default_factory=list)

    @classmethod
    def empty(cls, size: int, tables: list[str]) -> "Tally":
        return cls(
            {name: np.zeros(size, np.int64) for name in CONCEPT_COUNTS},
            {name: np.zeros(2, np.int64) for name in (ALL_TABLES, *tables)},
        )

    def save(self, folder: Path, threshold: int) -> Counts:
        for name, behind in CONCEPT_COUNTS.items():
            protected = protect(self.concepts[name], self.concepts[behind], threshold)
            save_arrays(folder, **{name: protected})
        self._save_pairs(folder, threshold)
        totals = {
            name: protect(total, total[[1, 1]], threshold).tolist()
            for name, total in self.totals.items()
        }
        summary = {
            "threshold": threshold,
            "total_persons": totals.pop(ALL_TABLES)[1],
            "table_records": {name: records for name, (records, _) in sorted(totals.items())},
        }
        (folder / "counts.json").write_text(json.dumps(summary, indent=2), "utf-8")
        return Counts(folder)

    def _save_pairs(self, folder: Path, threshold: int) -> None:
        most = sum(len(part[0]) for part in self.pairs)
        left, right = np.empty((2, most), np.int32)
        persons = np.empty((most, len(WINDOWS)), np.int32)
        size = 0
        while self.pairs:  # Each part is freed once it is copied.
            first, second, counted = self.pairs.pop()
            kept = counted[:, -1] >= threshold
            place = slice(size, size := size + int(kept.sum()))
            left[place], right[place] = first[kept], second[kept]
            persons[place] = protect(counted[kept], counted[kept], threshold)

        concepts = len(self.concepts["persons"])
        numbers = np.arange(1, size + 1, dtype=np.int32)
        one_way = sparse.csr_array((numbers, (left[:size], right[:size])), (concepts, concepts))
        both = one_way + one_way.T
        both.sort_indices()
        if both.nnz != 2 * size:
            raise InputError(
                "The aggregates hold a pair of concepts twice. Export each query's answer once, "
                "and check that CONCEPT has one row for each concept."
            )
        del left, right, numbers, one_way
        Links(both.indptr.astype(np.int64), both.indices.astype(np.int32, copy=False)).save(
            folder, "partners"
        )
        _save_taken(folder / "pair_persons.npy", persons, both.data - 1)


def _save_taken(path: Path, table: Ints, order: Ints) -> None:
    """Save `table[order]` piece by piece: at a hospital's size the whole is gigabytes."""
    header = np.lib.format.header_data_from_array_1_0(table)
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header | {"shape": (len(order), table.shape[1])})
        for start in range(0, len(order), _ROWS_AT_A_TIME):
            file.write(table.take(order[start : start + _ROWS_AT_A_TIME], axis=0).tobytes())
