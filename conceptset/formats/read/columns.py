"""What each column of a table may hold, going by a sample of its values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from conceptset.formats.read.cells import cell_codes, cell_ids, holds_codes, unguarded
from conceptset.formats.read.evidence import SAMPLE, Code, CodeEvidence, sample, weigh
from conceptset.formats.read.flag_columns import are_answers
from conceptset.formats.read.row_systems import RowSystems
from conceptset.formats.read.titles import NAMED, ColumnTitle, title_of
from conceptset.formats.tables import EMPTY, NO_ID, InputTable, whole_number
from conceptset.vocabulary.codes import system_at_site
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.systems import (
    IDS,
    System,
    system_named,
)

#: So many columns are weighed as concepts, and so many tried as their names; titled ones first.
_MAX_WEIGHED, _MAX_NAMES = 100, 6
#: Words, with no id or code among them.
_REMARK = re.compile(r"(?=.*[a-z]{3})(?!.*(\d{5}|[A-Z]\d\d|\d\.\d))", re.DOTALL)


@dataclass(frozen=True)
class Column:
    """One way to read a column as concepts, with the positions of the columns that it draws on."""

    position: int
    title: ColumnTitle
    #: IDS, the user's choice, or None if the file is to say.
    forced: System | None = None
    systems: int | None = None
    names: int | None = None
    #: The last code of a range.
    end: int | None = None
    has_dots: bool = False
    evidence: CodeEvidence = field(default=CodeEvidence((), 0, 0))

    @property
    def holds_ids(self) -> bool:
        return self.forced == IDS


def _is_remark(cells: list[str]) -> bool:
    if cells.count("") < len(cells) - 1 or not (text := max(cells))[:1] > "9":
        return False
    if text[:3].isalpha() and "." not in text and system_named(text):
        return True
    # In a lone column, one word may be a code.
    return bool(_REMARK.match(text)) and (len(cells) > 1 or " " in text or "proc" in text.lower())


class Columns:
    def __init__(self, table: InputTable, vocabulary: Vocabulary) -> None:
        self.table, self._vocabulary = table, vocabulary
        self.titles = [title_of(text) for text in table.header]
        #: The rows that are only a heading or a footnote.
        self.remarks = {row for row, cells in enumerate(table.rows) if _is_remark(cells)}
        listed = [row for row in range(len(table.rows)) if row not in self.remarks]
        spread = sample(listed, 10 * SAMPLE)

        def among(rows: Sequence[int], position: int) -> list[int]:
            return [row for row in rows if table.rows[row][position].lower() not in NO_ID]

        #: For each column, a sample of the rows that have a value in it, and those values.
        self.filled = [
            sample(among(spread, at) or among(listed, at)) for at in range(len(self.titles))
        ]
        self.values = [[table.rows[row][at] for row in rows] for at, rows in enumerate(self.filled)]
        self.systems = RowSystems(table, vocabulary, self.values, self.remarks)

    @cached_property
    def coded(self) -> list[int]:
        """The columns that may hold concepts."""

        def may_hold(position: int) -> bool:
            values = self.values[position]
            if position in self.systems.named:
                return False
            if self.titles[position].rank >= NAMED and not self.titles[position].says_names:
                return True
            return not are_answers(values) and 2 * sum(map(holds_codes, values)) > len(values)

        ranked = sorted(range(len(self.titles)), key=lambda at: -self.titles[at].rank)
        return sorted(list(filter(may_hold, ranked))[:_MAX_WEIGHED])

    def codes(self, column: Column, row: int) -> list[Code]:
        cells = self.table.rows[row]
        cell = cells[column.position]
        if cell.lower() in NO_ID or row in self.remarks:
            return []
        if column.holds_ids:
            texts, system = [cell] if cell.isdigit() else cell_ids(cell), IDS
        else:
            system = self.systems.of(row, column.position, column.systems, column.forced)
            number = whole_number(cell) if system.vocabularies == ("SNOMED",) else None
            texts = cell_codes(cell) if number is None else [str(number)]
        if column.end is not None and (last := unguarded(cells[column.end])).lower() not in EMPTY:
            texts = texts if texts == [last] else [f"{unguarded(cell)}-{last}"]
        name = cells[column.names] if column.names is not None and len(texts) == 1 else ""
        codes = [Code(text, system, name) for text in texts]
        return list(map(self._prefixed, codes)) if ":" in cell else codes

    def _prefixed(self, code: Code) -> Code:
        prefix, _, text = code.text.partition(":")
        system = system_at_site(self._vocabulary, prefix)
        return Code(text.strip(), system, code.name) if system and text else code

    def weighed(self, position: int, chosen: System | None) -> Column:
        """As concept ids or as codes: the title's way, unless the values say otherwise."""
        title = self.titles[position]
        as_ids = self.with_evidence(Column(position, title, IDS))
        if chosen == IDS:
            return as_ids
        systems: Sequence[int | None] = self.systems.named or self.systems.titled
        systems = [] if title.says_ids else systems
        as_codes = max(
            (self.with_evidence(Column(position, title, chosen, at)) for at in systems or [None]),
            key=lambda column: column.evidence.known,
        )
        if systems == self.systems.titled != []:  # A "system" may as well be one of the body's.
            unstated = self.with_evidence(Column(position, title, chosen))
            as_codes = unstated if unstated.evidence.is_named else as_codes
        ids, codes = as_ids.evidence, as_codes.evidence
        # A plain "Id" often numbers the rows, but not alone or in a search downloaded from Athena.
        keys = self.table.keys
        if keys[position] == "id" and (len(keys) == 1 or {"domain", "vocab"} <= set(keys)):
            title = title_of("concept_id")
            as_ids, as_codes = replace(as_ids, title=title), replace(as_codes, title=title)
        if title.says_ids:
            is_overruled = codes.known > ids.known if chosen else codes.beats(ids)
            return as_codes if is_overruled else as_ids
        # Against a title such as "Medcode", one number that is an id by chance proves nothing.
        is_proved = not title.system.vocabularies or 2 * ids.agreeing > len(ids.found)
        return as_ids if not chosen and is_proved and ids.beats(codes) else as_codes

    def with_evidence(self, column: Column) -> Column:
        placed = []
        if not column.holds_ids or self.has_numbers(column.position):
            for row in self.filled[column.position]:
                codes = self.codes(column, row)
                placed += [(row, code, len(codes) == 1) for code in codes[:3]]
        listed = [code for _, code, _ in placed]
        has_dots = any("." in code.text for code in listed)
        column = replace(column, has_dots=has_dots, evidence=weigh(self._vocabulary, listed))
        named = []
        for at in self._name_columns(column.position) if column.evidence.known else ():
            names = [self.table.rows[row][at] if is_one else "" for row, _, is_one in placed]
            evidence = column.evidence.with_names(self._vocabulary, names)
            if evidence.is_named or self.titles[at].says_names:
                named.append(replace(column, names=at, evidence=evidence))
            if evidence.agreeing == evidence.known:
                break
        return max(named, key=lambda each: each.evidence.agreeing, default=column)

    def has_numbers(self, position: int) -> bool:
        return any(whole_number(cell_ids(cell)[0]) is not None for cell in self.values[position])

    def _name_columns(self, position: int) -> list[int]:
        """Columns of words that change when the code does, as a set's name does not."""
        rows = [self.table.rows[row] for row in self.filled[position]]
        codes = len({cells[position] for cells in rows})
        worded = [at for at in self._worded if 2 * len({row[at] for row in rows} - {""}) > codes]
        worded.sort(key=lambda at: (not self.titles[at].says_names, abs(at - position - 0.75)))
        return worded[:_MAX_NAMES]

    @cached_property
    def _worded(self) -> list[int]:
        taken = {*self.coded, *self.systems.named, self.systems.kinds}
        return [
            position
            for position in range(len(self.titles))
            if position not in taken and not are_answers(self.values[position])
        ]
