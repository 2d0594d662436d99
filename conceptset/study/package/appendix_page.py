"""A study's appendix as one page, to read and to print. What is too long for it is counted."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np

from conceptset.formats.imported import counted
from conceptset.formats.workbooks import Cell, is_count
from conceptset.formats.write.set_tables import LEAST_PERSONS, OutputTable, SetTables
from conceptset.study.package.appendix import Appendix, by_site, only_at_partners
from conceptset.study.package.parts import PackagedSet
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.source_codes import as_patterns

MAX_ROWS = 1_000
MAX_CONCEPTS = 10
#: Up to so many source codes are listed with their names and counts. More are only listed.
MAX_NAMED_CODES = 30
#: Past so many codes of one vocabulary, whole families are written as E11.*.
MAX_SPELLED_CODES = 150
MAX_CODES = 1_000

_COUNTS = ("Records", "Persons")
_CONCEPT = ("Concept ID", "Concept Name", "Vocabulary", "Concept Code")
_DECISION = ("Concept ID", "Concept Name", "Decision", "In The Set", "Note", "Author")
_HEADINGS = {"Concept Name": "Name", "Concept Code": "Code", "In The Set": "In the set"}
#: Columns whose text may run over several lines.
_LONG = ("Concept Name", "Name", "Note", "Problem", "Codes", "Site", "Author", "Approved by")


class Shown(NamedTuple):
    heading: str
    titles: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    #: How many more rows the workbook has.
    more: int = 0


def appendix_html(appendix: Appendix) -> bytes:
    has_counts = bool(appendix.snapshot.counts.total_persons)
    sections = [(part, list(_tables_of(part, has_counts))) for part in appendix.parts]
    totals = ["Items", "Concepts", *(("Records", LEAST_PERSONS) if has_counts else ())]
    unread = _shown("Rows of the protocol that gave no set", appendix.unread())
    page = _template().render(appendix=appendix, sections=sections, totals=totals, unread=unread)
    return page.encode()


def _tables_of(part: PackagedSet, has_counts: bool) -> Iterator[Shown]:
    tables, counts = part.tables, _COUNTS if has_counts else ()
    flags = ("Exclude", "Descendants", *["Mapped"] * any(item.mapped for item in tables.items))
    yield _shown("Expression", tables.expression(), (*_CONCEPT, "Domain", *flags))
    if has_counts:
        yield _most_recorded(tables)
    codes = tables.source_codes
    if len(codes.rows) <= MAX_NAMED_CODES:
        yield _shown("Source codes", codes, ("Vocabulary", "Concept Code", "Concept Name", *counts))
    else:
        yield _listed(tables.vocabulary, codes)
    yield _decisions(tables, by_model=False)
    yield _decisions(tables, by_model=True)
    yield _shown("Coverage by site", by_site(part))
    yield _shown(
        "Concepts with a count only at a partner's", only_at_partners(part), limit=MAX_CONCEPTS
    )


def _most_recorded(tables: SetTables) -> Shown:
    assert tables.counts
    records = tables.counts.records[tables.members].astype(np.int64)
    order = np.argsort(-records, kind="stable")[: min(MAX_CONCEPTS, np.count_nonzero(records))]
    most = tables.concepts(tables.members[order])
    shown = _shown("Most recorded concepts", most, (*_CONCEPT, *_COUNTS))
    return shown._replace(more=len(tables.listed(tables.members)) - len(order))


def _listed(vocabulary: Vocabulary, codes: OutputTable) -> Shown:
    source, code = map(codes.titles.index, ("Vocabulary", "Concept Code"))
    rows: list[list[Cell]] = []
    more = 0
    for name, group in groupby(codes.rows, lambda row: row[source]):
        listed = [str(row[code]) for row in group]
        is_long = len(listed) > MAX_SPELLED_CODES
        short = as_patterns(vocabulary, str(name), listed) if is_long else listed
        rows.append([f"{name} ({counted(len(listed), 'code')})", ", ".join(short[:MAX_CODES])])
        more += len(short[MAX_CODES:])
    return Shown("Source codes", ("Vocabulary", "Codes"), rows, more)


def _decisions(tables: SetTables, by_model: bool) -> Shown:
    """What a decision covers goes with it, which leaves more room for its note."""
    titles, listed = tables.decisions
    at = titles.index("Decision")
    rows = [
        [*row[:at], f"{row[at]}{' branch' * ruling.branch}", *row[at + 1 :]]
        for row, ruling in zip(listed, tables.provenance.rulings, strict=True)
        if ruling.by_model == by_model
    ]
    if by_model:
        return _shown("A language model's verdicts", OutputTable(titles, rows), _DECISION[:-1])
    return _shown("Reviewers' decisions", OutputTable(titles, rows), _DECISION)


def _shown(
    heading: str, table: OutputTable, titles: Sequence[str] | None = None, limit: int = MAX_ROWS
) -> Shown:
    titles = titles or table.titles
    if "Note" in titles and not any(row[table.titles.index("Note")] for row in table.rows):
        titles = [title for title in titles if title != "Note"]
    places = list(map(table.titles.index, titles))
    rows = [[row[at] for at in places] for row in table.rows[:limit]]
    return Shown(heading, titles, rows, len(table.rows) - len(rows))


def _text(cell: Cell, title: str) -> str:
    if isinstance(cell, bool) or cell is None:
        return "" if not cell else "Excluded" if title == "Exclude" else "Yes"
    return f"{cell:,}" if isinstance(cell, int) and is_count(title) else str(cell)


def _style(title: str) -> str:
    return "count" if is_count(title) else "long" if title in _LONG else "short"


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.globals.update(text=_text, style=_style, headings=_HEADINGS)
    source = Path(__file__).with_name("appendix.html.jinja").read_text("utf-8")
    return environment.from_string(source)
