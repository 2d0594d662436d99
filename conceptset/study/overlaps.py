"""What is wrong between a study's sets, though each may be right alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Literal

import numpy as np

from conceptset.arrays import Rows, among
from conceptset.audit.concepts import concept_list, count_text, known_rows
from conceptset.audit.translation import standardized
from conceptset.formats.imported import counted
from conceptset.store.snapshot import Snapshot
from conceptset.study.contents import Role
from conceptset.study.record import KeptSet

#: An exclusion that takes this share of an indication's records is warned of.
SWALLOWED = 0.1


@dataclass(frozen=True)
class Flag:
    """Something for a person to look at. `sets` are the numbers of those that it is about."""

    kind: str
    severity: Literal["warning", "advice"]
    message: str
    sets: tuple[int, ...] = ()


def overlaps(snapshot: Snapshot, sets: Sequence[KeptSet]) -> Iterator[Flag]:
    """Source codes count as the standard concepts that they map to."""
    rows = {
        each.number: standardized(snapshot.vocabulary, np.sort(known_rows(snapshot, each.members)))[
            0
        ]
        for each in sets
    }

    def having(*roles: Role) -> list[KeptSet]:
        return [each for each in sets if each.row.role in roles]

    def shared(
        pairs: "Iterator[tuple[KeptSet, KeptSet]]",
    ) -> Iterator[tuple[KeptSet, KeptSet, Rows]]:
        for one, other in pairs:
            own = rows[one.number]
            if len(both := own[among(rows[other.number], own)]):
                yield one, other, both

    for exclusion, entry, both in shared(
        product(having("exclusion"), having("indication", "exposure"))
    ):
        share, unit = _share(snapshot, both, rows[entry.number])
        message = (
            f'The exclusion "{exclusion.row.name}" covers {share:.0%} of the {unit} of the '
            f'{entry.row.role} "{entry.row.name}": {_told(snapshot, both)}.'
        )
        # Earlier use of the exposure is a usual exclusion.
        is_grave = share >= SWALLOWED and entry.row.role == "indication"
        severity: Literal["warning", "advice"] = "warning" if is_grave else "advice"
        yield Flag("swallowed", severity, message, (exclusion.number, entry.number))
    for one, other, both in shared(combinations(having("exposure"), 2)):
        names = f'"{one.row.name}" and "{other.row.name}"'
        message = f"The exposures {names} share {_told(snapshot, both)}."
        yield Flag("exposures_overlap", "warning", message, (one.number, other.number))
    for control, other, both in shared(
        product(having("negative control"), having("outcome", "indication"))
    ):
        how = "lies under" if len(both) == len(rows[control.number]) else "overlaps"
        message = (
            f'The negative control "{control.row.name}" {how} the {other.row.role} '
            f'"{other.row.name}": {_told(snapshot, both)}.'
        )
        yield Flag("control_overlaps", "warning", message, (control.number, other.number))

    firsts: dict[tuple[Role | None, bytes], KeptSet] = {}
    for each in sets:
        first = firsts.setdefault((each.row.role, rows[each.number].tobytes()), each)
        is_of_indexes = each.row.index and first.row.index
        if first is not each and each.members and each.row.role != "exposure" and not is_of_indexes:
            message = f'"{first.row.name}" and "{each.row.name}" hold the same concepts.'
            yield Flag("same_concepts", "advice", message, (first.number, each.number))


def _share(snapshot: Snapshot, part: Rows, whole: Rows) -> tuple[float, str]:
    if records := snapshot.total_records(whole):
        return (snapshot.total_records(part) or 0) / records, "records"
    return len(part) / len(whole), "concepts"


def _told(snapshot: Snapshot, rows: Rows) -> str:
    found, counts = concept_list(snapshot, rows, 1), snapshot.counts
    records = f" with {count_text(found.records, counts.threshold)} records" * bool(
        counts.total_persons
    )
    such = "such as " * (found.total > 1)
    return f'{counted(found.total, "concept")}{records}, {such}"{found.concepts[0].name}"'
