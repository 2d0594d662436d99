"""A site's counts as a snapshot holds them: aggregates, with small cells dropped and rounded."""

import json
from pathlib import Path

from conceptset.arrays import Ints, Links, map_array

WINDOWS = ("visit", "days_60", "days_180", "days_360", "years_5", "lifetime")


class Counts:
    """Arrays align with the vocabulary's rows. Zero means "under the threshold", perhaps none."""

    def __init__(self, folder: Path) -> None:
        summary = json.loads((folder / "counts.json").read_text("utf-8"))
        self.threshold: int = summary["threshold"]
        self.total_persons: int = summary["total_persons"]

        self.records: Ints = map_array(folder, "records")
        self.persons: Ints = map_array(folder, "persons")
        self.descendant_records: Ints = map_array(folder, "descendant_records")
        self.descendant_persons: Ints = map_array(folder, "descendant_persons")

        #: Persons of a concept as pairs count them: an ingredient has those of its products.
        self.paired_persons: Ints = map_array(folder, "paired_persons")
        #: Concepts that share persons, each pair in both directions.
        self.partners = Links.open(folder, "partners")
        #: One row for each slot of `partners`, one column for each of WINDOWS.
        self.pair_persons: Ints = map_array(folder, "pair_persons")
