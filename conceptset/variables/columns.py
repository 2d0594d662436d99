"""Finds what the columns of a dictionary or a class list hold, and says how they were taken."""

import html
import re
from collections.abc import Sequence
from dataclasses import replace

from conceptset.formats.tables import EMPTY, NO_ID, InputTable, key, read_table, read_tables

# Titles, the best first. Beside plain ones, they are those of dbGaP, REDCap, NHANES (the CDC's
# variable list and codebooks), UK Biobank (Showcase, schema and research platform), and Usagi.
IDS = ("variable_id", "variable accession", "phv", "field id", "UDI", "id", "sourceCode")
NAMES = (
    *("name", "variable name", "varname", "variable / field name", "field_name", "variable"),
    *("column name", "var", "data element", "variable_codename_use", "ADD_INFO:name"),
)
#: These name a variable only where nothing else does: UK Biobank's "Field" is a label.
LOOSE_NAMES = ("field", "column", "item", "code")
LABELS = (
    *("field label", "variable label", "label", "SAS label", "var label", "varlab", "label:en"),
    *("short description", "field title", "title", "field"),
)
DESCRIPTIONS = (
    *("description", "variable description", "vardesc", "field description", "English text"),
    *("question text", "long description", "variable_description_use", "sourceName"),
    *("definition", "question"),
)
STUDIES = ("study", "study_id", "study name", "cohort")
TABLES = ("data file name", "table name", "table", "dataset name", "dataset", "entity")
CLASSES = ("class", "phenotype", "tag", "ADD_INFO:class")

#: Of the unused columns, a note names this many.
NAMED_UNUSED = 20

_ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*\s*/?>"""
_INLINE = "a|abbr|b|big|code|em|font|i|mark|o:p|s|small|span|strike|strong|sub|sup|u"
_BLOCK = (
    "blockquote|br|caption|center|col|colgroup|div|h[1-6]|hr|img|label|li|ol|p|pre|"
    "table|tbody|td|tfoot|th|thead|tr|ul"
)
_TAG = re.compile(rf"</?(?:{_INLINE}|({_BLOCK})){_ATTRIBUTES}", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,32};")


class TrackedColumns:
    """A table that remembers which of its columns were read."""

    def __init__(self, table: InputTable) -> None:
        self.table = _without_total(table)
        self._roles: dict[int, list[str]] = {}

    @classmethod
    def of_dictionary(cls, data: bytes, filename: str) -> "TrackedColumns":
        # Both kinds of title, since "Title" alone may begin a line above the header.
        texts, ids = set(map(key, LABELS + DESCRIPTIONS)), set(map(key, IDS + NAMES + LOOSE_NAMES))

        def is_header(titles: list[str]) -> bool:
            return any(ids & (set(titles) - {text}) for text in texts.intersection(titles))

        tables = read_tables(data, filename, is_header)
        titles = (*DESCRIPTIONS[:3], *LABELS[:3])
        return cls(tables[0] if len(tables) == 1 else read_table(data, filename, titles))

    def has(self, *titles: str) -> bool:
        return self.table.find(*titles) is not None

    def cells(self, role: str, titles: Sequence[str]) -> list[str]:
        """Of the first of these columns, as they are. All are empty if there is none."""
        position = self.table.find(*titles)
        if position is None:
            return [""] * len(self.table.rows)
        self._roles.setdefault(position, []).append(role)
        return self.table.cells(position)

    def texts(self, role: str, titles: Sequence[str]) -> list[str]:
        return ["" if is_blank(cell) else tidy(cell) for cell in self.cells(role, titles)]

    def account(self) -> str:
        titles = [f"“{title[:60]}”" if title else "" for title in self.table.header]
        taken = [
            f"{titles[position]} as {' and '.join(dict.fromkeys(roles))}"
            for position, roles in sorted(self._roles.items())
        ]
        unused = [title for n, title in enumerate(titles) if title and n not in self._roles]
        if len(unused) > NAMED_UNUSED:
            unused[NAMED_UNUSED:] = [f"and {len(unused) - NAMED_UNUSED:,} more"]
        rest = f" Not used: {', '.join(unused)}." if unused else ""
        return f"{self.table.source}: took {', '.join(taken)}.{rest}"


def is_blank(cell: str) -> bool:
    return cell.lower() in EMPTY and cell != "Na"  # Sodium.


def tidy(text: str) -> str:
    return " ".join(text.split())


def without_markup(text: str) -> str:
    """Only HTML's own tags go, so "<LLN or >ULN" and "<a or b>" stay."""
    bare = _TAG.sub(lambda tag: " " if tag[1] else "", text)
    return tidy(_ENTITY.sub(lambda entity: html.unescape(entity[0]), bare))


def _without_total(table: InputTable) -> InputTable:
    """A last row whose only word is "Total" is a spreadsheet's sum."""
    last = [cell.lower().rstrip(":") for cell in table.rows[-1]] if table.rows else []
    worded = [cell for cell in last if cell not in EMPTY and any(map(str.isalpha, cell))]
    # After an id, it is a variable of that name.
    if len(worded) == 1 and worded[0] in NO_ID and last[0] in {*EMPTY, worded[0]}:
        return replace(table, rows=table.rows[:-1], lines=table.lines[:-1])
    return table
