"""A site's counts as a snapshot holds them: aggregates, with small cells dropped and rounded."""

import json
from pathlib import Path

from conceptset.arrays import Ints, Links, map_array

#: The longest gap, in days, that each window takes in.
DAY_WINDOWS = {"days_60": 60, "days_180": 180, "days_360": 360, "years_5": 1826}
WINDOWS = ("visit", *DAY_WINDOWS, "lifetime")

#: Each count of a single concept, with the count of the persons who stand behind it.
CONCEPT_COUNTS = {
    "records": "persons",
    "persons": "persons",
    "descendant_records": "descendant_persons",
    "descendant_persons": "descendant_persons",
    "paired_persons": "paired_persons",
}


class Counts:
    """Arrays align with the vocabulary's rows. Zero means "under the threshold", perhaps none."""

    def __init__(self, folder: Path) -> None:
        summary = json.loads((folder / "counts.json").read_text("utf-8"))
        self.threshold: int = summary["threshold"]
        #: Persons with any event.
        self.total_persons: int = summary["total_persons"]
        #: Rows of each event table that the CDM has.
        self.table_records: dict[str, int] = summary["table_records"]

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


def shown_counts(counts: Ints) -> list[int | None]:
    """A count under the threshold is missing, not zero."""
    return [count or None for count in counts.tolist()]
