"""Writes a mapping as CSV, as a workbook, or as a file that Usagi opens."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from conceptset.formats.tables import write_csv
from conceptset.formats.workbooks import Cell, write_xlsx
from conceptset.variables.concepts import Concept, concepts_for
from conceptset.variables.leftovers import suggest_classes
from conceptset.variables.task import Answers, Mapping, Task
from conceptset.variables.vectors import Encode

if TYPE_CHECKING:
    from conceptset.store.snapshot import Snapshot

Rows = Iterator[list[Cell]]

CONCEPT_COLUMNS = ["concept_id", "concept_name", "domain_id", "vocabulary_id"]
UNMAPPED = Concept(0, "Unmapped", "", "")
#: A class with less chance than this is not worth naming as the nearest.
NEAR = 0.05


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
        if file_format == "xlsx":
            sheets = {"Variables": self.rows(), "Classes": self._classes()}
            return write_xlsx(sheets | {"New classes": self._suggested()})
        return write_csv(self._usagi() if file_format == "usagi" else self.rows())

    def rows(self) -> Rows:
        """The header, then a row for each variable."""
        yield [
            *("variable_id", "class", "confidence", "answered", "nearest_class"),
            *("study", "name", "description", *(CONCEPT_COLUMNS if self.snapshot else ())),
        ]
        for row in self._positions():
            variable, label = self.task.variables[row], self.mapping.labels[row]
            answered = row in self.answers
            others = [] if label or answered else self.mapping.suggestions(row)
            nearest = next((name for name, chance in others if chance >= NEAR), "")
            concepts = self._concepts.get(label)
            concept = astuple(concepts[0]) if concepts else [None] * len(CONCEPT_COLUMNS)
            yield [
                *(variable.id, label, self._confidence(row), "yes" if answered else "no"),
                *(nearest, variable.study, variable.name, variable.description),
                *(concept if self.snapshot else ()),
            ]

    @cached_property
    def _concepts(self) -> dict[str, list[Concept]]:
        snapshot, descriptions = self.snapshot, self.task.classes
        return {
            name: concepts_for(snapshot, name, descriptions.get(name, "")) if snapshot else []
            for name in self.mapping.classes[1:]
        }

    def _positions(self) -> list[int]:
        return [row for row in range(len(self.task.variables)) if row not in self.omitted]

    def _confidence(self, row: int) -> float:
        return round(float(self.mapping.confidence[row]), 3)

    def _classes(self) -> Rows:
        yield ["class", "variables", *CONCEPT_COLUMNS]
        sizes = Counter(self.mapping.labels)
        for name, concepts in self._concepts.items():
            for cells in list(map(astuple, concepts)) or [()]:
                yield [name, sizes[name], *cells]

    def _suggested(self) -> Rows:
        yield ["suggested_name", "member_id", "member_text"]
        texts = {variable.id: variable.text for variable in self.task.variables}
        for new in suggest_classes(self.task.variables, self.mapping.labels, self.encode):
            for member in new.variable_ids:
                yield [new.name, member, texts[member]]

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
