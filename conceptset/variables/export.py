"""Writes a mapping as CSV, as a workbook, or as a file that Usagi opens."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING

from conceptset.formats.tables import write_csv
from conceptset.formats.workbooks import Cell, write_xlsx
from conceptset.variables.concepts import Concept, concepts_for
from conceptset.variables.leftovers import suggest_classes
from conceptset.variables.task import NO_CLASS, Answers, Mapping, Task
from conceptset.variables.vectors import Encode

if TYPE_CHECKING:
    from conceptset.store.snapshot import Snapshot

Rows = Iterator[list[Cell]]

CONCEPT_COLUMNS = ["concept_id", "concept_name", "domain_id", "vocabulary_id"]
UNMAPPED = Concept(0, "Unmapped", "", "")


@dataclass(frozen=True)
class Export:
    task: Task
    mapping: Mapping
    answers: Answers
    #: Without one, no concepts are looked up.
    snapshot: "Snapshot | None"
    encode: Encode | None
    omitted: Collection[int] = ()

    def to(self, file_format: str) -> bytes:
        found = {name: self._concepts(name) for name in self.mapping.classes[1:]}
        if file_format == "usagi":
            return write_csv(self._usagi(found))
        if file_format == "csv":
            return write_csv(self._variables(found))
        sheets = {
            "Variables": self._variables(found),
            "Classes": self._classes(found),
            "New classes": self._suggested(),
        }
        return write_xlsx(sheets)

    def _concepts(self, name: str) -> list[Concept]:
        description = self.task.classes.get(name, "")
        return concepts_for(self.snapshot, name, description) if self.snapshot else []

    def _rows(self) -> list[int]:
        return [row for row in range(len(self.task.variables)) if row not in self.omitted]

    def _confidence(self, row: int) -> float:
        return round(float(self.mapping.confidence[row]), 3)

    def _variables(self, found: dict[str, list[Concept]]) -> Rows:
        yield [
            *("variable_id", "class", "confidence", "answered", "nearest_class"),
            *("study", "name", "description", *(CONCEPT_COLUMNS if self.snapshot else ())),
        ]
        for row in self._rows():
            variable, label = self.task.variables[row], self.mapping.labels[row]
            answered = row in self.answers
            nearest = [] if label or answered else self.mapping.suggestions(row)
            concept = astuple(found[label][0]) if found.get(label) else [None] * 4
            yield [
                *(variable.id, label, self._confidence(row), "yes" if answered else "no"),
                *(nearest[0][0] if nearest else "", variable.study, variable.name),
                *(variable.description, *(concept if self.snapshot else ())),
            ]

    def _classes(self, found: dict[str, list[Concept]]) -> Rows:
        yield ["class", "variables", *CONCEPT_COLUMNS]
        sizes = Counter(self.mapping.labels)
        for name, concepts in found.items():
            for cells in list(map(astuple, concepts)) or [()]:
                yield [name, sizes[name], *cells]

    def _suggested(self) -> Rows:
        yield ["suggested_name", "member_id", "member_text"]
        texts = {variable.id: variable.text for variable in self.task.variables}
        for new in suggest_classes(self.task.variables, self.mapping.labels, self.encode):
            for member in new.variable_ids:
                yield [new.name, member, texts[member]]

    def _usagi(self, found: dict[str, list[Concept]]) -> Rows:
        """Every row is unchecked: a reviewer vouches for a class, not for its concept."""
        for number, row in enumerate(self._rows()):
            variable, label = self.task.variables[row], self.mapping.labels[row]
            concept = found[label][0] if label != NO_CLASS and found[label] else UNMAPPED
            cells: dict[str, Cell] = {
                "sourceCode": variable.id,
                "sourceName": variable.text,
                "sourceFrequency": -1,
                "sourceAutoAssignedConceptIds": "",
                "ADD_INFO:name": variable.name,
                "ADD_INFO:class": label,
                "matchScore": self._confidence(row) if concept.concept_id else 0,
                "mappingStatus": "UNCHECKED",
                "equivalence": "UNREVIEWED",
                "statusSetBy": "",
                "statusSetOn": 0,
                "conceptId": concept.concept_id,
                "conceptName": concept.concept_name,
                "domainId": concept.domain_id,
                "mappingType": "MAPS_TO",
                "comment": "",
                "createdBy": "conceptset",
                "createdOn": 0,
                "assignedReviewer": "",
            }
            if number == 0:
                yield list(cells)
            yield list(cells.values())
