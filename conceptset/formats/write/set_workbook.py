"""The workbook of one set, and the sheets that a study's appendix has of all its sets."""

from collections.abc import Callable, Sequence

from conceptset.allowance import check_allowed
from conceptset.formats.workbooks import Cell, write_xlsx
from conceptset.formats.write.methods import methods
from conceptset.formats.write.set_tables import OutputTable, SetTables

#: Reading a workbook back takes the sheet of this title, and no other.
EXPRESSION_SHEET = "Concept set expression"
SHEETS: dict[str, Callable[[SetTables], OutputTable]] = {
    EXPRESSION_SHEET: SetTables.expression,
    "Included concepts": lambda each: each.concepts(each.listed(each.members)),
    "Source codes": lambda each: each.source_codes,
    "Decisions": lambda each: each.decisions,
}


def set_workbook(tables: SetTables) -> bytes:
    check_allowed(tables.size, "rows in a workbook")
    sheets: dict[str, list[Sequence[Cell]]] = {}
    for title, table_of in SHEETS.items():
        titles, rows = table_of(tables)
        if title == EXPRESSION_SHEET:
            titles, rows = ["Concept Set Name", *titles], [[tables.name, *row] for row in rows]
        sheets[title] = [titles, *rows]
    description = tables.concept_set.description
    about: list[Sequence[Cell]] = [
        ["Name", "Description"],
        [tables.name, tables.about],
        *([["Description", description]] if description else []),
        *([title, f"{n:,}" if isinstance(n, int) else n] for title, n in tables.totals.items()),
        *tables.facts(),
        ["Methods", methods([tables])],
    ]
    return write_xlsx(sheets | {"About": about})
