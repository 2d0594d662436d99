"""Searches, filters and sorts the variables of a review."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from conceptset.variables.review import Progress
from conceptset.variables.task import Variable, spelt_as

Status = Literal["answered", "skipped", "imported", "predicted"]
Order = Literal["row", "name", "description", "class", "confidence"]


@dataclass(frozen=True)
class Filter:
    #: Each of its words is somewhere in the id, the name, the description or the study.
    text: str = ""
    label: str | None = None
    status: Status | Literal["unanswered"] | None = None
    least_confidence: float = 0
    most_confidence: float = 1
    order: Order = "row"
    descending: bool = False


def status_of(progress: Progress, row: int) -> Status:
    now = progress.standing
    if row in now.answers:
        return "answered"
    if row in now.skipped:
        return "skipped"
    return "imported" if row in now.unconfirmed else "predicted"


def find_rows(variables: Sequence[Variable], progress: Progress, wanted: Filter) -> list[int]:
    """Ties stay in the dictionary's order. An unknown confidence counts as the lowest."""
    labels, estimates = progress.mapping.labels, progress.mapping.estimates.tolist()
    confidence = [chance or 0 for chance in progress.mapping.confidence]
    least, most = wanted.least_confidence, wanted.most_confidence
    rows = [row for row, chance in enumerate(confidence) if least <= chance <= most]
    if wanted.label is not None:
        label = spelt_as(wanted.label, progress.mapping.classes)
        rows = [row for row in rows if labels[row] == label]
    if wanted.status == "unanswered":
        rows = [row for row in rows if row not in progress.answers]
    elif wanted.status:
        rows = [row for row in rows if status_of(progress, row) == wanted.status]
    if words := set(wanted.text.casefold().split()):
        rows = [row for row in rows if _mentions(variables[row], words)]
    keys: dict[Order, Callable[[int], Any]] = {
        "row": int,
        "name": lambda row: (variables[row].name or variables[row].id).casefold(),
        "description": lambda row: variables[row].text.casefold(),
        "class": lambda row: (not labels[row], labels[row].casefold()),
        "confidence": lambda row: (confidence[row], estimates[row]),
    }
    return sorted(rows, key=keys[wanted.order], reverse=wanted.descending)


def _mentions(variable: Variable, words: set[str]) -> bool:
    text = f"{variable.id} {variable.name} {variable.description} {variable.study}".casefold()
    return all(word in text for word in words)
