"""Ids and codes pasted as plain text: from a paper, a script, a query's result or an email."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from conceptset.arrays import ABSENT
from conceptset.errors import InputError
from conceptset.formats.code_lists import Code, code_notes, look_up
from conceptset.formats.files import MAX_ROWS, check_limit
from conceptset.formats.imported import ImportedSet, NoSetsError
from conceptset.formats.tables import whole_number
from conceptset.search.tokens import words_of
from conceptset.vocabulary.codes import find_codes, vocabulary_named
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item
from conceptset.vocabulary.patterns import DASH, is_pattern

#: More numbers than this on every line are a wrapped list, and not a table's columns.
_MAX_COLUMNS = 6
_NEEDS_HEADER = 'A table needs a header row with "concept_id", or with "code" and "vocabulary".'

_TOKEN = re.compile(r"""[^\s,;|()\[\]{}"'\u2018-\u2021\u200b]+""")
_CODE = re.compile(rf"[a-zA-Z]{{0,4}}\d(?:[\w.*%/]|{DASH}){{0,30}}")
_NAMED_CODE = re.compile(r"[a-zA-Z][\w-]{0,30}:\w[^:]{0,50}")
_SPACED_RANGE = re.compile(rf"(?<![\w.])([\w.*%]{{3,9}}) (?:{DASH}|--|to|through) ([\w.*%]+)")
_FILLERS = frozenset({"and", "or", "&", "code", "codes", "code:", "codes:"})
EXCLUDING = re.compile(
    r"\b(except|exclu|but not|not in\b|minus|omit|remove|drop(ped)?\b)", re.IGNORECASE
)
#: In a comment or a variable's name, where no concept's name could say it.
_DENYING = re.compile(r"\b(not|without|other than)(?![a-z])", re.IGNORECASE)
_LIKE_A_CODE = re.compile(r"(?<![\w.])[A-Z]?\d{2,}(?:\.\w+)?(?!\w)")
#: A script's comments and what opens its list, and the bullets of a list in prose.
_WRAPPING = re.compile(
    r"(?<!\S)(?:#(?![\w/]+!|N/A)|--|//).*|\bc(?=\()|^ {0,9}[-*\u2022][ \t]"
    r"|^ {0,9}(?:where |and )?[a-z_][\w.]{0,60}(?: in| ?<-| ?=)(?= ?c?[(\[{])",
    re.MULTILINE | re.IGNORECASE,
)
#: The number of an entry: "1." or "1)", or the position that R prints, "[1]".
_POSITION = re.compile(r"^ {0,9}(?:(\d{1,7})[.)]|\[(\d{1,7})\])[ \t]+(?=\S)", re.MULTILINE)
_GROUPED_DIGITS = re.compile(
    r"(?<![\w.,:])[1-9]\d{0,2}(?:(?:,\d{3}){1,3}(?!,\w)|(?: \d{3}){1,3})(?![\w.])"
)
_NAME_FIRST = re.compile(r"([^()]{3,300})\(([^()]+)\)[\s,;.]*")


class _Line(NamedTuple):
    number: int
    codes: list[Code]
    #: The words that follow the codes.
    name: str


def pasted_set(text: str, name: str, source: str, vocabulary: Vocabulary) -> ImportedSet:
    """Ids, codes and patterns between commas, spaces or line breaks, with or without names."""
    tokens = islice(_TOKEN.finditer(text), MAX_ROWS + 1)
    check_limit(sum(1 for _ in tokens), MAX_ROWS, "ids or codes", source)
    check_limit(max(text.count("\n"), text.count("\r")), MAX_ROWS, "rows", source)
    text = _without_markers(unicodedata.normalize("NFKC", text))
    lines = list(_lines(text, source, vocabulary))
    if not lines:
        raise NoSetsError(f"{source} is empty. Give concept ids, codes or an ATLAS export.")
    ids = {code: _as_id(code) for line in lines for code in line.codes}
    if all(str(code).isdigit() for code in ids) and (grouped := _GROUPED_DIGITS.search(text)):
        raise InputError(
            f'{source}: "{grouped[0]}" could be one concept id or several. Write ids in plain '
            "digits, with a comma and a space between them."
        )
    coded = look_up(vocabulary, _possible_codes(ids, vocabulary), source)
    found = {
        code: coded.get(code) or ([] if number is None else [number])
        for code, number in ids.items()
    }
    _check_names(lines, found, source, vocabulary)
    codes, notes = _concept_column(lines, found, source, vocabulary) or (list(found), [])
    return ImportedSet(
        name,
        tuple(map(Item, dict.fromkeys(each for code in codes for each in found[code]))),
        source,
        unknown_codes=tuple(str(code) for code in codes if not found[code]),
        notes=(*notes, *code_notes(vocabulary, {c: coded[c] for c in codes if c in coded})),
    )


