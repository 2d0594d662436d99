"""What a table says of each row's code system: in a column, a title or a heading."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from conceptset.formats.read.flag_columns import are_answers
from conceptset.formats.read.titles import title_of
from conceptset.formats.tables import EMPTY, InputTable, is_written_once
from conceptset.vocabulary.codes import system_at_site
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.systems import (
    IDS,
    UNSTATED,
    Kind,
    System,
    only,
    system_named,
    system_within,
)

#: Claims databases write these for a code's system, and for its kind.
_SHORT_SYSTEMS = {"9": "ICD9", "09": "ICD9", "10": "ICD10", "c4": "CPT", "hc": "HCPCS", "nd": "NDC"}
_SHORT_KINDS: dict[str, Kind] = {"D": "diagnosis", "P": "procedure"}
_MAX_KINDS = 12


class RowSystems:
    def __init__(
        self,
        table: InputTable,
        vocabulary: Vocabulary,
        values: Sequence[list[str]],
        remarks: set[int],
    ) -> None:
        """`values` are a sample of each column, and `remarks` the rows that are only words."""
        self._table, self._vocabulary = table, vocabulary
        self._titles = [title_of(text) for text in table.header]
        self._in_cell, self._combined = cache(self._named_in), cache(self._nearest)
        self._cells = cache(self._filled_down)
        counts = [Counter(each) for each in values]
        #: The column that tells diagnoses from procedures.
        self.kinds = next((at for at, each in enumerate(counts) if self._are_kinds(at, each)), None)
        named = [at for at, each in enumerate(counts) if self._are_systems(at, each)]
        #: The columns whose values name systems.
        self.named = sorted(named, key=lambda at: not self._titles[at].says_systems)[:3]
        #: Failing those, one whose title says that they do: its systems are unknown here.
        self.titled = [
            at
            for at, each in enumerate(counts)
            if not named and self._titles[at].says_systems and at != self.kinds
            if any(map(str.isalpha, "".join(each))) and not are_answers(each)
        ][:1]
        above = [cells for line, cells in table.asides if table.lines and line < table.lines[0]]
        self._above = system_within(" ".join([table.sheet or "", *map(" ".join, above[:2])]))
        self._headings = self._headings_of(remarks)

    def of(self, row: int, position: int, column: int | None, chosen: System | None) -> System:
        """For the code at that place, if `column` names each row's system."""
        own = "" if column is None else self._cells(column)[row]
        kind = "" if self.kinds is None else self._cells(self.kinds)[row]
        return self._combined(position, column, chosen, own, kind, self._headings[row])

    def _filled_down(self, position: int) -> list[str]:
        cells = self._table.cells(position)
        if not is_written_once(cells):
            return cells
        for row in range(1, len(cells)):
            cells[row] = cells[row] or cells[row - 1]
        return cells

    def _nearest(
        self,
        position: int,
        column: int | None,
        chosen: System | None,
        cell: str,
        kind: str,
        heading: System,
    ) -> System:
        titled, own = self._titles[position].system, UNSTATED
        if column is not None and cell.lower() not in EMPTY:
            own = self._in_cell(column, cell) or only(cell)
        # The title of a lone column is only the first of its headings.
        is_binding = not titled.is_mixed and len(self._titles) > 1
        ordered = (
            chosen or UNSTATED,
            titled if is_binding else own,
            own,
            heading,
            titled,
            self._above,
        )
        system = next((each for each in ordered if each.vocabularies), UNSTATED)
        kinds = (system.kind, _SHORT_KINDS.get(kind) or system_within(kind).kind, heading.kind)
        return (
            system
            if system == IDS
            else system._replace(kind=next(filter(None, kinds), titled.kind))
        )

    def _named_in(self, position: int, cell: str) -> System | None:
        # Only a title makes "10" or "Visit" the name of a vocabulary.
        if not self._titles[position].may_say_systems:
            return system_named(cell) if len(cell) < 100 and not cell.isdigit() else None
        named = system_at_site(self._vocabulary, _SHORT_SYSTEMS.get(cell.lower(), cell))
        return named or (within if (within := system_within(cell)).vocabularies else None)

    def _are_systems(self, position: int, values: Counter[str]) -> bool:
        count = sum(n for text, n in values.items() if self._in_cell(position, text))
        return 2 * count > values.total() or (count > 0 and self._titles[position].says_systems)

    def _are_kinds(self, position: int, values: Counter[str]) -> bool:
        if len(values) > _MAX_KINDS or self._titles[position].says_names:
            return False
        is_short = "P" in values and values.keys() <= _SHORT_KINDS.keys()
        return is_short or any(system_within(text).kind == "procedure" for text in values)

    def _headings_of(self, remarks: set[int]) -> list[System]:
        """A heading's system holds until another is named, and its kind until the next heading."""
        headings, heading = [], UNSTATED
        for row, cells in enumerate(self._table.rows):
            if row in remarks:
                said = system_within(max(cells))
                is_named = system_named(max(cells)) if len(cells) == 1 else said.vocabularies
                heading = said if is_named else heading._replace(kind=said.kind)
            headings.append(heading)
        return headings
