"""Writes a mapping as CSV, as a workbook, or as a file that Usagi opens."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import astuple, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from conceptset.formats.tables import write_csv
from conceptset.formats.workbooks import Cell, write_xlsx
from conceptset.variables.concepts import Concept, concepts_for
from conceptset.variables.leftovers import suggest_classes
from conceptset.variables.task import Answers, Mapping, Renamed, Task
from conceptset.variables.vectors import Encode

if TYPE_CHECKING:
    from conceptset.store.snapshot import Snapshot

Rows = Iterator[list[Cell]]

CONCEPT_COLUMNS = ["concept_id", "concept_name", "domain_id", "vocabulary_id"]
UNMAPPED = Concept(0, "Unmapped", "", "")
#: A class with less chance than this is not worth naming as the nearest.
NEAR = 0.05


class ModelAnswer(NamedTuple):
    label: str
    model: str
    reason: str


@dataclass(frozen=True)
class Export:
    task: Task
    mapping: Mapping
    answers: Answers
    #: Without one, no concepts are looked up.
    snapshot: "Snapshot | None"
    encode: Encode | None
    omitted: Collection[int] = ()
    renamed: Renamed = field(default_factory=dict)
    #: By position, if an assistant was asked.
    model_answers: dict[int, ModelAnswer] | None = None

    def to(self, file_format: str) -> bytes:
        if file_format == "xlsx":
            sheets = {"Variables": self.rows(), "Classes": self._classes()}
            return write_xlsx(sheets | {"New classes": self._suggested()})
        return write_csv(self._usagi() if file_format == "usagi" else self.rows())

    def rows(self) -> Rows:
        """The header, then a row for each variable."""
        yield [
            *("variable_id", "class", "confidence", "answered", "nearest_class"),
            *("study", "name", "description", *(CONCEPT_COLUMNS if self.snapshot else ())),
            *(() if self.model_answers is None else ("assistant", "assistant_reason")),
        ]
        for row in self._positions():
            variable, label = self.task.variables[row], self.mapping.labels[row]
            answered = row in self.answers
            others = [] if label or answered else self.mapping.suggestions(row)
            nearest = next((name for name, chance in others if chance >= NEAR), "")
            concepts = self._concepts.get(label)
            concept = astuple(concepts[0]) if concepts else [None] * len(CONCEPT_COLUMNS)
            yield [
                *(variable.id, label, self.mapping.confidence[row], "yes" if answered else "no"),
                *(nearest, variable.study, variable.name, variable.description),
                *(concept if self.snapshot else ()),
                *(() if self.model_answers is None else self._model_and_reason(row)),
            ]

    @cached_property
    def _concepts(self) -> dict[str, list[Concept]]:
        snapshot, descriptions = self.snapshot, self.task.descriptions(self.renamed)
        return {
            name: concepts_for(snapshot, name, descriptions.get(name, "")) if snapshot else []
            for name in self.mapping.classes[1:]
        }

    def _positions(self) -> list[int]:
        return [row for row in range(len(self.task.variables)) if row not in self.omitted]

    def _model_and_reason(self, row: int) -> tuple[str, str]:
        answer = (self.model_answers or {}).get(row)
        return (answer.model, answer.reason) if answer else ("", "")

    def _classes(self) -> Rows:
        yield ["class", "variables", *CONCEPT_COLUMNS]
        sizes = Counter(self.mapping.labels)
        for name, concepts in self._concepts.items():
            for cells in list(map(astuple, concepts)) or [()]:
                yield [name, sizes[name], *cells]

    def _suggested(self) -> Rows:
        yield ["suggested_name", "member_id", "member_text"]
        variables = self.task.variables
        for new in suggest_classes(variables, self.mapping.labels, self.encode, self.answers):
            for row in new.rows:
                yield [new.name, variables[row].id, variables[row].text]

    def _usagi(self) -> Rows:
        """Every row is unchecked: a reviewer vouches for a class, not for its concept."""
        for number, row in enumerate(self._positions()):
            variable, label = self.task.variables[row], self.mapping.labels[row]
            concept = (self._concepts.get(label) or [UNMAPPED])[0]
            cells: dict[str, Cell] = {
                "sourceCode": variable.id,
                "sourceName": variable.text,
                "sourceFrequency": -1,
                "sourceAutoAssignedConceptIds": "",
                "ADD_INFO:name": variable.name,
                "ADD_INFO:class": label,
                "matchScore": self.mapping.confidence[row] if concept.concept_id else 0,
                "mappingStatus": "UNCHECKED",
                "equivalence": "UNREVIEWED",
                "statusSetBy": "",
                "statusSetOn": 0,
                "conceptId": concept.concept_id,
                "conceptName": concept.concept_name,
                "domainId": concept.domain_id,
                "mappingType": "MAPS_TO",
                "comment": ": ".join(filter(None, self._model_and_reason(row))),
                "createdBy": "conceptset",
                "createdOn": 0,
                "assignedReviewer": "",
            }
            if number == 0:
                yield list(cells)
            yield list(map(_for_usagi, cells.values()))


def _for_usagi(cell: Cell) -> Cell:
    """Usagi reads a row from one line, and takes a backslash to escape what follows it."""
    return " ".join(cell.replace("\\", "\\\\").splitlines()) if isinstance(cell, str) else cell