def split_codes(text: str) -> list[str]:
    """The codes in a phrase such as "I20 to I22, and I25.2", or none if it says anything else."""
    tokens = [match[0] for match in _tokens(_with_closed_ranges(text))]
    return tokens if all(map(_is_entry, tokens)) else []


def _without_markers(text: str) -> str:
    first = _POSITION.search(text)
    if first and "1" in first.groups():
        text = _POSITION.sub("", text)
    # "exclude <- c(...)" stays, to be refused: dropping it would turn its meaning round.
    return _WRAPPING.sub(lambda match: match[0] * _excludes(match[0]), _with_closed_ranges(text))


def _excludes(words: str) -> bool:
    return bool(EXCLUDING.search(words) or _DENYING.search(words))


def _with_closed_ranges(text: str) -> str:
    def closed(match: re.Match[str]) -> str:
        return f"{match[1]}-{match[2]}" if is_pattern(f"{match[1]}-{match[2]}") else match[0]

    return _SPACED_RANGE.sub(closed, text)


def _tokens(text: str) -> Iterator[re.Match[str]]:
    return (match for match in _TOKEN.finditer(text) if match[0].lower() not in _FILLERS)


def _is_entry(token: str) -> bool:
    is_code = _CODE.fullmatch(token) or _NAMED_CODE.fullmatch(token) or is_pattern(token)
    return bool(is_code) or whole_number(token) is not None


def _lines(text: str, source: str, vocabulary: Vocabulary) -> Iterator[_Line]:
    """A vocabulary's name holds for its line or, if it stands alone, for the lines below."""
    heading = ""
    for number, line in enumerate(re.split("\r\n|\r|\n", text), 1):
        if line.isdigit():
            yield _Line(number, [Code(line, heading)], "")
            continue
        codes, system, name = _parts(line, vocabulary)
        if not codes and (match := _NAME_FIRST.fullmatch(line)):
            codes, system, rest = _parts(match[2], vocabulary)
            codes, name = [] if rest else codes, match[1]
        if name and (not codes or _has_cells(name)):
            raise _not_a_list(source, number, name)
        if codes:
            yield _Line(number, [Code(c.text, c.system or system or heading) for c in codes], name)
        elif system:
            heading = system


def _parts(line: str, vocabulary: Vocabulary) -> tuple[list[Code], str, str]:
    """The codes that open a line, the last vocabulary named among them, and the words after."""
    codes, system, end = [], "", 0
    for match in _tokens(line):
        token = match[0]
        if token[0].isalpha() and (named := vocabulary_named(vocabulary, token)):
            system = named
        elif _is_entry(token):
            prefix, _, code = token.rpartition(":")
            codes.append(Code(code, prefix or system))
        else:
            # A name can begin with a number: 24 HR metformin.
            if codes[1:] and _is_long(codes[0]) and not _is_long(codes[1]):
                codes = codes[:1]
            return codes, system, line[end:].strip()
        end = match.end()
    return codes, system, ""


def _is_long(code: Code) -> bool:
    """Too long for an ICD code without its dot."""
    return code.text.isdigit() and len(code.text) > 5


def _has_cells(name: str) -> bool:
    return bool(re.search(r"[\t;|]|,\S", re.sub('"[^"]*"', "", name.strip(",;|\t"))))


def _not_a_list(source: str, number: int, words: str) -> NoSetsError:
    shown = words.strip(",;|\t -")[:60]
    remedy = _NEEDS_HEADER
    if _excludes(words):
        remedy = 'It may leave something out: delete it, or give a table with a column "Exclude".'
    return NoSetsError(
        f'{source}, line {number}: "{shown}" is neither a concept id nor a code. {remedy}'
    )


