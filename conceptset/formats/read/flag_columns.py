"""A table's yes-or-no columns: ATLAS's three flags, and reviewers' columns such as "Include?"."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from itertools import compress, pairwise

from conceptset.errors import InputError
from conceptset.formats.choices import option
from conceptset.formats.imported import counted, some
from conceptset.formats.read.cells import EXCLUDING, holds_codes
from conceptset.formats.read.titles import title_of
from conceptset.formats.tables import EMPTY, InputTable, is_written_once

_YES = "y yes t true 1 1.0 x + (+) \u2713 \u2714 wahr vrai verdadero waar ja oui si s\u00ed"
_NO = "n no f false 0 0.0 (-) falsch faux falso onwaar nein nee non"
_ANSWERS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_KEEP = "include included inclusion incl inc keep add accept accepted approve approved"
_DROP = "exclude excluded exclusion excl exc omit drop remove removed delete reject rejected"
_VERDICTS = dict.fromkeys(_KEEP.split(), True) | dict.fromkeys(_DROP.split(), False)
#: Verdicts only under a title that asks for one: "in" and "out" may as well be patients.
_INITIALS = {"i": True, "e": False, "in": True, "out": False}
#: Beside these, a dash is a no and not a blank. OpenCodelists brackets what a code inherits.
_SIGNS = frozenset({"+", "(+)", "(-)"})

#: A cell that turns its row down, whatever the column's title and its other cells say.
_TURNS_DOWN = re.compile(
    r"(to |for )?(exclu(de|ded|sion|sionary)|excl\.?|not included|do not (include|use)|rejected"
    r"|disqualif\w+)( codes?| ?[,;:(-].*| (as|because|from|of) .*)?"
    r"|(?!.*\b(not?|non|never|inclu\w+)\b)([\w-]+[ _]){0,3}"
    r"(excluded|exclusions?([ _](codes?|criteri\w+|diagnos[ie]s|list))?)"
)
#: The same, written after a concept's name.
_NAME_TURNED_DOWN = re.compile(r".*(\(|\[| - )(exclude|excluded|exclusion)[)\]]?")

_DESCENDANTS = re.compile(
    r"(includes?|incl|with|use|add)?(all)?(descend[ae]nts?|children)(included)?"
)
_MAPPED = re.compile(r"(includes?|incl|with)?mapped")
_EXCLUDED = re.compile(r"(is)?excluded?")
_SAYS_DROP = re.compile(r"exclu|remove|drop|reject|delete|omit|ignore|irrelevant|notinclu|notkeep")
_SAYS_KEEP = re.compile(r"inclu|keep|accept|approve|relevant|selected|decision|verdict|^use$")
_ONLY_ASKS = re.compile(
    f"(is|to|final)?({_SAYS_DROP.pattern}|{_SAYS_KEEP.pattern})(de|ded|d|ed)?(yn|flag)?"
)
_NO_DECISIONS = ("standardconcept", "standard", "valid", "partial", "conceptsetid", "codesetid")
_IS_REMARK = re.compile(r"reason|comment|note|criteri|why|rationale|date|by$|count$|number")


@dataclass(frozen=True)
class FlagColumns:
    """For each flag, the rows that have it."""

    descendants: set[int]
    excluded: set[int]
    mapped: set[int]
    kept: set[int]
    has_unapplied: bool
    roles: dict[int, str]
    notes: list[str]


def are_answers(cells: Iterable[str]) -> bool:
    values = {cell.lower() for cell in set(cells)} - EMPTY
    return bool(values) and values <= _ANSWERS.keys() | _VERDICTS.keys()


def marked_rows(table: InputTable, column: int, rows: list[int]) -> list[int]:
    return list(compress(rows, _answers(_with_rows(table, rows), column, says_drop=False)))


def _with_rows(table: InputTable, rows: list[int]) -> InputTable:
    return replace(
        table, rows=[table.rows[row] for row in rows], lines=[table.lines[row] for row in rows]
    )


def read_flags(
    table: InputTable, rows: list[int], taken: Collection[int | None], names: Collection[int | None]
) -> FlagColumns:
    """Only `rows` name a concept: a heading or a total needs no answer."""
    table = _with_rows(table, rows)
    flags: dict[re.Pattern[str], list[bool]] = {}
    kept: list[bool] | None = None
    turned_down: set[int] = set()
    roles: dict[int, str] = {}
    notes: list[str] = []
    unapplied: list[str] = []
    for column, title in enumerate(table.keys):
        if column in taken:
            continue
        is_names = column in names or title_of(table.header[column]).says_names
        flag = next((f for f in (_DESCENDANTS, _EXCLUDED, _MAPPED) if f.fullmatch(title)), None)
        values = _values(table, column)
        if flag:
            answers = _answers(table, column, says_drop=flag is _EXCLUDED)
            flags[flag] = _agreed(table, column, flags.get(flag), list(map(bool, answers)))
            roles[column] = "flags"
        elif column not in names and _is_review(title, values):
            kept = _agreed(table, column, kept, _kept(table, column, notes))
            roles[column] = "a verdict"
        elif title != "conceptname" and (marks := _turning_down(values, is_names)):
            _refuse_merged_marks(table, column, marks)
            marked = set(compress(rows, (cell.lower() in marks for cell in table.cells(column))))
            count = counted(len(marked), "row")
            notes.append(f'The column "{table.header[column]}" leaves out {count}.')
            turned_down |= marked
            roles |= {} if column in names else {column: "a verdict"}
        elif column not in names and _looks_like_answers(table, column, values):
            unapplied.append(f'"{table.header[column]}"')
        elif not is_names and (lines := _lines_of_exclusions(table, column, values)):
            notes.append(
                f"The column {table.label(column)} speaks of leaving something out (line "
                f'{some(lines)}), and was not applied. Mark such rows in a column "Exclude".'
            )
    if unapplied:
        notes.append(
            f'Yes or no under {some(unapplied)} was not applied. Rename a column "Include", '
            '"Exclude", "Descendants" or "Mapped", or take the set that it marks with '
            f"{option('sets_by', unapplied[0])}."
        )
    return FlagColumns(
        descendants=set(compress(rows, flags.get(_DESCENDANTS, []))),
        excluded=set(compress(rows, flags.get(_EXCLUDED, []))),
        mapped=set(compress(rows, flags.get(_MAPPED, []))),
        kept=set(compress(rows, kept) if kept else rows) - turned_down,
        has_unapplied=bool(unapplied),
        roles=roles,
        notes=notes,
    )


def _values(table: InputTable, column: int) -> set[str]:
    return {cell.lower() for cell in set(table.cells(column))} - EMPTY


def _is_review(title: str, values: set[str]) -> bool:
    is_remark = _IS_REMARK.search(title) and not ("criteri" in title and are_answers(values))
    if is_remark or "descend" in title or "mapped" in title:
        return False
    if _SAYS_DROP.search(title) or _SAYS_KEEP.search(title):
        # "includedConceptIds" and "inclusion_window" ask nothing, as their values show.
        if not are_answers(values) and values and all(map(holds_codes, values)):
            return False
        is_answered = not values.isdisjoint(_ANSWERS | _VERDICTS | _INITIALS)
        is_answered |= len(values) == 2 and all(map(str.isalpha, values))  # In another language.
        return is_answered or bool(_ONLY_ASKS.fullmatch(title))
    if title == "status" and values and values <= _SIGNS:
        return True
    # Beside blanks alone, "add" marks what is new, and not all that is kept.
    return bool(values - {"add"}) and values <= _VERDICTS.keys()


def _turning_down(values: set[str], is_names: bool) -> set[str]:
    """A name may end in "exclusion", and so may what every row says of its list."""
    pattern = _NAME_TURNED_DOWN if is_names else _TURNS_DOWN
    marks = {text for text in values if len(text) < 300 and pattern.fullmatch(text)}
    return marks if marks != values or any(mark.startswith("excl") for mark in marks) else set()


def _refuse_merged_marks(table: InputTable, column: int, marks: set[str]) -> None:
    """A blank below "Exclusion criteria" may be one more of them."""
    cells = table.cells(column)
    if _IS_REMARK.search(table.keys[column].replace("criteri", "")) or not is_written_once(cells):
        return
    for row, (above, cell) in enumerate(pairwise(cells), 1):
        if not cell and above.lower() in marks:
            raise InputError(
                f'{table.place(row)}: {table.label(column)} is blank below "{above[:60]}". Fill '
                "it in on every row."
            )


def _lines_of_exclusions(table: InputTable, column: int, values: set[str]) -> list[int]:
    marks = {text for text in values if EXCLUDING.search(text.replace("_", " "))}
    cells = table.cells(column) if marks else []
    lines = list(compress(table.lines, (cell.lower() in marks for cell in cells)))
    # What every row says is about the list, as "Arthritis (excl spine)" is.
    return lines if len(lines) < len(cells) else []


def _looks_like_answers(table: InputTable, column: int, values: set[str]) -> bool:
    if table.keys[column] in _NO_DECISIONS or table.keys[column].endswith("name"):
        return False
    is_question = table.header[column].endswith("?")
    is_constant = len(values) == 1 and values <= {"0", "1"}
    is_either = values in ({"i", "e"}, {"in", "out"})
    return bool(values) and (is_question or is_either or (are_answers(values) and not is_constant))


def _answers(table: InputTable, column: int, says_drop: bool) -> list[bool | None]:
    """Yes, no or blank, as an answer to the column's title."""
    meanings: dict[str, bool | None] = {
        **dict.fromkeys(EMPTY),
        **_ANSWERS,
        **{word: keeps != says_drop for word, keeps in (_VERDICTS | _INITIALS).items()},
    }
    cells = [cell.lower() for cell in table.cells(column)]
    if not _SIGNS.isdisjoint(cells):
        meanings["-"] = False
    for row, cell in enumerate(cells):
        if cell not in meanings:
            raise InputError(
                f'{table.place(row)}: "{table.rows[row][column][:60]}" under '
                f'"{table.header[column]}" is neither yes nor no. Write y or n there, or delete '
                "the column."
            )
    return [meanings[cell] for cell in cells]


def _kept(table: InputTable, column: int, notes: list[str]) -> list[bool]:
    """Where people marked only one answer, a blank is the other."""
    title = table.keys[column]
    says_drop = bool(_SAYS_DROP.search(title))
    answers = _answers(table, column, says_drop)
    given = set(answers)
    # In "Include/Exclude", a bare yes could mean either.
    asks_both = says_drop and _SAYS_KEEP.search(_SAYS_DROP.sub("", title))
    if asks_both and not _values(table, column) <= (_VERDICTS | _INITIALS).keys():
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


def _agreed(
    table: InputTable, column: int, earlier: list[bool] | None, later: list[bool]
) -> list[bool]:
    if earlier is not None and earlier != later:
        row = next(row for row, answer in enumerate(later) if answer != earlier[row])
        raise InputError(
            f'{table.place(row)}: "{table.header[column]}" disagrees with an earlier column. '
            "Keep only the column that decides."
        )
    return later
