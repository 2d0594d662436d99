"""The steps that people take in a review, and their names."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal
from uuid import uuid4

from conceptset.variables.task import Variable

Kind = Literal[
    "answer",
    "confirm",
    "settle",
    "skip",
    "clear",
    "import",
    "rename",
    "merge",
    "delete",
    "undo",
    "redo",
]
ON_CLASSES = ("rename", "merge", "delete")


@dataclass(frozen=True)
class Step:
    kind: Kind
    author: str
    #: Chosen by the sender, so that a step which is sent twice is taken once.
    key: str = field(default_factory=lambda: uuid4().hex)
    #: To answer, confirm, settle or import: positions in `Task.variables`, by label.
    labels: dict[str, list[int]] = field(default_factory=dict)
    #: To skip or clear. In an import, those of `labels` that a person had answered.
    rows: list[int] = field(default_factory=list)
    #: The class to rename, merge or delete, and what it becomes.
    old: str = ""
    new: str = ""
    #: The key of the step to undo or redo.
    target: str = ""

    @property
    def all_rows(self) -> list[int]:
        return [row for rows in self.labels.values() for row in rows] or self.rows

    def content(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value or name == "author"}

    def name(self, variables: Sequence[Variable]) -> str:
        """What follows "Undo" or "Redo"."""
        if self.kind in ON_CLASSES:
            old, new = _quoted(self.old), _quoted(self.new)
            return {
                "rename": f"renaming {old} to {new}",
                "merge": f"merging {old} into {new}",
                "delete": f"deleting the class {old}",
            }[self.kind]
        rows = self.all_rows
        first = variables[rows[0]]
        which = f"{len(rows):,} variables" if len(rows) > 1 else first.name or first.id
        labels = list(self.labels)
        what = _quoted(labels[0]) if len(labels) == 1 else f"{len(labels)} classes"
        return {
            "answer": f"answering {what} for {which}",
            "confirm": f"confirming {what} for {which}",
            "settle": f"settling on {what} for {which}",
            "skip": f"skipping {which}",
            "clear": f"clearing {which}",
        }[self.kind]


def _quoted(label: str) -> str:
    return f"“{label or 'No class'}”"