def _as_id(code: Code) -> int | None:
    digits = code.text.removesuffix("L")  # R marks a whole number so.
    if code.system or (digits.startswith("0") and digits != "0"):
        return None
    # With a dot it is a code, unless it is too long for one: 250.0, but 201826.0 and 201.826.
    return None if re.fullmatch(r"\d{1,3}\.\d\d?", digits) else whole_number(digits)


def _possible_codes(ids: dict[Code, int | None], vocabulary: Vocabulary) -> list[Code]:
    """Among bare codes, 4019 is a code without its dot, but a long number that is an id is one."""
    if all(code.system or number is not None for code, number in ids.items()):
        return [code for code in ids if code.system]
    is_id = vocabulary.rows([ABSENT if number is None else number for number in ids.values()])
    return [c for c, row in zip(ids, is_id, strict=True) if row == ABSENT or not _is_long(c)]


def _check_names(
    lines: list[_Line], found: dict[Code, list[int]], source: str, vocabulary: Vocabulary
) -> None:
    """Words beside ids are taken for their names only if they are, and not for a verdict, say."""

    def own_name(line: _Line) -> str:
        rows = vocabulary.rows([each for code in line.codes for each in found[code][:100]])
        return " ".join(vocabulary.names(rows[rows != ABSENT])).lower()

    def stems(text: str) -> set[str]:
        return {word[:5] for word in words_of(text) if len(word) > 2}

    named = [line for line in lines if line.name]
    for line in named:
        if (word := EXCLUDING.search(line.name)) and word[0].lower() not in own_name(line):
            raise _not_a_list(source, line.number, line.name)
    strays = [(line, text) for line in named for text in _LIKE_A_CODE.findall(line.name)]
    texts = [text for _, text in strays]
    ids = vocabulary.rows(
        [int(text) if text.isdigit() and len(text) < 19 else ABSENT for text in texts]
    )
    for (line, text), row, coded in zip(
        strays, ids, find_codes(vocabulary, texts, None), strict=True
    ):
        if (row != ABSENT or len(coded)) and (own := own_name(line)) and text.lower() not in own:
            raise InputError(
                f'{source}, line {line.number}: "{text}" stands within a name. Give each concept '
                "that has a name a line of its own."
            )
    known = [(own, line.name) for line in named[:100] if (own := own_name(line))]
    if named and 2 * sum(bool(stems(own) & stems(name)) for own, name in known) <= len(known):
        raise _not_a_list(source, named[0].number, named[0].name)


def _concept_column(
    lines: list[_Line], found: dict[Code, list[int]], source: str, vocabulary: Vocabulary
) -> tuple[list[Code], list[str]] | None:
    """Of a table with no header, such as "id, count" on every line, the column of concepts."""
    width = max(len(line.codes) for line in lines)
    full = [line.codes for line in lines if len(line.codes) == width]
    if not 2 <= width <= _MAX_COLUMNS or len(full) < max(2, len(lines) / 2):
        return None
    columns = [list(column) for column in zip(*full, strict=True)]
    kinds = [_kind(column, found, vocabulary) for column in columns]
    if len(set(kinds)) == 1:
        return None
    known = [position for position, kind in enumerate(kinds) if kind]
    if len(known) > 1 or len(full) < len(lines):
        raise InputError(f"{source} has columns, but no header to tell them apart. {_NEEDS_HEADER}")
    note = f"There is no header. Only column {known[0] + 1} was read: the rest hold no concepts."
    return list(dict.fromkeys(columns[known[0]])), [note]


def _kind(
    column: list[Code], found: dict[Code, list[int]], vocabulary: Vocabulary
) -> tuple[str, bool] | None:
    """The commonest domain, and whether it is written in digits. None if most are unknown."""
    codes = [code for code in column[:1_000] if found[code]]
    rows = vocabulary.rows([found[code][0] for code in codes])
    kinds = [
        None if row == ABSENT else (domain, code.text.isdigit())
        for code, row, domain in zip(codes, rows, vocabulary.domains.of(rows), strict=True)
    ]
    return Counter(kinds).most_common(1)[0][0] if kinds else None
