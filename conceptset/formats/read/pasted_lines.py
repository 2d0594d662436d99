"""The lines of pasted text: the entries that open each, and the words that follow."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from conceptset.formats.imported import NoSetsError, counted
from conceptset.formats.read.cells import (
    EXCLUDING,
    LIKE_A_CODE,
    in_plain_spelling,
    is_entry,
    tokens,
    unguarded,
)
from conceptset.formats.read.evidence import Code
from conceptset.vocabulary.codes import system_at_site
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.systems import UNSTATED, Kind, System, only, system_within

NEEDS_HEADER = 'A table needs a header row, with titles such as "concept_id" or "code".'

#: In a comment or a variable's name, where no concept's name could say it.
_DENYING = re.compile(r"\b(not|without|other than)(?![a-z])", re.IGNORECASE)
#: A script's comments and what opens its list, and the bullets of a list in prose.
_WRAPPING = re.compile(
    r"(?<!\S)(?:#(?![\w/]+!|N/A)|--|//).*|\bc(?=\()|^ {0,9}[-*\u2022][ \t]"
    r"|^ {0,9}(?:where |and )?[a-z_][\w.]{0,60}(?: in| ?<-| ?=)(?= ?c?[(\[{])",
    re.MULTILINE | re.IGNORECASE,
)
#: The number of an entry: "1." or "1)", or the position that R prints, "[1]".
_POSITION = re.compile(r"^ {0,9}(?:(\d{1,7})[.)]|\[(\d{1,7})\])[ \t]+(?=\S)", re.MULTILINE)
#: What stands for a missing entry: at the start of a line, or after a separator or a code.
_BLANK = re.compile(
    r"(?:^|(?<=[,;(\t])|(?<=\d ))[ \"']{0,9}(?:#?N/A|NA|NaN|NULL)\b[\"']?"
    r"(?= {0,9}(?:[,;)\t\r]|$| \w?\d))",
    re.MULTILINE | re.IGNORECASE,
)
GROUPED_DIGITS = re.compile(
    r"(?<![\w.,:])[1-9]\d{0,2}(?:(?:,\d{3}){1,3}(?!,\w)|(?: \d{3}){1,3})(?![\w.])"
)
#: As claims algorithms are printed: "DX 427.31, 427.32 (any DX on the claim)".
_CLAIMS_LINE = re.compile(r" {0,9}(DX|PX):? ([A-Z]?\d[^()]*)(\([^()]*\))?\s*")
_NAME_FIRST = re.compile(r"([^()]{3,300})\(([^()]+)\)[\s,;.]*")


class MayExcludeError(NoSetsError):
    """Some words may leave something out, so the text must not be read without them."""


class PastedLine(NamedTuple):
    number: int
    codes: list[Code]
    #: The words that follow the codes.
    name: str


def without_markers(text: str) -> str:
    text = re.sub(r"\bICD (?=9\b|10\b)", "ICD-", text)
    first = _POSITION.search(text)
    if first and "1" in first.groups():
        text = _POSITION.sub("", text)
    # "exclude <- c(...)" stays, to be refused: dropping it would turn its meaning round.
    return _WRAPPING.sub(lambda match: match[0] * _excludes(match[0]), in_plain_spelling(text))


def without_blanks(text: str) -> tuple[str, list[str]]:
    """The text without entries such as N/A, and a note on them."""
    text, count = _BLANK.subn("", text)
    return text, [f"Skipped: {counted(count, 'empty value')}, such as N/A."] if count else []


def _excludes(words: str) -> bool:
    return bool(EXCLUDING.search(words) or _DENYING.search(words))


def lines_of(text: str, source: str, vocabulary: Vocabulary) -> Iterator[PastedLine]:
    """A system's name holds for its line or, if it stands alone, for the lines below."""
    heading = UNSTATED
    for number, line in enumerate(re.split("\r\n|\r|\n", text), 1):
        if line.isdigit():
            yield PastedLine(number, [Code(line, heading)], "")
            continue
        line, kind = _without_claims_words(line)
        codes, system, name = _parts(line, vocabulary)
        if not codes and (match := _NAME_FIRST.fullmatch(line)):
            codes, system, rest = _parts(match[2], vocabulary)
            codes, name = [] if rest else codes, match[1]
        if name and (not codes or _has_cells(name)):
            raise not_a_list(source, number, name)
        if codes:
            own = name if len(codes) == 1 else ""
            coded = [Code(text, said or system or heading, own) for text, said in codes]
            if kind:
                coded = [code._replace(system=code.system._replace(kind=kind)) for code in coded]
            yield PastedLine(number, coded, name)
        elif system:
            heading = system


def _without_claims_words(line: str) -> tuple[str, Kind]:
    match = _CLAIMS_LINE.fullmatch(line)
    if not match or _excludes(remark := match[3] or "") or LIKE_A_CODE.search(remark):
        return line, ""
    return match[2], system_within(match[1]).kind


def _parts(
    line: str, vocabulary: Vocabulary
) -> tuple[list[tuple[str, System | None]], System | None, str]:
    """The codes that open a line, the last system named among them, and the words after."""
    codes: list[tuple[str, System | None]] = []
    system, end = None, 0
    found = [(match[0], match.end()) for match in tokens(line)]
    for are_codes, run in groupby(found, lambda token: _is_code(token[0], vocabulary)):
        words, ends = zip(*run, strict=True)
        if are_codes:
            for prefix, _, code in (word.rpartition(":") for word in words):
                said = prefix and (system_at_site(vocabulary, prefix) or only(prefix))
                codes.append((unguarded(code), said or system))
        elif named := system_at_site(vocabulary, " ".join(words[:9])):
            system = named
        else:
            if named := system_at_site(vocabulary, words[0]) if codes else None:
                system, end = named, ends[0]
            # A name can begin with a number: 24 HR metformin.
            if codes[1:] and is_long(codes[0][0]) and not is_long(codes[1][0]):
                codes = codes[:1]
            return codes, system, line[end:].strip()
        end = ends[-1]
    return codes, system, ""


def _is_code(token: str, vocabulary: Vocabulary) -> bool:
    """CPT4 is written as a code is, but names a system."""
    may_name = token[:3].isalpha() and ":" not in token[:-1]
    return is_entry(token) and not (may_name and system_at_site(vocabulary, token))


def is_long(text: str) -> bool:
    """Too long for an ICD code without its dot."""
    return text.isdigit() and len(text) > 5


def _has_cells(name: str) -> bool:
    return bool(re.search(r"[\t;|]|,\S", re.sub('"[^"]*"', "", name.strip(",;|\t"))))


def not_a_list(source: str, number: int, words: str) -> NoSetsError:
    shown = words.strip(",;|\t ").removeprefix("- ")[:60]
    error, remedy = NoSetsError, NEEDS_HEADER
    if _excludes(words):
        error = MayExcludeError
        remedy = 'It may leave something out: delete it, or give a table with a column "Exclude".'
    return error(f'{source}, line {number}: "{shown}" is neither a concept id nor a code. {remedy}')
