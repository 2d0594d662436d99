"""What a column's title suggests, and which row of a file is its header."""

import re
from functools import lru_cache
from typing import NamedTuple

from conceptset.formats.read.cells import EXCLUDING, LIKE_A_CODE, holds_codes
from conceptset.formats.tables import key
from conceptset.vocabulary.systems import System, other_words, spaced, system_within

#: Ranks of titles. Of columns whose values fit alike, the highest is read.
HINTED, NAMED, PLAIN = 1, 2, 3

_IDS = re.compile(r".*conceptids?(omop)?|omop(ids?|concepts?)")
_USUAL_IDS = ("targetconceptid", "standardconceptid", "conceptid")
_USUAL_CODES = ("sourcecode", "vocabularyconceptcode", "codes", "code", "conceptcode")
_CODES = re.compile(r"(vocabularyconcept|concept|source|dx|diagnosis|procedure|icd)?codes?")
_HINT = re.compile(r"\b(codes?|cd|concepts?|dx|diagnos[ie]s|procedures?)\b")
_ABOUT_CODES = re.compile(
    r"\b(parent|ancestor|chapter|block|group|category|set|list|type|version|system|count|date)\b"
    r"|. source$"
)
_NAMES = re.compile(
    r"name|term|desc(?!end)|label|display|title|string|synonym|rubric|text|meaning|fsn$|^(pt|str)$"
)
_SYSTEMS = re.compile(r"vocab|system|terminolog|scheme|version|type|coding")
_USUAL_SYSTEMS = re.compile(
    r"(source)?vocab(ulary)?(id)?|(code|coding)?system|terminology|codetype"
)
_END = re.compile(
    r"\b(end|ending|to|high|hi|until|max|last|thru|through|upto|stop|upper)\b|^end|end$"
)
_START = re.compile(
    r"\b(start|starting|from|low|lo|min|first|begin|beginning|lower)\b|^start|start$"
)
_YEAR = re.compile(r"\b(19|20)\d\d\b")


class ColumnTitle(NamedTuple):
    rank: int
    says_ids: bool
    system: System
    #: It is a system's name and no more, as "ICD-10 codes" is.
    is_system: bool
    says_names: bool
    #: It may head each row's system, as a "type" may; and it nearly always does.
    may_say_systems: bool
    says_systems: bool
    says_start: bool
    says_end: bool
    excludes: bool


@lru_cache(4096)
def title_of(text: str) -> ColumnTitle:
    letters, words, system = key(text), spaced(text), system_within(text)
    says_ids = bool(_IDS.fullmatch(letters)) and not system.vocabularies
    usual = _USUAL_IDS if says_ids else _USUAL_CODES
    if letters in usual:
        rank = PLAIN + 1 + usual.index(letters)
    elif _CODES.fullmatch(letters):
        rank = PLAIN
    elif says_ids:
        rank = NAMED
    elif _ABOUT_CODES.search(words):
        rank = 0
    else:
        rank = NAMED if system.vocabularies else HINTED if _HINT.search(words) else 0
    return ColumnTitle(
        rank,
        says_ids,
        system,
        is_system=bool(system.vocabularies) and not other_words(text),
        says_names=bool(_NAMES.search(letters)) and not _SYSTEMS.search(letters),
        may_say_systems=bool(_SYSTEMS.search(letters)),
        says_systems=bool(_USUAL_SYSTEMS.fullmatch(letters)),
        says_start=bool(_START.search(words)),
        says_end=bool(_END.search(words)) and "date" not in letters,
        excludes=bool(EXCLUDING.search(words)),
    )


class Rating(NamedTuple):
    """The header is the first of the top rows that rates highest."""

    is_likely: bool = False
    is_titled: bool = False
    is_above_data: bool = False
    cells: int = 0
    #: It has a title such as "concept_id" or "code", which no other row would have.
    is_certain: bool = False


def rate_header(rows: list[list[str]], position: int) -> Rating | None:
    cells = list(filter(None, rows[position]))
    keys = [key(cell) for cell in cells]
    is_certain = keys == ["id"] or any(_IDS.fullmatch(k) or _CODES.fullmatch(k) for k in keys)
    if not is_certain and not _may_be_header(cells, rows[:position]):
        return None
    is_titled = is_certain or any(title_of(cell).rank for cell in cells)
    # A lone cell of words between the header and the data is a subheading.
    below = (row for row in rows[position + 1 :] if sum(map(bool, row)) > 1 or _is_data(row))
    is_above_data = _is_data(next(below, []))
    if not is_above_data and not is_titled:
        return None
    is_likely = is_above_data or (is_certain and len(cells) > 1)
    return Rating(is_likely, is_titled, is_above_data, len(cells), is_certain)


def _may_be_header(cells: list[str], above: list[list[str]]) -> bool:
    is_unsplit = len(cells) == 1 and re.search(r"[,;|\t]", cells[0])
    if not cells or is_unsplit or cells[0].startswith("# ") or any(map(_has_code, cells)):
        return False
    return not any(_is_code(row[0]) for row in above)


def _is_data(row: list[str]) -> bool:
    return any(map(_is_code, filter(None, row)))


@lru_cache(4096)
def _is_code(cell: str) -> bool:
    """Whether it begins with an id or a code, and not with a title such as ICD10."""
    is_title = cell[:3].isalpha() and not _has_code(cell)
    return not is_title and (holds_codes(cell) or holds_codes(cell.partition(" ")[0]))


def _has_code(cell: str) -> bool:
    """Whether a would-be title is, or holds, an id or a code. ICD-10 and a year are neither."""
    rest = _YEAR.sub("", re.sub(r"(?i)icd[\W_]?\d\d?", "", cell[:200]))
    return cell[:1].isdigit() or bool(LIKE_A_CODE.search(rest))
