"""What each column of a table may hold, going by a sample of its values."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from conceptset.formats.cells import cell_codes, cell_ids, holds_codes, unguarded
from conceptset.formats.evidence import SAMPLE, Code, Evidence, sample, weigh
from conceptset.formats.flag_columns import are_answers
from conceptset.formats.tables import EMPTY, NO_ID, Table, whole_number
from conceptset.formats.titles import NAMED, Title, title_of
from conceptset.vocabulary.codes import system_at_site
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.systems import (
    IDS,
    UNSTATED,
    System,
    only,
    other_words,
    system_named,
    system_within,
)

#: So many columns are weighed as concepts, and so many tried as their names; titled ones first.
_MAX_WEIGHED, _MAX_NAMES = 100, 6
#: Claims databases write these for a code's system.
_SHORT_SYSTEMS = {"9": "ICD9", "09": "ICD9", "10": "ICD10", "c4": "CPT", "hc": "HCPCS", "nd": "NDC"}
#: Words, with no id or code among them.
_REMARK = re.compile(r"(?=.*[a-z]{3})(?!.*(\d{5}|[A-Z]\d\d|\d\.\d))", re.DOTALL)


@dataclass(frozen=True)
class Column:
    """One way to read a column as concepts, with the positions of the columns that it draws on."""

    position: int
    title: Title
    #: IDS, the user's choice, or None if the file is to say.
    forced: System | None = None
    systems: int | None = None
    names: int | None = None
    #: The last code of a range.
    end: int | None = None
    evidence: Evidence = field(default=Evidence((), 0, 0))

    @property
    def holds_ids(self) -> bool:
        return self.forced == IDS


class Columns:
    def __init__(self, table: Table, vocabulary: Vocabulary) -> None:
        self.table, self._vocabulary = table, vocabulary
        self.titles = [title_of(text) for text in table.header]
        self._system_in = cache(self._system_of_cell)
        self._combined = cache(self._system_of)
        #: The rows that are only a heading or a footnote.
        self.remarks: set[int] = set()
        self._headings: list[System | None] = []
        heading = None
        for row, cells in enumerate(table.rows):
            if cells.count("") == len(cells) - 1 and (text := max(cells))[:1] > "9":
                named = system_named(text) if text[:3].isalpha() and "." not in text else None
                heading = named or heading
                if named or (_REMARK.match(text) and " " in text + " " * (len(cells) > 1)):
                    self.remarks.add(row)
            self._headings.append(heading)
        above = [cells for line, cells in table.asides if table.lines and line < table.lines[0]]
        self._titled = system_within(" ".join([table.sheet or "", *map(" ".join, above[:2])]))

    def filled(self, position: int) -> Sequence[int]:
        """A sample of the rows that have a value there."""
        return self._filled[position]

    @cached_property
    def _filled(self) -> list[Sequence[int]]:
        rows = self.table.rows
        listed = [row for row in range(len(rows)) if row not in self.remarks]

        def among(some: Sequence[int], position: int) -> list[int]:
            return [row for row in some if rows[row][position].lower() not in NO_ID]

        spread = sample(listed, 10 * SAMPLE)
        return [sample(among(spread, at) or among(listed, at)) for at in range(len(self.titles))]

    def values(self, position: int) -> list[str]:
        return [self.table.rows[row][position] for row in self.filled(position)]

    @cached_property
    def coded(self) -> list[int]:
        """The columns that may hold concepts."""

        def may_hold(position: int) -> bool:
            values = self.values(position)
            if position in self.system_columns:
                return False
            if self.titles[position].rank >= NAMED and not self.titles[position].says_names:
                return True
            return not are_answers(values) and 2 * sum(map(holds_codes, values)) > len(values)

        ranked = sorted(range(len(self.titles)), key=lambda at: -self.titles[at].rank)
        return sorted(list(filter(may_hold, ranked))[:_MAX_WEIGHED])

    @cached_property
    def system_columns(self) -> list[int]:
        """Those whose values name vocabularies; failing that, one whose title says that they do."""
        named, titled = [], []
        for position, title in enumerate(self.titles):
            values = Counter(self.values(position))
            count = sum(n for text, n in values.items() if self._system_in(position, text))
            if 2 * count > values.total() or (count and title.says_systems):
                named.append(position)
            elif title.says_systems and any(map(str.isalpha, "".join(values))):
                titled += [] if position == self.kinds or are_answers(values) else [position]
        return sorted(named, key=lambda at: not self.titles[at].says_systems)[:3] or titled[:1]

    @cached_property
    def kinds(self) -> int | None:
        """The column that tells diagnoses from procedures."""
        for position in range(len(self.titles)):
            values = Counter(self.values(position))
            if (
                len(values) <= 12
                and any(system_within(text).kind and len(other_words(text)) < 2 for text in values)
                and not self.titles[position].says_names
            ):
                return position
        return None

    def _system_of_cell(self, position: int, cell: str) -> System | None:
        # Only a title makes "10" or "Visit" the name of a vocabulary.
        if not self.titles[position].may_say_systems:
            return system_named(cell) if len(cell) < 100 and not cell.isdigit() else None
        return system_at_site(self._vocabulary, _SHORT_SYSTEMS.get(cell.lower(), cell))

    def _system_of(
        self, at: int, forced: System | None, systems: int | None, *said: str | System | None
    ) -> System:
        """The nearest word holds: the row's own, its subheading's, its column's, its table's."""
        cell, kind, heading = said
        own = None
        if systems is not None and str(cell).lower() not in EMPTY:
            own = self._system_in(systems, str(cell)) or only(str(cell))
        titled = self.titles[at].system
        ordered = [forced, own, heading, titled, self._titled]
        if titled.vocabularies and not titled.is_mixed:
            ordered.remove(own)
        stated = [each for each in ordered if isinstance(each, System)]
        system = next((each for each in stated if each.vocabularies), UNSTATED)
        kinds = (system, system_within(str(kind)), titled)
        return (
            system
            if system == IDS
            else system._replace(kind=next((k.kind for k in kinds if k.kind), ""))
        )

    def codes(self, column: Column, row: int) -> list[Code]:
        cells = self.table.rows[row]
        cell = cells[column.position]
        if cell.lower() in NO_ID or row in self.remarks:
            return []
        if column.holds_ids:
            texts, system = [cell] if cell.isdigit() else cell_ids(cell), IDS
        else:
            texts = cell_codes(cell)
            system = self._combined(
                column.position,
                column.forced,
                column.systems,
                "" if column.systems is None else cells[column.systems],
                "" if self.kinds is None else cells[self.kinds],
                self._headings[row],
            )
        if column.end is not None and (last := unguarded(cells[column.end])).lower() not in EMPTY:
            texts = texts if texts == [last] else [f"{unguarded(cell)}-{last}"]
        name = cells[column.names] if column.names is not None and len(texts) == 1 else ""
        return [self._prefixed(Code(text, system, name)) for text in texts]

    def _prefixed(self, code: Code) -> Code:
        if ":" not in code.text:
            return code
        prefix, _, text = code.text.partition(":")
        system = system_at_site(self._vocabulary, prefix)
        return Code(text.strip(), system, code.name) if system else code

    def weighed(self, position: int, chosen: System | None) -> Column:
        """As concept ids or as codes: the title's way, unless the values say otherwise."""
        title = self.titles[position]
        as_ids = self.with_evidence(Column(position, title, IDS))
        if chosen == IDS:
            return as_ids
        systems = self.system_columns if not title.says_ids and self.system_columns else [None]
        as_codes = max(
            (self.with_evidence(Column(position, title, chosen, each)) for each in systems),
            key=lambda column: column.evidence.known,
        )
        ids, codes = as_ids.evidence, as_codes.evidence
        # A plain "Id" often numbers the rows, but not alone or in a search downloaded from Athena.
        keys = self.table.keys
        if keys[position] == "id" and (len(keys) == 1 or {"domain", "vocab"} <= set(keys)):
            title = title_of("concept_id")
            as_ids, as_codes = replace(as_ids, title=title), replace(as_codes, title=title)
        if title.says_ids:
            is_overruled = codes.known > ids.known if chosen else codes.beats(ids)
            return as_codes if is_overruled else as_ids
        return as_ids if not chosen and ids.beats(codes) else as_codes

    def with_evidence(self, column: Column) -> Column:
        placed = []
        if not column.holds_ids or self.has_numbers(column.position):
            for row in self.filled(column.position):
                codes = self.codes(column, row)
                placed += [(row, code, len(codes) == 1) for code in codes[:3]]
        column = replace(column, evidence=weigh(self._vocabulary, [code for _, code, _ in placed]))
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
        return any(whole_number(cell_ids(cell)[0]) is not None for cell in self.values(position))

    def _name_columns(self, position: int) -> Iterator[int]:
        """Columns of words that change when the code does, as a set's name does not."""
        rows = [self.table.rows[row] for row in self.filled(position)]
        codes = len({cells[position] for cells in rows})
        worded = (at for at in self._worded if 2 * len({row[at] for row in rows} - {""}) > codes)
        return (at for at, _ in zip(worded, range(_MAX_NAMES), strict=False))

    @cached_property
    def _worded(self) -> list[int]:
        taken = {*self.coded, *self.system_columns, self.kinds}
        worded = [
            position
            for position in range(len(self.titles))
            if position not in taken and not are_answers(self.values(position))
        ]
        return sorted(worded, key=lambda position: not self.titles[position].says_names)
