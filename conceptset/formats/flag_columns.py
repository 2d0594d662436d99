"""A table's yes-or-no columns: ATLAS's three flags, and reviewers' columns such as "Include?"."""

import re
from dataclasses import dataclass, replace
from itertools import compress

from conceptset.errors import InputError
from conceptset.formats.tables import EMPTY, Table

_YES = "y yes t true 1 1.0 x \u2713 \u2714 wahr vrai verdadero waar ja oui si s\u00ed"
_NO = "n no f false 0 0.0 falsch faux falso onwaar nein nee non"
_ANSWERS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_KEEP = "include included keep accept accepted approve approved"
_DROP = "exclude excluded drop remove reject rejected"
_VERDICTS = dict.fromkeys(_KEEP.split(), True) | dict.fromkeys(_DROP.split(), False)

_DESCENDANTS = re.compile(
    r"(includes?|incl|with|use|add)?(all)?(descend[ae]nts?|children)(included)?"
)
_MAPPED = re.compile(r"(includes?|incl|with)?mapped")
_EXCLUDED = re.compile(r"(is)?excluded?")
_SAYS_DROP = re.compile(r"exclu|remove|drop|reject|delete|omit|ignore|irrelevant|notinclu|notkeep")
_SAYS_KEEP = re.compile(r"inclu|keep|accept|approve|relevant|selected|decision|verdict|^use$")
_NO_DECISIONS = ("standardconcept", "standard", "valid", "partial", "conceptsetid", "codesetid")
_IS_REMARK = re.compile(r"reason|comment|note|criteri|why|rationale|date|by$|count$")


@dataclass(frozen=True)
class FlagColumns:
    """For each flag, the rows that have it."""

    descendants: set[int]
    excluded: set[int]
    mapped: set[int]
    kept: set[int]
    notes: list[str]


def read_flags(table: Table, rows: list[int]) -> FlagColumns:
    """Only `rows` name a concept: a heading or a total needs no answer."""
    table = replace(
        table, rows=[table.rows[row] for row in rows], lines=[table.lines[row] for row in rows]
    )
    flags: dict[re.Pattern[str], list[bool]] = {}
    kept: list[bool] | None = None
    notes: list[str] = []
    for column, title in enumerate(table.keys):
        flag = next((f for f in (_DESCENDANTS, _EXCLUDED, _MAPPED) if f.fullmatch(title)), None)
        if flag:
            answers = _answers(table, column, says_drop=flag is _EXCLUDED)
            flags[flag] = _agreed(table, column, flags.get(flag), list(map(bool, answers)))
        elif _is_review(table, column):
            kept = _agreed(table, column, kept, _kept(table, column, notes))
        elif _looks_like_answers(table, column):
            notes.append(
                f'The column "{table.header[column]}" was not applied. If it should be, rename it '
                '"Include", "Exclude", "Descendants" or "Mapped".'
            )
    return FlagColumns(
        descendants=set(compress(rows, flags.get(_DESCENDANTS, []))),
        excluded=set(compress(rows, flags.get(_EXCLUDED, []))),
        mapped=set(compress(rows, flags.get(_MAPPED, []))),
        kept=set(compress(rows, kept) if kept else rows),
        notes=notes,
    )


def _values(table: Table, column: int) -> set[str]:
    return {cell.lower() for cell in set(table.cells(column))} - EMPTY


def _is_review(table: Table, column: int) -> bool:
    title = table.keys[column]
    if _IS_REMARK.search(title) or "descend" in title or "mapped" in title:
        return False
    if _SAYS_DROP.search(title) or _SAYS_KEEP.search(title):
        return True
    values = _values(table, column)
    return bool(values) and values <= _VERDICTS.keys()


def _looks_like_answers(table: Table, column: int) -> bool:
    if table.keys[column] in _NO_DECISIONS or table.keys[column].endswith("name"):
        return False
    values = _values(table, column)
    is_question = table.header[column].endswith("?")
    are_answers = values <= _ANSWERS.keys() and (len(values) > 1 or not values & {"0", "1"})
    return bool(values) and (is_question or are_answers)


def _answers(table: Table, column: int, says_drop: bool) -> list[bool | None]:
    """Yes, no or blank, as an answer to the column's title."""
    meanings: dict[str, bool | None] = {
        **dict.fromkeys(EMPTY),
        **_ANSWERS,
        **{word: keeps != says_drop for word, keeps in _VERDICTS.items()},
    }
    cells = [cell.lower() for cell in table.cells(column)]
    for row, cell in enumerate(cells):
        if cell not in meanings:
            raise InputError(
                f'{table.place(row)}: "{table.rows[row][column][:60]}" under '
                f'"{table.header[column]}" is neither yes nor no. Write y or n there, or delete '
                "the column."
            )
    return [meanings[cell] for cell in cells]


def _kept(table: Table, column: int, notes: list[str]) -> list[bool]:
    """Where people marked only one answer, a blank is the other."""
    title = table.keys[column]
    says_drop = bool(_SAYS_DROP.search(title))
    answers = _answers(table, column, says_drop)
    given = set(answers)
    # In "Include/Exclude", a bare yes could mean either.
    asks_both = says_drop and _SAYS_KEEP.search(_SAYS_DROP.sub("", title))
    if asks_both and not _values(table, column) <= _VERDICTS.keys():
        raise InputError(
            f'{table.source}: write "include" or "exclude" under "{table.header[column]}", or '
            'rename it "Include".'
        )
    if len(given) == 3:
        raise InputError(
            f'{table.place(answers.index(None))}: "{table.header[column]}" is blank, while other '
            "rows say yes or no. Fill it in, or delete the row."
        )
    if given <= {None}:
        notes.append(f'The column "{table.header[column]}" is empty, so every row was used.')
        return [True] * len(answers)
    blank = True not in given
    kept = [(blank if answer is None else answer) != says_drop for answer in answers]
    notes.append(f'The column "{table.header[column]}" keeps {sum(kept):,} of {len(kept):,} rows.')
    return kept


def _agreed(table: Table, column: int, earlier: list[bool] | None, later: list[bool]) -> list[bool]:
    if earlier is not None and earlier != later:
        row = next(row for row, answer in enumerate(later) if answer != earlier[row])
        raise InputError(
            f'{table.place(row)}: "{table.header[column]}" disagrees with an earlier column. '
            "Keep only the column that decides."
        )
    return later
