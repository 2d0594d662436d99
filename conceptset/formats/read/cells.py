"""The ids and codes in a cell or a phrase, before any vocabulary is asked."""

import re
from collections.abc import Iterator

from conceptset.formats.tables import EMPTY, whole_number
from conceptset.vocabulary.patterns import DASH, is_pattern
from conceptset.vocabulary.systems import other_words

TOKEN = re.compile(r"""[^\s,;|()\[\]{}"'\u2018-\u2021\u200b]+""")
EXCLUDING = re.compile(
    r"\b(except|exclu|excl\b|but not|not in\b|not (?:to )?(?:inclu|use)|minus|omit|remove"
    r"|drop(ped)?\b|rejected\b|(?:leave|left|ruled?)[ -]out|do(?:n't| not)\b|disqualif|ineligible"
    r"|ignor(?:e|ing)|not (?:these|those|count|want)|negative (?:codes|list))",
    re.IGNORECASE,
)
LIKE_A_CODE = re.compile(r"(?<![\w.])[A-Z]?\d{2,}(?:\.\w+)?(?!\w)")

_CODE = re.compile(rf"[a-zA-Z]{{0,4}}\d(?:[\w.*%/]|{DASH}){{0,30}}#?")
_NAMED_CODE = re.compile(r"[a-zA-Z][\w-]{0,30}:\w[^:]{0,50}")
_PLAIN = re.compile(r"[A-Z]?\d[\w.]{0,30}")
#: As pandas writes a column of numbers that has a gap.
_LONG_NUMBER = re.compile(r"\d{4,}\.0")
_SPACED_RANGE = re.compile(rf"(?<![\w.])([\w.*%]{{3,9}}) (?:{DASH}|--|to|through|thru) ([\w.*%]+)")
_SHORT_RANGE = re.compile(rf"(?<![\w.])([A-Z\d]\d\d\.\d)(?:{DASH})(?=\d(?!\.?\w))")
_RAISED_DOT = re.compile(r"(?<=\d\d)\u00b7(?=[\dx*])")
_FILLERS = frozenset({"and", "or", "&", "code", "codes", "code:", "codes:"})
#: What people put round a code so that a spreadsheet leaves it alone: ="0389", '0389', 0389#.
#: A plus stands for ICD-10's dagger.
_GUARDS = "'\"`#_+\u200b\u2019 "
#: "DX " or "ICD-10: " before a cell's codes.
_LEAD = re.compile(r"[A-Za-z]{2}[\w -]{0,30}?[: ] ?(?=[A-Z]?\d{2}[\w.])")
_CODE_AND_NAME = re.compile(
    rf"([A-Z]\d\d[\w.]{{0,6}}|\d{{3}}\.\d\d?)(?::| {DASH}) ([A-Za-z]{{3}}.*)"
)
_BRACKETED = re.compile(r"\([^()]{0,300}\)")


def tokens(text: str) -> Iterator[re.Match[str]]:
    return (match for match in TOKEN.finditer(text) if match[0].lower() not in _FILLERS)


def is_entry(token: str) -> bool:
    """Whether it is written as an id, a code or a pattern is."""
    is_code = _CODE.fullmatch(token) or _NAMED_CODE.fullmatch(token) or is_pattern(token)
    return bool(is_code) or whole_number(token) is not None


def unguarded(text: str) -> str:
    return text.removeprefix("=").strip(_GUARDS)


def in_plain_spelling(text: str) -> str:
    """Without a journal's typography: raised dots, spaced ranges, and K25.0-2 for K25.0-.2."""

    def closed(match: re.Match[str]) -> str:
        return f"{match[1]}-{match[2]}" if is_pattern(f"{match[1]}-{match[2]}") else match[0]

    text = _SHORT_RANGE.sub(r"\1-.", _RAISED_DOT.sub(".", text))
    return _SPACED_RANGE.sub(closed, text)


def split_codes(text: str) -> list[str]:
    """The codes in a phrase such as "I20 to I22, and I25.2", or none if it says anything else."""
    found = [match[0] for match in tokens(in_plain_spelling(text))]
    return found if all(map(is_entry, found)) else []


def cell_codes(cell: str) -> list[str]:
    """What cannot be split stays whole, to be reported as unknown."""
    if _PLAIN.fullmatch(cell):
        return [cell[:-2] if cell.endswith(".0") and _LONG_NUMBER.fullmatch(cell) else cell]
    # A spreadsheet that took 250.1 for a number writes 250,1 in much of Europe.
    if re.fullmatch(r"\d{1,3},\d\d?", cell):
        return [cell.replace(",", ".")]
    if (named := _CODE_AND_NAME.fullmatch(cell)) and not (
        EXCLUDING.search(cell) or LIKE_A_CODE.search(named[2])
    ):
        return [named[1]]
    # What is in brackets, as in "E11.* (not E11.0, E11.1)", must not pass for more codes.
    if EXCLUDING.search(cell) or any(map(LIKE_A_CODE.search, _BRACKETED.findall(cell))):
        return [cell]
    parts = map(_without_lead, re.split("[,;|\n]", _BRACKETED.sub(" ", unguarded(cell))))
    codes = (unguarded(code) for part in parts for code in split_codes(part) or [part])
    return [code for code in codes if code.lower() not in EMPTY]


def cell_ids(cell: str) -> list[str]:
    bare = unguarded(cell)
    return [bare] if whole_number(bare) is not None else re.split(r"[;|\n]\s*|,\s+", bare)


def _without_lead(part: str) -> str:
    lead = _LEAD.match(part := part.strip())
    return part[lead.end() :] if lead and not other_words(lead[0]) else part


def holds_codes(cell: str) -> bool:
    """Whether it begins with an id or a code."""
    first = cell_codes(cell[:200])[:1]
    return bool(first) and is_entry(first[0])
