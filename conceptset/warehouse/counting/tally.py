"""Counts on their way to a snapshot, and the suppression and rounding that they all go through."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from conceptset.arrays import Ints, save_arrays
from conceptset.counts import CONCEPT_COUNTS, Counts
from conceptset.warehouse.counting.partners import save_partners

#: The entry of `Tally.totals` for all event tables together.
ALL_TABLES = "all"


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
    """Exact or already rounded counts. `save` protects them."""

    #: Each of CONCEPT_COUNTS, by vocabulary row.
    concepts: dict[str, Ints]
    #: Records and persons of each event table.
    totals: dict[str, Ints]
    #: Each pair once, in parts that can be taken once. A pair is a row of int32: its two
    #: vocabulary rows, then its persons in each of WINDOWS.
    pairs: Iterable[Ints] = ()

    @classmethod
    def empty(cls, size: int, tables: list[str]) -> "Tally":
        return cls(
            {name: np.zeros(size, np.int64) for name in CONCEPT_COUNTS},
            {name: np.zeros(2, np.int64) for name in (ALL_TABLES, *tables)},
        )

    def save(self, folder: Path, threshold: int, memory_bytes: int) -> Counts:
        for name, behind in CONCEPT_COUNTS.items():
            protected = protect(self.concepts[name], self.concepts[behind], threshold)
            save_arrays(folder, **{name: protected})
        save_partners(self._protected_pairs(threshold), len(protected), folder, memory_bytes)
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

    def _protected_pairs(self, threshold: int) -> Iterator[Ints]:
        for part in self.pairs:
            shown = part.compress(part[:, -1] >= threshold, axis=0)
            shown[:, 2:] = protect(shown[:, 2:], shown[:, 2:], threshold)
            yield shown
