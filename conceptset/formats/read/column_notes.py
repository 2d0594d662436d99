"""Tells the user how each column of a table was taken."""

from collections.abc import Iterable

from conceptset.formats.choices import option
from conceptset.formats.imported import some
from conceptset.formats.read.code_lists import Found
from conceptset.formats.read.columns import Column, Columns
from conceptset.formats.read.evidence import sample
from conceptset.formats.read.layout import ColumnLayout
from conceptset.formats.tables import InputTable
from conceptset.vocabulary.concepts import Vocabulary


def concept_roles(
    columns: Columns, used: list[Column], layout: ColumnLayout, vocabulary: Vocabulary, found: Found
) -> dict[int, str]:
    """How the columns of concepts were taken, and those that they draw on."""
    roles = {}
    for column in used:
        codes = [c for row in columns.filled[column.position] for c in columns.codes(column, row)]
        rows = vocabulary.rows([found[code][0] for code in sample(codes) if found.get(code)])
        holders = "/".join(sorted(set(vocabulary.vocabularies.of(rows[rows >= 0])))) or "unknown"
        role = "concept ids" if column.holds_ids else f"{holders} codes"
        roles[column.position] = role + " to leave out" * (column in layout.refused)
        if column.end is not None:
            roles[column.end] = "the ends of their ranges"
        if not column.holds_ids:
            if columns.systems.kinds is not None and any(c.text[:2].isdigit() for c in codes):
                roles[columns.systems.kinds] = "diagnosis or procedure"
            if column.systems is not None:
                roles[column.systems] = "their vocabulary"
    return roles


def column_notes(table: InputTable, roles: dict[int, str], layout: ColumnLayout) -> list[str]:
    """How each column was taken. Ids that are what their title says need no word."""
    left = [at for at in range(len(table.header)) if at not in roles and any(table.cells(at))]
    [first, *_] = layout.main
    is_plain = (
        first.title.says_ids if first.holds_ids else first.title.is_system and not table.header[1:]
    )
    if is_plain and not left and not layout.refused:
        return []

    def listed(positions: Iterable[int]) -> str:
        return some(map(table.label, positions))

    taken = "; ".join(
        f"{listed(at for at in sorted(roles) if roles[at] == role)} as {role}"
        for role in dict.fromkeys(roles[at] for at in sorted(roles))
    )
    notes = [f"Columns read: {taken}." + f" Not used: {listed(left)}." * bool(left)]
    if passed := [each.position for each in layout.fitting if each.position in left]:
        how = option("column", listed(passed[:1]))
        notes.append(f"There are concepts under {listed(passed)} too. To read those, give {how}.")
    return notes
