"""A review sheet that has come back: who filled it in, and what they wrote."""

from collections.abc import Iterator
from dataclasses import dataclass

from conceptset.errors import InputError
from conceptset.formats.tables import InputTable, key, read_tables
from conceptset.study import sheet_out as titles

MAX_REVIEWER = 200
MAX_VERDICTS = 20_000


@dataclass(frozen=True)
class SheetLine:
    place: str
    set_name: str
    set_key: str
    concept: str
    concept_id: str
    verdict: str
    comment: str


@dataclass(frozen=True)
class Sheet:
    source: str
    reviewer: str
    #: Whether its verdicts settle disputes.
    settles: bool
    #: Those with a verdict or a comment.
    lines: list[SheetLine]


def read_sheet(data: bytes, filename: str, reviewer: str = "") -> Sheet:
    """`reviewer` goes before the name on the sheet."""
    answers = set(map(key, (titles.VERDICT, titles.DECISION)))

    def is_header(keys: list[str]) -> bool:
        has_answers = key(titles.CONCEPT_ID) in keys and not answers.isdisjoint(keys)
        return has_answers or key(titles.ABOUT) in keys or key(titles.SET_COMMENT) in keys

    tables = read_tables(data, filename, is_header)
    answered = [table for table in tables if not answers.isdisjoint(table.keys)]
    if len(answered) != 1:
        raise InputError(
            f'{filename} needs one table with the columns "{titles.CONCEPT_ID}" and '
            f'"{titles.VERDICT}", as `conceptset study sheet` writes it.'
        )
    [table] = answered
    start = (row for each in tables if key(titles.ABOUT) in each.keys for row in each.rows)
    written = (" ".join(row[1:]) for row in start if key(row[0]) == key(titles.REVIEWER))
    name = " ".join((reviewer or next(written, "")).replace("\0", "").split())
    if not 0 < len(name) <= MAX_REVIEWER:
        raise InputError(
            f"{filename} does not say who reviewed it. Fill in the name on its first "
            f"sheet, in up to {MAX_REVIEWER} characters, or name the reviewer (--reviewer)."
        )
    if not (lines := [line for each in tables for line in _lines(each)]):
        raise InputError(
            f"{filename} has no verdict and no comment. Was it saved after the review?"
        )
    if len(lines) > MAX_VERDICTS:
        raise InputError(f"{filename} has over {MAX_VERDICTS:,} verdicts. Split it.")
    return Sheet(filename, name, key(titles.DECISION) in table.keys, lines)


def _lines(table: InputTable) -> Iterator[SheetLine]:
    wanted = (
        *([title] for title in (titles.SET, titles.KEY, titles.CONCEPT, titles.CONCEPT_ID)),
        [titles.DECISION, titles.VERDICT],
        [titles.COMMENT, "Comments", titles.SET_COMMENT],
    )
    columns = [table.column(*each) or [""] * len(table.rows) for each in wanted]
    lines = map(SheetLine, map(table.place, range(len(table.rows))), *columns)
    return (line for line in lines if line.verdict or line.comment)
